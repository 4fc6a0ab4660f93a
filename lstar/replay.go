package lstar

import (
	"context"
	"slices"

	"github.com/rnncheck/rnncheck/dfa"
)

// Replay returns the oracle that tries these words, shortest first. Unlike
// other oracles it reports every fault among them.
func Replay(name string, words []dfa.Word) Oracle {
	words = slices.CompactFunc(slices.SortedFunc(slices.Values(words), dfa.Compare), slices.Equal)
	return replay{name, words}
}

type replay struct {
	name  string
	words []dfa.Word
}

func (r replay) Name() string { return r.name }

func (r replay) Plan(task *Task) Search {
	var units [][]dfa.Word
	for rest := r.words; len(rest) > 0; {
		n := 0
		for left := task.Model.UnitSteps(len(units)); n < len(rest) && left > 0; n++ {
			left -= int64(max(1, len(rest[n])))
		}
		units, rest = append(units, rest[:n]), rest[n:]
	}
	return func(ctx context.Context, u Unit) (Outcome, error) {
		if u.Index >= len(units) {
			return Outcome{Exhausted: true}, nil
		}
		faults, err := task.Faults(ctx, u.Runner, units[u.Index])
		return Outcome{Words: faults, Exhausted: u.Index == len(units)-1}, err
	}
}
