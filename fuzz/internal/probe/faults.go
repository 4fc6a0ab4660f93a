package probe

import (
	"cmp"
	"slices"

	"github.com/rnncheck/rnncheck/dfa"
	"github.com/rnncheck/rnncheck/lstar"
)

const (
	// kinds is how many kinds of fault a unit tells apart, and reported how many
	// words it returns.
	kinds, reported = 32, 4
)

// fault is the best word of a kind: the words that end alike and get one answer.
type fault struct {
	word   dfa.Word
	margin float64
	kind   kind
}

type kind struct {
	state dfa.State
	got   dfa.Class
	last  [2]dfa.Symbol
}

// compare puts solid faults first, then short ones, then certain ones.
func compare(a, b fault) int {
	if Wrong(-a.margin) != Wrong(-b.margin) {
		return cmp.Compare(b.margin, a.margin)
	}
	return cmp.Or(cmp.Compare(len(a.word), len(b.word)), cmp.Compare(b.margin, a.margin))
}

// record notes a wrong answer on w, and reports whether it counts as a fault.
func (p *Probe) record(w dfa.Word, q dfa.State, a lstar.Answer) bool {
	p.spelled += int64(len(w))
	if !p.Blames(p.Runner, w) {
		p.dear = true
		return false
	}
	f := fault{w, certainty(a), kind{state: q, got: a.Class}}
	copy(f.kind.last[:], w[max(0, len(w)-2):])
	at := slices.IndexFunc(p.found, func(old fault) bool { return old.kind == f.kind })
	if at < 0 && len(p.found) < kinds {
		f.word = slices.Clone(w)
		p.found = append(p.found, f)
		return true
	}
	// With no room, a new kind takes the last place if it is better or more certain.
	if at < 0 {
		if at = kinds - 1; f.margin <= p.found[at].margin && compare(f, slices.MinFunc(p.found, compare)) >= 0 {
			return true
		}
		slices.SortStableFunc(p.found, compare)
	} else if compare(f, p.found[at]) >= 0 {
		return true
	}
	f.word = slices.Clone(w)
	p.found[at] = f
	return true
}

// Found reports whether the unit has a fault.
func (p *Probe) Found() bool { return len(p.found) > 0 }

// best returns the shortest fault, then the one that the model is surest of,
// then the next shortest. Drift only just crosses the threshold, so a confident
// fault tends to have another cause.
func (p *Probe) best() []dfa.Word {
	slices.SortStableFunc(p.found, compare)
	for i := 2; i < len(p.found); i++ {
		if f := p.found[i]; f.margin > p.found[1].margin {
			copy(p.found[2:], p.found[1:i])
			p.found[1] = f
		}
	}
	var words []dfa.Word
	for _, f := range p.found[:min(reported, len(p.found))] {
		words = append(words, f.word)
	}
	return words
}
