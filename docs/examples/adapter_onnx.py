"""Serves an ONNX model to rnncheck as a black box:

    rnncheck audit "exec:python adapter_onnx.py model.onnx" --vocab vocab.json

The model takes ids [batch, steps] or one-hot vectors [batch, steps, ids], and
perhaps their lengths. Its first output has a row for each word.
"""
import json
import sys
from collections import defaultdict

import numpy as np
import onnxruntime

DTYPES = {"tensor(int64)": np.int64, "tensor(int32)": np.int32, "tensor(float)": np.float32}
KINDS = {"Sigmoid": "probabilities", "Softmax": "probabilities",
         "Gemm": "logits", "MatMul": "logits", "LogSoftmax": "logits"}


def kind_of(path):
    """Returns what the last operator gives, or None, and then rnncheck asks for --output."""
    try:
        import onnx
    except ImportError:
        return None
    graph = onnx.load(path, load_external_data=False).graph
    makers = {name: node for node in graph.node for name in node.output}
    node = makers.get(graph.output[0].name)
    while node and node.op_type in ("Identity", "Squeeze", "Reshape", "Flatten"):
        node = makers.get(node.input[0])
    if node and node.op_type == "Add":  # a bias, if it follows a product
        return "logits" if any(i in makers and makers[i].op_type == "MatMul" for i in node.input) else None
    return KINDS.get(node.op_type) if node else None


def run(words):
    ids, feeds = np.array(words, dtype=np.int64), {}
    for port in ports:
        if len(port.shape) == 1:
            value = np.full(len(ids), ids.shape[1])
        else:
            value = ids if len(port.shape) == 2 else ids[..., None] == np.arange(port.shape[2])
        feeds[port.name] = value.astype(DTYPES[port.type])
    return session.run(None, feeds)[0].tolist()


if len(sys.argv) != 2:
    sys.exit(__doc__)
session = onnxruntime.InferenceSession(sys.argv[1], providers=["CPUExecutionProvider"])
ports, kind = session.get_inputs(), kind_of(sys.argv[1])
if sorted(min(len(port.shape), 2) for port in ports) not in ([2], [1, 2]):
    sys.exit(f"the model takes {[port.name for port in ports]}; edit run in this adapter to feed them")
one_at_a_time = any(port.shape[0] == 1 for port in ports)

for line in sys.stdin:
    request = json.loads(line)
    # Padding would change the answers, so words of one length run together.
    batches, outputs = defaultdict(list), [None] * len(request["ids"])
    for i, ids in enumerate(request["ids"]):
        batches[i if one_at_a_time else len(ids)].append(i)
    for batch in batches.values():
        for i, row in zip(batch, run([request["ids"][i] for i in batch]), strict=True):
            outputs[i] = row
    print(json.dumps({"id": request["id"], "kind": kind, "outputs": outputs}), flush=True)
