package lstar

import (
	"context"
	"slices"

	"github.com/rnncheck/rnncheck/dfa"
)

// never is the distance from a state that leads to no word that matters.
const never = dfa.Unbounded

// scope is an automaton whose class is [dfa.Any] on the words that a task does
// not ask about, lengths aside.
type scope struct {
	*dfa.DFA
	edges [][]dfa.Edge
	// distance is the fewest symbols from each state to a word that matters.
	distance []int
}

// newScope keeps the wanted classes if classes is set and the task has them as
// a DFA. Without them the automaton is smaller, and usually has one state.
func newScope(t *Task, classes bool) (*scope, error) {
	d := t.Guide
	switch {
	case t.Want != nil || !classes && !slices.Contains(d.Classes(), dfa.Any):
		d = dfa.Constant(t.Model.Alphabet(), dfa.Accept)
	case !classes:
		d = d.Map(func(c dfa.Class) dfa.Class {
			if c == dfa.Any {
				return c
			}
			return dfa.Accept
		})
	}
	d, err := t.Domain.Restrict(d)
	if err != nil {
		return nil, err
	}
	s := &scope{DFA: d, edges: make([][]dfa.Edge, d.States()), distance: make([]int, d.States())}
	sources := make([][]dfa.State, d.States())
	var queue []dfa.State
	for q := range dfa.State(d.States()) {
		s.edges[q], s.distance[q] = d.Edges(q), never
		for _, e := range s.edges[q] {
			sources[e.To] = append(sources[e.To], q)
		}
		if d.Class(q) != dfa.Any {
			s.distance[q], queue = 0, append(queue, q)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, q := range sources[queue[0]] {
			if s.distance[q] == never {
				s.distance[q], queue = s.distance[queue[0]]+1, append(queue, q)
			}
		}
	}
	return s, nil
}

// advance turns the number of prefixes at each state into the same for one
// symbol more, leaving out those that lead nowhere.
func (s *scope) advance(counts []float64) []float64 {
	next := make([]float64, len(counts))
	for q, n := range counts {
		if n == 0 {
			continue
		}
		for _, e := range s.edges[q] {
			if s.distance[e.To] != never {
				next[e.To] += float64(n * float64(len(e.Symbols)))
			}
		}
	}
	return next
}

// shortest sorts words and keeps the first few distinct ones.
func shortest(words []dfa.Word) []dfa.Word {
	slices.SortFunc(words, dfa.Compare)
	words = slices.CompactFunc(words, slices.Equal)
	return words[:min(len(words), fewFaults)]
}

// fewFaults is how many faults a search hands back at once.
const fewFaults = 8

// failed is the search of an oracle that could not be planned.
func failed(err error) Search {
	return func(context.Context, Unit) (Outcome, error) { return Outcome{}, err }
}
