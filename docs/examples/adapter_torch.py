"""Serves a PyTorch model to rnncheck as a black box:

    rnncheck audit "exec:python adapter_torch.py model.pt net:Net" --vocab vocab.json --output logits

net:Net names a class or a function in ./net.py that builds the model with no
arguments. In its place, "script" loads a TorchScript file, and "unpickle" a
whole pickled module; both run the file's code, so you must trust it. The model
takes ids [batch, steps], and returns a row for each word.
"""
import importlib
import json
import sys
from collections import defaultdict

answers, sys.stdout = sys.stdout, sys.stderr  # what libraries print is not an answer
sys.path.insert(0, "")

import torch


def load(path, builder):
    if builder == "script":
        return torch.jit.load(path, map_location="cpu")
    if builder == "unpickle":
        return torch.load(path, map_location="cpu", weights_only=False)
    if path.endswith(".safetensors"):
        state = importlib.import_module("safetensors.torch").load_file(path)
    else:
        state = torch.load(path, map_location="cpu", weights_only=True)
    # A training checkpoint keeps the weights under a key.
    state = next((state[key] for key in ("state_dict", "model_state_dict", "model") if key in state), state)
    torch.nn.modules.utils.consume_prefix_in_state_dict_if_present(state, "module.")
    module, name = builder.split(":")
    model = getattr(importlib.import_module(module), name)()
    model.load_state_dict(state)
    return model


if len(sys.argv) != 3:
    sys.exit(__doc__)
model = load(*sys.argv[1:]).eval()
torch.set_grad_enabled(False)

for line in sys.stdin:
    request = json.loads(line)
    # Padding would change the answers, so words of one length run together.
    batches, outputs = defaultdict(list), [None] * len(request["ids"])
    for i, ids in enumerate(request["ids"]):
        batches[len(ids)].append(i)
    for batch in batches.values():
        for i, row in zip(batch, model(torch.tensor([request["ids"][i] for i in batch])).tolist(), strict=True):
            outputs[i] = row
    print(json.dumps({"id": request["id"], "outputs": outputs}), file=answers, flush=True)
