package onnx

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/rnncheck/rnncheck/rnn"
	"github.com/rnncheck/rnncheck/rnn/internal/onnx/expr"
	"github.com/rnncheck/rnncheck/rnn/internal/onnx/machine"
)

const (
	tolerance = 1e-4
	// checkedIDs bounds the rows of the embedding that the last check draws on.
	checkedIDs = 64
	// paddedSize is the input that words are padded to, in a graph of any length.
	paddedSize = 24
)

// checkNumbers runs the graph and the definition on random words. It shares
// nothing with the lifting, and is the only check of words of one symbol.
func (a *attempt) checkNumbers(def rnn.Definition, anyLength bool) {
	rng := rand.New(rand.NewPCG(1, 2))
	// ids maps the ids of def, once its embedding is cut down, to the graph's.
	ids := slices.DeleteFunc(rng.Perm(def.Inputs), func(id int) bool { return id == a.padding })
	ids = ids[:min(len(ids), checkedIDs)]
	whole := def.Embedding
	if whole.Data != nil {
		def.Inputs, def.Masked, def.Embedding = len(ids), nil, rnn.Matrix{Rows: len(ids), Cols: whole.Cols}
		for _, id := range ids {
			def.Embedding.Data = append(def.Embedding.Data, whole.Row(id)...)
		}
	}
	network, err := rnn.New(def)
	if err != nil {
		expr.Fail(err)
	}
	check := func(length, size int, filler int32) {
		ours, theirs := make([]int32, length), slices.Repeat([]int32{filler}, size)
		for i := range ours {
			k := rng.IntN(len(ids))
			if ours[i], theirs[i] = int32(k), int32(ids[k]); whole.Data == nil {
				ours[i] = theirs[i]
			}
		}
		a.checkWord(theirs, length, def.Link.Apply(network.Reference().Run(ours)))
	}
	sizes, padded := []int{a.size}, a.size
	if anyLength {
		sizes, padded = []int{1, 1, 9}, paddedSize
	}
	for _, size := range sizes {
		check(size, size, 0)
	}
	// Neither the true length nor the amount of padding may matter but by ending the word.
	for _, length := range paddedLengths(padded) {
		if a.takesLength() {
			check(length, padded, beyond)
		} else if a.padding != expr.NoPadding {
			check(length, padded, int32(a.padding))
		}
	}
}

// paddedLengths returns lengths below size, the most telling first, since a large
// graph has the budget for only a few.
func paddedLengths(size int) []int {
	var lengths []int
	for _, length := range []int{1, size - 1, 2, size / 2, 3, 5, size - 3, size / 4} {
		if length >= 1 && length < size && !slices.Contains(lengths, length) {
			lengths = append(lengths, length)
		}
	}
	return lengths
}

// checkWord compares the graph's output on a word, padded past its length, with ours.
func (a *attempt) checkWord(word []int32, length int, got []float64) {
	var want []float64
	a.budget.NextRun()
	err := expr.Try(func() {
		for _, v := range a.newRun(word).execute().scores(a.choice) {
			want = append(want, v.Float())
		}
	})
	switch {
	case len(word) == 1 && errors.Is(err, machine.ErrMisfit):
		a.notice("the graph cannot run a word of one symbol (%v); its cell is run on those too", err)
	case length < len(word) && errors.Is(err, expr.ErrTooCostly):
	case err != nil:
		expr.Fail(err)
	case !slices.EqualFunc(got, want, func(g, w float64) bool { return g == w || math.Abs(g-w) <= tolerance*max(1, math.Abs(w)) }):
		refuseLate("on a word of %d symbols in an input of %d, output %.120q is %.6g but the network found in the graph gives %.6g",
			length, len(word), a.file.Graph.Outputs[a.choice.output].Name, want[:min(len(want), 4)], got[:min(len(got), 4)])
	}
}
