// Package teach trains a network on a spec, and repairs one that fails an audit.
package teach

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/rnncheck/rnncheck/dfa"
	"github.com/rnncheck/rnncheck/lstar"
	"github.com/rnncheck/rnncheck/rnn/train"
)

// Lengths returns the lengths that Weiss et al. train on, cut at longest: every
// one up to 15, and then every fifth.
func Lengths(shortest, longest int) []int {
	var lengths []int
	for n := shortest; n <= longest; n++ {
		if n <= shortest+15 || n%5 == 0 || n == longest {
			lengths = append(lengths, n)
		}
	}
	return lengths
}

// Draw returns distinct words: at each length, up to count from each of the
// guide's classes, and a third as many small edits of those.
func Draw(r *rand.Rand, guide *dfa.DFA, domain dfa.Domain, lengths []int, count int) ([]dfa.Word, error) {
	within, err := domain.Restrict(guide.Map(func(c dfa.Class) dfa.Class {
		if c == dfa.Any {
			return dfa.Undefined
		}
		return c
	}))
	if err != nil || len(lengths) == 0 {
		return nil, err
	}
	var words []dfa.Word
	seen := map[string]bool{}
	add := func(w dfa.Word) {
		if !seen[w.Key()] && domain.Contains(w) {
			seen[w.Key()], words = true, append(words, w)
		}
	}
	for _, class := range slices.DeleteFunc(within.Classes(), func(c dfa.Class) bool { return c == dfa.Any }) {
		sampler := within.NewSampler(class, slices.Max(lengths))
		for _, length := range lengths {
			for i := range count {
				w, ok := sampler.Draw(r, length)
				if !ok {
					break
				}
				if add(w); i%3 == 0 && length > 0 {
					add(edit(r, w, guide.Alphabet().Size()))
				}
			}
		}
	}
	return words, nil
}

func edit(r *rand.Rand, w dfa.Word, symbols int) dfa.Word {
	w, at := slices.Clone(w), r.IntN(len(w))
	switch other := r.IntN(len(w)); r.IntN(3) {
	case 0:
		w[at], w[other] = w[other], w[at]
	case 1:
		return slices.Delete(w, at, at+1)
	default:
		w[at] = dfa.Symbol(r.IntN(symbols))
	}
	return w
}

// Label makes examples of the words that want gives a class.
func Label(ctx context.Context, model *lstar.Model, want dfa.Classifier, words []dfa.Word) ([]train.Example, error) {
	classes, err := want.Classify(ctx, words)
	var examples []train.Example
	for i, c := range classes {
		if c >= 0 {
			examples = append(examples, train.Example{IDs: model.Input(words[i]), Class: int(c)})
		}
	}
	return examples, err
}

// Balance repeats the examples of rarer classes, so that each class has at least
// a third as many as the commonest.
func Balance(examples []train.Example) []train.Example {
	counts, most := map[int]int{}, 0
	for _, e := range examples {
		counts[e.Class]++
		most = max(most, counts[e.Class])
	}
	var balanced []train.Example
	for _, e := range examples {
		for range max(1, most/3/counts[e.Class]) {
			balanced = append(balanced, e)
		}
	}
	return balanced
}
