"""Time PyTorch on the update that benchmarkStep makes, on one thread.

Each input line is a batch size. The answer is the CPU seconds of one update.
"""
import sys
import time

import torch
from torch import nn

torch.set_num_threads(1)
torch.set_flush_denormal(True)
embedding, gru, head = nn.Embedding(4, 10), nn.GRU(10, 50, 2), nn.Linear(50, 2)
weights = [*embedding.parameters(), *gru.parameters(), *head.parameters()]
optimizer = torch.optim.Adam(weights, lr=0.001)

for line in sys.stdin:
    words = int(line)
    ids, classes = torch.randint(4, (30, words)), torch.randint(2, (words,))
    start = time.process_time()
    optimizer.zero_grad()
    scores = head(gru(embedding(ids))[1][-1])
    nn.functional.cross_entropy(scores, classes).backward()
    nn.utils.clip_grad_norm_(weights, 1)
    optimizer.step()
    print(time.process_time() - start, flush=True)
