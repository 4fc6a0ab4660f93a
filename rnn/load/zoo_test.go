package load_test

import (
	"encoding/json"
	"errors"
	"flag"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rnncheck/rnncheck/rnn"
	"github.com/rnncheck/rnncheck/rnn/load"
	"github.com/rnncheck/rnncheck/rnn/rnntest/sharedtest"
)

var zoo = flag.String("zoo", "testdata/zoo", "a folder that testdata/zoo_torch.py or zoo_keras.py filled")

// expectation is what the framework that saved a file says of it.
type expectation struct {
	Activation     string
	HeadActivation string `json:"head_activation"`
	Output         string
	StateDict      string `json:"state_dict"`
	Refused        string
	Cases          []struct {
		IDs    []int32
		Output []float64
	}
}

func (e expectation) options(t *testing.T) load.Options {
	opts := load.Options{StateDict: e.StateDict}
	if e.Activation != "" {
		opts.Activation = must(load.ParseActivation(e.Activation))(t)
	}
	if e.HeadActivation != "" {
		opts.HeadActivation = must(load.ParseActivation(e.HeadActivation))(t)
	}
	if e.Output != "" {
		opts.Output = new(must(load.ParseOutput(e.Output))(t))
	}
	return opts
}

func must[T any](v T, err error) func(testing.TB) T {
	return func(tb testing.TB) T {
		tb.Helper()
		if err != nil {
			tb.Fatal(err)
		}
		return v
	}
}

func readJSON(t *testing.T, path string, v any) {
	t.Helper()
	if err := json.Unmarshal(must(os.ReadFile(path))(t), v); err != nil {
		t.Fatal(err)
	}
}

func checkOutput(t *testing.T, m *load.Model, ids []int32, want []float64) {
	t.Helper()
	got := m.Network.Definition().Link.Apply(m.Network.Reference().Run(ids))
	if !slices.EqualFunc(got, want, func(g, w float64) bool { return math.Abs(g-w) <= 1e-4*max(1, math.Abs(w)) }) {
		t.Fatalf("on %v: got %v, want %v", ids, got, want)
	}
}

func checkRefusal(t *testing.T, err error, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if err == nil || !strings.Contains(err.Error(), phrase) {
			t.Fatalf("got the error %v, want one with %q", err, phrase)
		}
	}
}

func TestAgreesWithFrameworks(t *testing.T) {
	records := must(filepath.Glob(filepath.Join(*zoo, "*.json")))(t)
	if len(records) == 0 {
		t.Fatalf("no models in %s", *zoo)
	}
	for _, record := range records {
		path := strings.TrimSuffix(record, ".json")
		t.Run(filepath.Base(path), func(t *testing.T) {
			var want expectation
			readJSON(t, record, &want)
			m, err := load.File(path, want.options(t))
			if want.Refused != "" {
				checkRefusal(t, err, path)
				checkRefusal(t, errors.New(strings.TrimPrefix(err.Error(), path)), want.Refused)
				return
			}
			if err != nil || len(want.Cases) == 0 {
				t.Fatalf("%d cases, and the error %v", len(want.Cases), err)
			}
			for _, c := range want.Cases {
				checkOutput(t, m, c.IDs, c.Output)
			}
		})
	}
}

func TestSharedWeightsFiles(t *testing.T) {
	for _, shared := range sharedtest.Models(t, "models/formats/keras*", "models/formats/pt*", "models/formats/safetensors*", "models/audit/*") {
		t.Run(shared.Name, func(t *testing.T) {
			var opts load.Options
			if strings.Contains(shared.Name, "elman") {
				opts.Activation = rnn.Tanh
			}
			m := must(load.File(strings.Replace(shared.Path(), ".onnx", ".safetensors", 1), opts))(t)
			var vocab map[string]int32
			var list []string
			data := must(os.ReadFile(filepath.Join(shared.Dir, "vocab.json")))(t)
			if json.Unmarshal(data, &vocab) != nil {
				readJSON(t, filepath.Join(shared.Dir, "vocab.json"), &list)
				vocab = map[string]int32{}
				for id, symbol := range list {
					vocab[symbol] = int32(id)
				}
			}
			feed := rnn.Feed{PadLeft: slices.Contains(shared.Flags, "left")}
			if i := slices.Index(shared.Flags, "--pad-to"); i >= 0 {
				feed.PadTo = must(strconv.Atoi(shared.Flags[i+1]))(t)
			}
			for _, c := range shared.Cases {
				var ids []int32
				for _, symbol := range c.Word {
					ids = append(ids, vocab[symbol])
				}
				checkOutput(t, m, feed.Append(nil, ids), c.Output)
			}
		})
	}
}
