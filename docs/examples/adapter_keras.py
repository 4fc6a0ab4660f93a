"""Serves a Keras model to rnncheck as a black box:

    rnncheck audit "exec:python adapter_keras.py model.keras" --vocab vocab.json

The model takes ids [batch, steps] or one-hot vectors [batch, steps, ids], and
returns a row for each word. Keras itself loads the file, so it must be one that
you trust. Import any custom layers here.
"""
import json
import sys
from collections import defaultdict

answers, sys.stdout = sys.stdout, sys.stderr  # what libraries print is not an answer

import keras
import numpy as np

KINDS = {"sigmoid": "probabilities", "hard_sigmoid": "probabilities", "softmax": "probabilities",
         "linear": "logits", "log_softmax": "logits"}

if len(sys.argv) != 2:
    sys.exit(__doc__)
model = keras.models.load_model(sys.argv[1], compile=False)
# Without a kind, rnncheck asks for --output.
kind = KINDS.get(getattr(getattr(model.layers[-1], "activation", None), "__name__", None))
shape = getattr(model, "input_shape", (None, None))


def run(words):
    ids = np.array(words, dtype="int32")
    x = (ids[..., None] == np.arange(shape[2])).astype("float32") if len(shape) == 3 else ids
    y = model(x, training=False)
    return (keras.ops.convert_to_numpy(y) if hasattr(keras, "ops") else y.numpy()).tolist()


for line in sys.stdin:
    request = json.loads(line)
    # Padding would change the answers, so words of one length run together.
    batches, outputs = defaultdict(list), [None] * len(request["ids"])
    for i, ids in enumerate(request["ids"]):
        batches[len(ids)].append(i)
    for batch in batches.values():
        for i, row in zip(batch, run([request["ids"][i] for i in batch]), strict=True):
            outputs[i] = row
    print(json.dumps({"id": request["id"], "kind": kind, "outputs": outputs}), file=answers, flush=True)
