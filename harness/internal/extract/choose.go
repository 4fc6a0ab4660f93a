package extract

import (
	"context"
	"math/bits"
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

const (
	// A hypothesis is fair if it matches the short words and fairShare of the rest.
	// It is the rule if what does better is leap times larger and still not exact.
	fairShare = 0.95
	leap      = 4
	// patientStates is how far learning goes for an exact hypothesis past a fair one.
	patientStates = 100
	// samplingError is about how far an inexact rule's agreement moves between samples.
	samplingError = 0.01
	// sizeCost is the agreement that a doubling of states must buy, when none is good.
	sizeCost = 0.03
)

// chooser keeps the smallest good hypothesis, or failing that the best for its size.
type chooser struct {
	best, fair candidate
	last       *dfa.DFA
	curve      []result.Point
}

func (c candidate) worth() float64 {
	return c.agreement - float64(sizeCost*float64(bits.Len(uint(c.dfa.States()))))
}

func (c *chooser) ruled() bool { return c.best.good }

// rivals reports whether a hypothesis of that size could still replace the rule:
// by being smaller, or by being exact and not much larger.
func (c *chooser) rivals(states int) bool {
	return !c.ruled() || states < c.best.dfa.States() || c.best.agreement < 1 && states <= 2*c.best.dfa.States()
}

// settled reports whether the learner has outgrown every rival.
func (c *chooser) settled() bool { return c.ruled() && !c.rivals(c.last.States()+1) }

// consider scores a hypothesis, and returns the ordinary words that it misses.
func (e *extraction) consider(ctx context.Context, hypothesis *dfa.DFA) ([]dfa.Word, error) {
	d := e.tidy(hypothesis)
	c, misses := e.score(d, e.ordinary), e.ordinary.misses(hypothesis)
	if e.Progress != nil {
		e.Progress(d.States())
	}
	core := e.score(d, e.core)
	contends := core.agreement >= e.Agreement && d.States() < e.MaxStates && e.rivals(d.States())
	if contends && len(e.Data) == 0 {
		own, err := e.ownWords(ctx, d)
		if err != nil {
			e.record(c, false)
			return nil, err
		}
		c, misses = e.score(d, e.ordinary, own), append(misses, own.misses(hypothesis)...)
	}
	good := contends && c.agreement >= e.Agreement && (!e.ruled() || d.States() < e.best.dfa.States() || c.agreement == 1)
	if e.fair.dfa == nil && contends && leap*d.States() <= patientStates && c.agreement >= fairShare && len(e.Data) == 0 && e.Agreement == Agreement {
		e.fair = c
	}
	if e.fair.dfa != nil && !e.ruled() && d.States() >= leap*e.fair.dfa.States() && (good && c.agreement < 1 || !good && d.States() >= patientStates) {
		e.fair.good, good = true, false
		e.best = e.fair
	}
	e.record(c, good)
	return misses, nil
}

// keepCommitted prefers the committed rule to an inexact one that fits no better
// than the sampling can tell. Many automata fit such a model, and which of them is
// learned depends on the seed and the corpus.
func (e *extraction) keepCommitted(ctx context.Context) error {
	if e.Committed == nil || e.best.dfa == nil || e.best.agreement == 1 {
		return nil
	}
	samples := []*sample{e.ordinary}
	if len(e.Data) == 0 {
		own, err := e.ownWords(ctx, e.Committed)
		if _ = e.charge(0); err != nil {
			return err
		}
		samples = append(samples, own)
	}
	c := e.score(e.Committed, samples...)
	if c.good = true; c.agreement >= e.Agreement || e.ruled() && e.Agreement == Agreement && c.agreement >= e.best.agreement-samplingError {
		e.best = c
	}
	return nil
}

// ownWords draws equally many words from each of d's classes, with replacement.
// They show what d lets in that the model does not, and give a sparse class its weight.
func (e *extraction) ownWords(ctx context.Context, d *dfa.DFA) (*sample, error) {
	own := &sample{}
	for _, class := range d.Classes() {
		own.words = append(own.words, e.draw(d, class, e.sampleSize()/len(d.Classes()))...)
	}
	answers, err := e.runner.Answers(ctx, own.words)
	for _, a := range answers {
		own.classes = append(own.classes, a.Class)
	}
	return own, err
}

func (e *extraction) record(c candidate, good bool) {
	if c.good = good; good || !e.ruled() && (e.best.dfa == nil || c.worth() > e.best.worth()) {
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
