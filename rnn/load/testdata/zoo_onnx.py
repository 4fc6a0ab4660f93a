"""Write ONNX files that are easy to misread: python zoo_onnx.py zoo"""
import torch

from zoo import IDS, OUT, expect


class Model(torch.nn.Module):
    def __init__(self, read, batch_first):
        super().__init__()
        self.read = read
        self.embedding = torch.nn.Embedding(IDS, 2)
        self.rnn = torch.nn.GRU(2, 3, batch_first=batch_first)
        self.head = torch.nn.Linear(3, 2)

    def forward(self, ids, *length):
        return self.head(self.read(self.rnn(self.embedding(ids))[0], ids, *length))


def export(name, read, axes, refused=None, length=False, batch_first=True):
    torch.manual_seed(1)
    model, inputs = Model(read, batch_first), ["ids", "length"][: 1 + length]
    example = (torch.ones(1, 8, dtype=torch.long), torch.tensor([8]))[: len(inputs)]
    torch.onnx.export(model, example, OUT / name, dynamo=False, input_names=inputs, dynamic_axes={"ids": axes})
    expect(name, lambda w: model(*(torch.tensor([w]), torch.tensor([len(w)]))[: len(inputs)])[0], refused)


def at(states, length):
    return states[torch.arange(states.size(0)), length - 1]


TIME, PART, PADDED = {1: "time"}, "ignores part of the word", "symbols in an input of"
export("second-position.onnx", lambda s, _: s[:, 1], TIME, PART)
export("fourth-position.onnx", lambda s, _: s[:, 3], TIME, PART)
export("last-traced-position.onnx", lambda s, _: s[:, 7], TIME, PART)
export("fourth-of-eight.onnx", lambda s, _: s[:, 3], {}, PART)
export("time-as-batch.onnx", lambda s, _: s[:, -1], TIME, "batch_first", batch_first=False)
export("time-as-free-batch.onnx", lambda s, _: s[:, -1], {0: "batch", 1: "time"}, "batch_first", batch_first=False)
export("length.onnx", lambda s, _, n: at(s, n), {}, length=True)
export("length-gate.onnx", lambda s, _, n: at(s, n) + (n[:, None] < 3), {}, PADDED, length=True)
export("padding-gate.onnx", lambda s, x, n: at(s, n) + (x.size(1) - n[:, None] > 5), TIME, PADDED, length=True)
export("half-state.onnx", lambda s, _: s[:, -1].half().float(), TIME, "to 16 bits")
export("bfloat-state.onnx", lambda s, _: s[:, -1].bfloat16().float(), TIME, "to 16 bits")
export("counted.onnx", lambda s, x: at(s, (x != 0).sum(1)), TIME)
# Its padding is in the shared words, so only the command's tests use it.
(OUT / "counted.onnx.json").unlink()
