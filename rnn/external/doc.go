// Package external runs a model in another process, as an
// [github.com/rnncheck/rnncheck/rnn.BlackBox].
//
// The child reads one JSON request a line on its standard input, and writes
// one answer a line on its standard output:
//
//	{"version": 1, "id": 1, "words": [["a", "b"], ["b"]], "ids": [[0, 1], [1]]}
//	{"id": 1, "kind": "logits", "outputs": [[-0.3, 1.2], [2.1, -0.8]]}
//
// docs/black-box.md has the whole protocol and adapters in Python.
package external
