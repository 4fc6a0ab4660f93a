package weightstest

import (
	"testing"

	"github.com/rnncheck/rnncheck/rnn"
	"github.com/rnncheck/rnncheck/rnn/internal/source"
)

// Runs is the fuzz targets' check: a model that a reader returns is invalid, or
// else runs and gives the number of scores that it declares.
func Runs(tb testing.TB, model *source.Model) {
	tb.Helper()
	network, err := rnn.New(model.Definition)
	if err != nil {
		return
	}
	scores := network.Reference().Run([]int32{0, int32(model.Definition.Inputs - 1)})
	if len(scores) != model.Definition.Outputs() {
		tb.Fatalf("got %d scores, want %d", len(scores), model.Definition.Outputs())
	}
}
