//go:build peers

package save

import (
	"cmp"
	"encoding/json"
	"os"
	"os/exec"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

const runScript = `
import json, sys, numpy, onnx, onnxruntime
def run(path):
    onnx.checker.check_model(path, full_check=True)
    session = onnxruntime.InferenceSession(path)
    batches = [numpy.array([word, word], dtype=numpy.int64) for word in json.loads(sys.argv[1])]
    return [session.run(["output"], {"tokens": batch})[0][1].tolist() for batch in batches]
print(json.dumps([run(path) for path in sys.argv[2:]]))
`

func TestONNXRuntimeAgrees(t *testing.T) {
	list, err := json.Marshal(words)
	if err != nil {
		t.Fatal(err)
	}
	args := []string{"-c", runScript, string(list)}
	for _, v := range variants() {
		data, err := ONNX(v.def, symbols)
		if err != nil {
			t.Fatal(err)
		}
		args = append(args, write(t, v.name+".onnx", data))
	}
	python := exec.CommandContext(t.Context(), cmp.Or(os.Getenv("PYTHON"), "python3"), args...)
	python.Stderr = os.Stderr
	text, err := python.Output()
	var got [][][]float64
	if err := cmp.Or(err, json.Unmarshal(text, &got)); err != nil {
		t.Fatal(err)
	}
	for i, v := range variants() {
		if diff := gocmp.Diff(outputs(t, v.def), got[i], cmpopts.EquateApprox(1e-4, 1e-4)); diff != "" {
			t.Errorf("%s: %s", v.name, diff)
		}
	}
}
