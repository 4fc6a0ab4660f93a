"""A model that only the black-box route can run."""
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.emb = nn.Embedding(4, 3)
        self.rnn = nn.GRU(3, 5, batch_first=True, bidirectional=True)
        self.drop = nn.Dropout()
        self.fc = nn.Linear(10, 2)

    def forward(self, ids):
        return self.fc(self.drop(self.rnn(self.emb(ids))[0].mean(1)))
