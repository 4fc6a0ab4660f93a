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
	f := newFault(w, q, a)
	at, wanted := p.place(f)
	if !wanted {
		return true
	}
	f.word = slices.Clone(w)
	switch {
	case at >= 0:
		p.found[at] = f
	case len(p.found) < kinds:
		p.found = append(p.found, f)
	default:
		slices.SortStableFunc(p.found, compare)
		p.found[kinds-1] = f
	}
	return true
}

func newFault(w dfa.Word, q dfa.State, a lstar.Answer) fault {
	f := fault{w, certainty(a), kind{state: q, got: a.Class}}
	copy(f.kind.last[:], w[max(0, len(w)-len(f.kind.last)):])
	return f
}

// place returns where f's kind is among those found, or -1, and whether f is worth keeping.
// Of the word it needs only the length.
func (p *Probe) place(f fault) (at int, wanted bool) {
	for at := range p.found {
		if p.found[at].kind == f.kind {
			return at, compare(f, p.found[at]) < 0
		}
	}
	// With no room, a new kind takes the last place if it is better or more certain.
	return -1, len(p.found) < kinds || f.margin > p.found[kinds-1].margin || compare(f, slices.MinFunc(p.found, compare)) < 0
}

// stale reports whether a wrong answer on a row is a fault that record would not keep, as
// far as [Probe.SpellEnd] can tell. w has the word's length, and is overwritten.
func (p *Probe) stale(w dfa.Word, row int, q dfa.State, a lstar.Answer) bool {
	if p.SpellEnd == nil || p.Ignore != nil || p.Excuse != nil || p.Domain.Within != nil {
		return false
	}
	p.SpellEnd(w[max(0, len(w)-len(kind{}.last)):], row)
	if _, wanted := p.place(newFault(w, q, a)); wanted {
		return false
	}
	p.spelled += int64(len(w))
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
