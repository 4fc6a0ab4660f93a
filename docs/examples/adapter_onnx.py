"""Serves an ONNX model that takes a batch of ids to rnncheck:

    rnncheck audit "exec:python adapter_onnx.py model.onnx logits" --vocab vocab.json

The last argument says what the model returns: logits or probabilities.
"""
import json
import sys
from collections import defaultdict

import numpy as np
import onnxruntime

if len(sys.argv) != 3:
    sys.exit("usage: adapter_onnx.py MODEL logits|probabilities")
path, kind = sys.argv[1:]
session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
(port,) = session.get_inputs()
dtype = {"tensor(int64)": np.int64, "tensor(int32)": np.int32, "tensor(float)": np.float32}[port.type]
one_at_a_time = port.shape[0] == 1

for line in sys.stdin:
    request = json.loads(line)
    # Padding would change the answers, so words of one length run together.
    batches = defaultdict(list)
    for index, ids in enumerate(request["ids"]):
        batches[index if one_at_a_time else len(ids)].append(index)
    outputs = [None] * len(request["ids"])
    for indices in batches.values():
        batch = np.array([request["ids"][i] for i in indices], dtype=dtype)
        for index, row in zip(indices, session.run(None, {port.name: batch})[0], strict=True):
            outputs[index] = row.tolist()
    print(json.dumps({"id": request["id"], "kind": kind, "outputs": outputs}), flush=True)
