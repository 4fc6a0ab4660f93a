package lstar

import (
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/rnncheck/rnncheck/dfa"
)

// Exhaustive returns the oracle that tries the domain's words in [dfa.Compare]
// order. [Enumerate] does the same faster, and says what it proved.
func Exhaustive() Oracle { return exhaustive{} }

type exhaustive struct{}

func (exhaustive) Name() string { return "exhaustive" }

// batchSymbols bounds the symbols of the words that an oracle holds at once.
const batchSymbols = 1 << 16

func (exhaustive) Plan(task *Task) Search {
	scope, err := newScope(task, false)
	if err != nil {
		return failed(err)
	}
	// A unit's words are fixed by its index alone, at a guess of their cost.
	const typicalLength = 12
	size := func(index int) int64 {
		return max(1, task.Model.UnitSteps(index)/int64(1+task.Model.cost(typicalLength)))
	}
	return func(ctx context.Context, u Unit) (Outcome, error) {
		var skip int64
		for index := range u.Index {
			skip += size(index)
		}
		var batch []dfa.Word
		left, symbols := size(u.Index), 0
		for w := range scope.words(task.Domain, skip) {
			batch, symbols, left = append(batch, slices.Clone(w)), symbols+len(w), left-1
			if left > 0 && symbols < batchSymbols {
				continue
			}
			faults, err := task.Faults(ctx, u.Runner, batch)
			if err != nil || len(faults) > 0 {
				return Outcome{Words: shortest(faults)}, err
			}
			if left == 0 {
				return Outcome{Evidence: fmt.Sprintf("every word shorter than %d", len(w))}, nil
			}
			batch, symbols = batch[:0], 0
		}
		faults, err := task.Faults(ctx, u.Runner, batch)
		return Outcome{Words: shortest(faults), Exhausted: true}, err
	}
}

// words yields the words that matter in order, after the first skip. Each is
// valid until the next.
func (s *scope) words(domain dfa.Domain, skip int64) iter.Seq[dfa.Word] {
	return func(yield func(dfa.Word) bool) {
		// ways[n][q] counts the suffixes of length n that matter after q.
		var ways [][]int64
		var word dfa.Word
		var walk func(q dfa.State, left int) bool
		walk = func(q dfa.State, left int) bool {
			if ways[left][q] <= skip {
				skip -= ways[left][q]
				return true
			}
			if left == 0 {
				return yield(word)
			}
			for symbol := range dfa.Symbol(s.Alphabet().Size()) {
				if word[len(word)-left] = symbol; !walk(s.Next(q, symbol), left-1) {
					return false
				}
			}
			return true
		}
		for length := 0; length <= domain.Max; length++ {
			ways, word = append(ways, s.ways(ways)), resize(word, length)
			if slices.Max(ways[length]) == 0 || length >= domain.Min && !walk(dfa.Start, length) {
				return
			}
		}
	}
}

// ways returns the next row of counts. They saturate far above any rank in use.
func (s *scope) ways(shorter [][]int64) []int64 {
	const most = 1 << 61
	row := make([]int64, s.States())
	for q := range row {
		if len(shorter) == 0 {
			if s.distance[q] == 0 {
				row[q] = 1
			}
			continue
		}
		for _, e := range s.edges[q] {
			n := int64(len(e.Symbols))
			row[q] = min(most, row[q]+n*min(shorter[len(shorter)-1][e.To], most/n))
		}
	}
	return row
}
