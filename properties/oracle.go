package properties

import (
	"context"
	"slices"

	"github.com/rnncheck/rnncheck/dfa"
	"github.com/rnncheck/rnncheck/lstar"
)

// drawCost is about how many steps of a small network one drawn symbol takes.
const drawCost = 8

type rapidOracle struct{}

// Rapid returns the search that tries the words of [Generators.Mixed]. It needs
// no test, and reads none of rapid's flags.
func Rapid() lstar.Oracle { return rapidOracle{} }

func (rapidOracle) Name() string { return "rapid" }

func (rapidOracle) Plan(task *lstar.Task) lstar.Search {
	generators, err := NewGenerators(task.Guide, task.Domain)
	if err != nil {
		return nil
	}
	mixed := generators.Mixed()
	return func(ctx context.Context, u lstar.Unit) (lstar.Outcome, error) {
		var words []dfa.Word
		for drawn := int64(0); drawn < u.Steps/drawCost; {
			w := mixed.Example(int(u.Rand.Int32()))
			words, drawn = append(words, w), drawn+int64(len(w))+16
		}
		faults, err := task.Faults(ctx, u.Runner, words)
		slices.SortFunc(faults, dfa.Compare)
		return lstar.Outcome{Words: faults[:min(2, len(faults))]}, err
	}
}
