package lstar

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/rnncheck/rnncheck/dfa"
	"github.com/rnncheck/rnncheck/dfa/grammar"
)

func TestCacheEqualsTheModelAtAnySizeAndThreads(t *testing.T) {
	d, r := grammar.Tomita(5), seeded(1)
	var words []dfa.Word
	for range 4000 {
		words = append(words, randomWord(r, 2, r.IntN(40)))
	}
	want := must(d.Classify(t.Context(), words))
	for _, m := range []*Model{modelOf(d), boxOf(d)} {
		// The first holds no long word, and the second starts afresh many times.
		for _, bytes := range []int{2000, 1 << 20, 0} {
			var steps []int64
			for _, threads := range []int{1, 3} {
				c := NewCache(m, bytes)
				c.Spread(threads)
				if got := must(c.Classify(t.Context(), words)); !slices.Equal(got, want) {
					t.Fatalf("%d bytes, %d threads: the answers differ", bytes, threads)
				}
				steps = append(steps, c.Steps())
				if got := must(c.Classify(t.Context(), words)); !slices.Equal(got, want) || bytes == 0 && c.Steps() != steps[0] {
					t.Errorf("%d bytes, %d threads: asking again gave other answers, or took steps", bytes, threads)
				}
				if threads > 1 && bytes == 0 && m.Stateful() && c.growers[2].runner == nil {
					t.Error("the last thread had no work")
				}
			}
			if steps[0] != steps[1] {
				t.Errorf("%d bytes: one thread counts %d steps, and three count %d", bytes, steps[0], steps[1])
			}
		}
	}
}

func TestCacheRecoversFromACancelledQuery(t *testing.T) {
	d, words := grammar.Tomita(5), allWords(2, 6)
	c := NewCache(modelOf(d), 0)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := c.Classify(ctx, words); !errors.Is(err, context.Canceled) {
		t.Fatalf("the error is %v", err)
	}
	if !slices.Equal(must(c.Classify(t.Context(), words)), must(d.Classify(t.Context(), words))) {
		t.Error("the answers differ")
	}
}
