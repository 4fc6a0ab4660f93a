"""The least that a black box needs. Replace score with a call to your model:

    rnncheck audit "exec:python adapter.py" --alphabet ab
"""
import json
import sys


def score(word):
    """Returns the probability of accepting a list of symbols."""
    return 0.9 if word.count("a") % 2 == 0 else 0.1


for line in sys.stdin:
    request = json.loads(line)
    outputs = [score(word) for word in request["words"]]
    print(json.dumps({"id": request["id"], "kind": "probabilities", "outputs": outputs}), flush=True)
