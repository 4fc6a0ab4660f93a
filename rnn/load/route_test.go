//go:build python

package load_test

import (
	"flag"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/rnncheck/rnncheck/rnn"
	"github.com/rnncheck/rnncheck/rnn/external"
	"github.com/rnncheck/rnncheck/rnn/load"
	"github.com/rnncheck/rnncheck/rnn/rnntest/sharedtest"
)

var python = flag.String("python", "python", "a Python with torch, keras, safetensors, onnx and onnxruntime")

// checkCommand runs a command from the project's root, with the chosen Python.
func checkCommand(t *testing.T, command string, output *rnn.Link, link rnn.Link, in []rnn.Input, want [][]float64) {
	command = "'" + *python + "'" + strings.TrimPrefix(command, "python")
	box := must(external.Start(t.Context(), command, external.Options{Dir: "../..", Output: output}))(t)
	defer box.Close() //nolint:errcheck // always nil
	got := must(box.Scores(t.Context(), in))(t)
	if diff := cmp.Diff(want, got, cmpopts.EquateApprox(0, 1e-4)); diff != "" || box.Link() != link {
		t.Errorf("got %v, want %v\n%s", box.Link(), link, diff)
	}
}

// route returns the command in a model's refusal.
func route(t *testing.T, path string) string {
	_, err := load.File(path, load.Options{})
	checkRefusal(t, err, `"exec:`)
	return regexp.MustCompile(`"exec:(.*?)"`).FindStringSubmatch(err.Error())[1]
}

func TestAdapterONNX(t *testing.T) {
	for _, m := range sharedtest.Models(t, "models/formats/onnx-bidirectional", "models/formats/onnx-mean-pooled") {
		var want [][]float64
		for _, c := range m.Cases {
			want = append(want, c.Output)
		}
		checkCommand(t, route(t, m.Path()), nil, rnn.LinkLogits, inputs(t, m), want)
	}
}

func TestAdapterPlain(t *testing.T) {
	words := []rnn.Input{{Symbols: []string{"a", "b"}}, {}}
	checkCommand(t, "python docs/examples/adapter.py", nil, rnn.LinkProbability, words, [][]float64{{0.1}, {0.9}})
}

func TestAdaptersOfFrameworks(t *testing.T) {
	logits := new(rnn.LinkLogits)
	for _, c := range []struct {
		file, builder string
		output        *rnn.Link
		link          rnn.Link
	}{
		{"both-ways.keras", "", nil, rnn.LinkProbability},
		{"both-ways.h5", "", nil, rnn.LinkProbability},
		{"both-ways-script.pt", "", logits, rnn.LinkLogits},
		{"both-ways.safetensors", "rnn.load.testdata.both_ways:Net", logits, rnn.LinkLogits},
		{"both-ways.pt", "rnn.load.testdata.both_ways:Net", logits, rnn.LinkLogits},
		{"both-ways-module.pt", "unpickle", logits, rnn.LinkLogits},
	} {
		t.Run(c.file, func(t *testing.T) {
			path := must(filepath.Abs(filepath.Join(*zoo, "black-box", c.file)))(t)
			var record expectation
			readJSON(t, path+".json", &record)
			var in []rnn.Input
			var want [][]float64
			for _, c := range record.Cases {
				in, want = append(in, rnn.Input{IDs: c.IDs}), append(want, c.Output)
			}
			checkCommand(t, strings.Replace(route(t, path), "net:Net", c.builder, 1), c.output, c.link, in, want)
		})
	}
}
