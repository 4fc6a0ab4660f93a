package onnx

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rnncheck/rnncheck/rnn/internal/source"
)

// export is what the framework that wrote a model says of it.
type export struct {
	Refuse    bool
	Tolerance float64
	Cases     []struct {
		IDs    []int32
		Output []float64
	}
}

// TestExports reads the models in testdata, or in $RNNCHECK_ONNX_EXPORTS.
func TestExports(t *testing.T) {
	dir := os.Getenv("RNNCHECK_ONNX_EXPORTS")
	if dir == "" {
		dir = "testdata"
	}
	files, _ := filepath.Glob(filepath.Join(dir, "*.json"))
	if len(files) == 0 {
		t.Fatalf("no exports in %s", dir)
	}
	for _, file := range files {
		name := strings.TrimSuffix(file, ".json")
		t.Run(filepath.Base(name), func(t *testing.T) {
			var want export
			readJSON(t, file, &want)
			model, err := Read(name + ".onnx")
			if want.Refuse {
				if !errors.Is(err, source.ErrNotRecurrent) {
					t.Fatalf("got %v, want ErrNotRecurrent", err)
				}
				t.Log(err)
				return
			}
			if err != nil {
				t.Fatal(err)
			}
			t.Log(model.Definition.Link, model.Notices)
			for _, c := range want.Cases {
				checkOutput(t, model.Definition, c.IDs, c.Output, want.Tolerance)
			}
		})
	}
}
