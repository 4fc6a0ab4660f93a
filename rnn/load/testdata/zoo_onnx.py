"""Write ONNX files whose head reads a fixed position: python zoo_onnx.py zoo"""
import torch

from zoo import IDS, OUT, expect


class Reader(torch.nn.Module):
    def __init__(self, position):
        super().__init__()
        self.position = position
        self.embedding = torch.nn.Embedding(IDS, 2)
        self.rnn = torch.nn.GRU(2, 3, batch_first=True)
        self.head = torch.nn.Linear(3, 2)

    def forward(self, ids):
        return self.head(self.rnn(self.embedding(ids))[0][:, self.position])


for name, position, axes in [
    ("second-position", 1, {"ids": {1: "time"}}),
    ("fourth-position", 3, {"ids": {1: "time"}}),
    ("last-traced-position", 7, {"ids": {1: "time"}}),
    ("fourth-of-eight", 3, None),
]:
    torch.manual_seed(1)
    example = torch.zeros(1, 8, dtype=torch.long)
    torch.onnx.export(Reader(position), (example,), OUT / f"{name}.onnx", dynamo=False, input_names=["ids"], dynamic_axes=axes)
    expect(f"{name}.onnx", None, refused="ignores part of the word")
