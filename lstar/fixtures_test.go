package lstar

import (
	"context"
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/rnncheck/rnncheck/dfa"
	"github.com/rnncheck/rnncheck/rnn"
	"github.com/rnncheck/rnncheck/rnn/rnntest"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func scaled(n int) int {
	if testing.Short() {
		return max(1, n/10)
	}
	return n
}

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 1)) }

func letters(n int) *dfa.Alphabet {
	return must(dfa.NewAlphabet(strings.Split("abcdefghijklmnopqrstuvwxyz"[:n], "")...))
}

func randomWord(r *rand.Rand, width, length int) dfa.Word {
	w := make(dfa.Word, length)
	for i := range w {
		w[i] = dfa.Symbol(r.IntN(width))
	}
	return w
}

// allWords lists the words up to a length, in order.
func allWords(width, length int) []dfa.Word {
	words := []dfa.Word{{}}
	for i := 0; len(words[i]) < length; i++ {
		for s := range dfa.Symbol(width) {
			words = append(words, dfa.Concat(words[i], dfa.Word{s}))
		}
	}
	return words
}

// modelOf returns a network that runs d exactly.
func modelOf(d *dfa.DFA) *Model {
	next, accept := make([][]int, d.States()), make([]bool, d.States())
	for q := range dfa.State(d.States()) {
		accept[q] = d.Class(q) == dfa.Accept
		for s := range dfa.Symbol(d.Alphabet().Size()) {
			next[q] = append(next[q], int(d.Next(q, s)))
		}
	}
	return must(NewModel(must(rnn.New(rnntest.Automaton(next, accept))), Binding{Alphabet: d.Alphabet()}))
}

// scorer is a black box with one logit.
type scorer func(ids []int32) float64

func (scorer) Link() rnn.Link { return rnn.LinkLogits }

func (f scorer) Scores(_ context.Context, inputs []rnn.Input) ([][]float64, error) {
	rows := make([][]float64, len(inputs))
	for i, in := range inputs {
		rows[i] = []float64{f(in.IDs)}
	}
	return rows, nil
}

// boxOf returns a black box that runs d.
func boxOf(d *dfa.DFA) *Model {
	return must(NewBlackBox(context.Background(), scorer(func(ids []int32) float64 {
		q := dfa.Start
		for _, id := range ids {
			q = d.Next(q, dfa.Symbol(id))
		}
		return float64(2*d.Class(q) - 1)
	}), Binding{Alphabet: d.Alphabet()}))
}

var errBroken = errors.New("broken")

// failing answers so many calls, fails once, and then answers again.
type failing struct {
	dfa.Classifier
	calls int
}

func (f *failing) Classify(ctx context.Context, words []dfa.Word) ([]dfa.Class, error) {
	if f.calls--; f.calls == -1 {
		return nil, errBroken
	}
	return f.Classifier.Classify(ctx, words)
}
