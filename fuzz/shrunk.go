package fuzz

import (
	"context"
	"slices"

	"github.com/rnncheck/rnncheck/dfa"
	"github.com/rnncheck/rnncheck/lstar"
	"github.com/rnncheck/rnncheck/properties"
)

// Shrunk serves as [lstar.Schedule.After]. It shrinks a unit's faults in the
// order given and returns them, distinct and shortest first.
//
// The first fault is always shrunk. The others are dropped once shrinking has
// cost more steps than the search did, so that one easy fault, which every unit
// finds again, cannot eat the budget.
func Shrunk(ctx context.Context, t *lstar.Task, r *lstar.Runner, faults []dfa.Word) ([]dfa.Word, error) {
	limit := 2 * r.Steps()
	var shrunk []dfa.Word
	for i, w := range faults {
		if i > 0 && r.Steps() > limit {
			break
		}
		w, err := properties.Shrink(ctx, t, r, w)
		if err != nil {
			return shrunk, err
		}
		shrunk = append(shrunk, w)
	}
	slices.SortFunc(shrunk, dfa.Compare)
	return slices.CompactFunc(shrunk, slices.Equal), nil
}
