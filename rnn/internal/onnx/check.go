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
)

// agreesWith reports whether the same network is lifted from a word whose
// given positions hold id.
func (a *attempt) agreesWith(id int32, positions ...int) bool {
	word := unknowns(a.size)
	for _, i := range positions {
		word[i] = id
	}
	same := false
	if a.size-len(positions) >= 2 {
		err := expr.Try(func() { same = a.network.Same(a.relift(a.newRun(word))) })
		if errors.Is(err, expr.ErrTooCostly) {
			expr.Fail(err)
		}
	}
	return same
}

// checkPadding shows that the id which the run left out is one that is skipped.
func (a *attempt) checkPadding() {
	if a.padding == expr.NoPadding {
		return
	}
	id, last := int32(a.padding), a.size-1
	if !a.agreesWith(id, last) || a.size >= probeLength && !a.agreesWith(id, last-1, last) {
		refuseLate("the graph tests input %.120q for id %d, and does not simply skip that id as padding", a.word.Name, id)
	}
	if a.agreesWith(id, 0) && a.agreesWith(id, 1) {
		a.notice("id %d is masked: it leaves the state as it is", id)
		return
	}
	a.notice("id %d is padding, which the graph skips only at the end of a word; rnncheck skips it anywhere, so keep it out of the alphabet and never pad on the left", id)
}

// checkLengthInputs shows that the inputs taken for a length or a mask are that.
func (a *attempt) checkLengthInputs() {
	ports := slices.Concat(a.lengths, a.masks)
	if len(ports) > 0 && a.size > 2 && !a.agreesWith(beyond, a.size-1) {
		refuseLate("input %.120q is not just the word's length or mask", ports[0].Name)
	}
	for _, p := range ports {
		a.notice("input %.120q is fed each word's true length or mask", p.Name)
	}
}

// checkStateInputs shows that the inputs taken for a start state are that.
func (a *attempt) checkStateInputs() {
	if len(a.states) == 0 {
		return
	}
	r, isStart := a.newRun(unknowns(a.size)), false
	r.marked = true
	err := expr.Try(func() {
		if again := a.relift(r); a.network.SameButStart(again) {
			start := slices.DeleteFunc(again.Definition().Start(), func(x float32) bool { return x == 0 })
			isStart = len(start) > 0 && !slices.ContainsFunc(start, func(x float32) bool {
				_, marked := slices.BinarySearch(r.marks, x)
				return !marked
			})
		}
	})
	if errors.Is(err, expr.ErrTooCostly) {
		expr.Fail(err)
	}
	if !isStart {
		refuseLate("input %.120q is neither the word nor a start state", a.states[0].Name)
	}
	for _, p := range a.states {
		a.notice("input %.120q is a start state, and is taken to be zero", p.Name)
	}
}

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
	sizes := []int{a.size}
	if anyLength {
		sizes = []int{1, 1, 9}
	}
	for _, size := range sizes {
		ours, theirs := make([]int32, size), make([]int32, size)
		for i := range ours {
			k := rng.IntN(len(ids))
			if ours[i], theirs[i] = int32(k), int32(ids[k]); whole.Data == nil {
				ours[i] = theirs[i]
			}
		}
		a.checkWord(theirs, def.Link.Apply(network.Reference().Run(ours)))
	}
}

func (a *attempt) checkWord(word []int32, got []float64) {
	var want []float64
	err := expr.Try(func() {
		for _, v := range a.newRun(word).execute().scores(a.choice) {
			want = append(want, v.Float())
		}
	})
	switch {
	case len(word) == 1 && errors.Is(err, machine.ErrMisfit):
		a.notice("the graph cannot run a word of one symbol (%v); its cell is run on those too", err)
	case err != nil:
		expr.Fail(err)
	case !slices.EqualFunc(got, want, func(g, w float64) bool { return g == w || math.Abs(g-w) <= tolerance*max(1, math.Abs(w)) }):
		refuseLate("on a word of %d symbols, output %.120q is %.6g but the network found in the graph gives %.6g",
			len(word), a.file.Graph.Outputs[a.choice.output].Name, want[:min(len(want), 4)], got[:min(len(got), 4)])
	}
}
