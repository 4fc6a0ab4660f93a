package extract

import (
	"context"
	"slices"

	"github.com/rnncheck/rnncheck/dfa"
	"github.com/rnncheck/rnncheck/dfa/format"
	"github.com/rnncheck/rnncheck/harness/result"
)

// readablePattern is the longest regex that is worth showing.
const readablePattern = 160

type candidate struct {
	dfa       *dfa.DFA
	fidelity  []result.Fidelity
	agreement float64
	good      bool
}

// chooser keeps the smallest good hypothesis, or failing that the closest.
type chooser struct {
	best  candidate
	last  *dfa.DFA
	curve []result.Point
}

func (c *chooser) ruled() bool { return c.best.good }

// consider scores a hypothesis, and returns the ordinary words that it misses.
func (e *extraction) consider(ctx context.Context, hypothesis *dfa.DFA) ([]dfa.Word, error) {
	d := e.tidy(hypothesis)
	c, misses := e.score(d, e.ordinary), e.ordinary.misses(hypothesis)
	if e.Progress != nil {
		e.Progress(d.States())
	}
	contends := c.agreement >= e.Agreement && d.States() < e.MaxStates && (!e.ruled() || d.States() < e.best.dfa.States())
	if contends && len(e.Data) == 0 {
		// Words from each of its own classes show what it lets in that the model
		// does not, which uniform words miss when a class is sparse.
		own := newSample(e.Model.Classes())
		for _, class := range d.Classes() {
			words := slices.DeleteFunc(e.draw(d, class, e.sampleSize()/len(d.Classes())), func(w dfa.Word) bool { return e.ordinary.has[w.Key()] })
			if err := e.label(ctx, own, words); err != nil {
				e.record(c, false)
				return nil, err
			}
		}
		c, misses = e.score(d, e.ordinary, own), append(misses, own.misses(hypothesis)...)
	}
	e.record(c, contends && c.agreement >= e.Agreement)
	return misses, nil
}

func (e *extraction) record(c candidate, good bool) {
	if c.good = good; good || !e.ruled() && (e.best.dfa == nil || c.agreement > e.best.agreement) {
		e.best = c
	}
	if e.Method != KMeans && e.Method != Intervals || e.best.dfa == c.dfa {
		e.last = c.dfa
	}
	e.curve = append(e.curve, result.Point{States: c.dfa.States(), Agreement: c.agreement})
}

// tidy minimises d, and classes an empty word that is outside the domain
// whichever way gives fewer states.
func (e *extraction) tidy(d *dfa.DFA) *dfa.DFA {
	d = d.Minimize()
	if e.Domain.Contains(nil) {
		return d
	}
	best := d
	for _, c := range d.Classes() {
		if other := d.WithEmpty(c); other.States() < best.States() {
			best = other
		}
	}
	return best
}

func (e *extraction) score(d *dfa.DFA, samples ...*sample) candidate {
	words, agreed := make([]int, e.Model.Classes()+1), make([]int, e.Model.Classes()+1)
	for _, s := range samples {
		for i, w := range s.words {
			if words[s.classes[i]+1]++; d.Run(w) == s.classes[i] {
				agreed[s.classes[i]+1]++
			}
		}
	}
	c := candidate{dfa: d, agreement: 1, fidelity: []result.Fidelity{}}
	for i, count := range words {
		if count > 0 {
			share := float64(agreed[i]) / float64(count)
			c.agreement, c.fidelity = min(c.agreement, share), append(c.fidelity, result.Fidelity{Class: dfa.Class(i - 1), Words: count, Agreement: share})
		}
	}
	return c
}

func (e *extraction) rule() *result.Rule {
	r := &result.Rule{Good: e.best.good, Agreement: e.best.agreement, Fidelity: e.best.fidelity, Curve: e.curve, Faithful: e.last, FaithfulStates: e.last.States()}
	r.SetDFA(e.best.dfa)
	slices.SortStableFunc(r.Curve, func(a, b result.Point) int { return a.States - b.States })
	if e.Model.Classes() == 2 && r.States <= 40 && !slices.Contains(r.Classes, dfa.Undefined) {
		if pattern, ok := format.Pattern(e.best.dfa, readablePattern); ok {
			r.Regex = pattern
		}
	}
	return r
}
