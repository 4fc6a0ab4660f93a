package lstar

import (
	"context"
	"fmt"
	"slices"

	"github.com/rnncheck/rnncheck/dfa"
	"github.com/rnncheck/rnncheck/rnn"
)

const (
	// walkWords is how many words walk the network together. It bounds memory.
	walkWords = 1024
	// A request to a black box holds at most boxWords words, and ends after the
	// word that passes boxSymbols.
	boxWords, boxSymbols = 512, 1 << 16
)

// score calls each(i, scores) once for every word, in no fixed order.
func (r *Runner) score(ctx context.Context, words []dfa.Word, each func(i int, scores []float64)) error {
	if r.model.box != nil {
		return r.ask(ctx, words, each)
	}
	w := &r.walk
	w.fed, w.inputs = w.fed[:0], w.inputs[:0]
	for i, word := range words {
		r.ids = resize(r.ids, len(word))
		for j, s := range word {
			r.ids[j] = r.model.binding.IDs[s]
		}
		from := len(w.fed)
		w.fed = r.model.binding.Feed.Append(w.fed, r.ids)
		w.inputs = append(w.inputs, input{i, from, len(w.fed)})
	}
	slices.SortFunc(w.inputs, func(a, b input) int { return slices.Compare(w.fed[a.from:a.to], w.fed[b.from:b.to]) })
	for group := range slices.Chunk(w.inputs, walkWords) {
		if err := r.walkTrie(ctx, group, each); err != nil {
			return err
		}
	}
	return nil
}

// walk is the scratch space of score.
type walk struct {
	fed          []int32
	inputs       []input
	level, below []branch
	ends         []branch
	states, next []float32
}

// input is word number index, whose ids are fed[from:to].
type input struct{ index, from, to int }

// branch is a run of sorted inputs that share the prefix walked so far.
type branch struct{ first, end int }

// walkTrie steps the trie of some sorted inputs one level at a time, so that
// each distinct prefix is stepped once, in as wide a batch as there is.
func (r *Runner) walkTrie(ctx context.Context, inputs []input, each func(int, []float64)) error {
	w, size := &r.walk, r.size
	w.level = append(w.level[:0], branch{0, len(inputs)})
	w.states = append(w.states[:0], r.model.network.Definition().Start()...)
	for depth := 0; len(w.level) > 0; depth++ {
		if err := r.halted(ctx); err != nil {
			return err
		}
		w.below, w.ends, w.next, r.ended, r.ids = w.below[:0], w.ends[:0], w.next[:0], r.ended[:0], r.ids[:0]
		for row, b := range w.level {
			state, at := w.states[row*size:][:size], b.first
			for at < b.end && inputs[at].to-inputs[at].from == depth {
				at++
			}
			if at > b.first {
				w.ends, r.ended = append(w.ends, branch{b.first, at}), append(r.ended, state...)
			}
			for at < b.end {
				first, id := at, w.fed[inputs[at].from+depth]
				for at++; at < b.end && w.fed[inputs[at].from+depth] == id; {
					at++
				}
				w.below, w.next, r.ids = append(w.below, branch{first, at}), append(w.next, state...), append(r.ids, id)
			}
		}
		if len(w.ends) > 0 {
			scores := r.head(r.ended)
			for row, b := range w.ends {
				for _, in := range inputs[b.first:b.end] {
					each(in.index, r.widen(scores[row*r.model.outputs:]))
				}
			}
		}
		r.step(w.next, w.next, r.ids)
		w.level, w.below, w.states, w.next = w.below, w.level, w.next, w.states
	}
	return nil
}

func (r *Runner) ask(ctx context.Context, words []dfa.Word, each func(int, []float64)) error {
	for at := 0; at < len(words); {
		if err := r.halted(ctx); err != nil {
			return err
		}
		var inputs []rnn.Input
		for symbols := 0; at+len(inputs) < len(words) && len(inputs) < boxWords && symbols < boxSymbols && r.steps <= r.limit; {
			in := r.model.input(words[at+len(inputs)])
			inputs, symbols = append(inputs, in), symbols+len(in.IDs)
			r.steps += int64(max(1, len(in.IDs)))
		}
		rows, err := r.model.box.Scores(ctx, inputs)
		if err != nil {
			return err
		}
		if len(rows) != len(inputs) {
			return fmt.Errorf("the black box answered %d words with %d rows; it must give one row a word", len(inputs), len(rows))
		}
		for i, row := range rows {
			if len(row) != r.model.outputs {
				return fmt.Errorf("the black box gave %d outputs for one word and %d for another; it must always give the same number", r.model.outputs, len(row))
			}
			each(at+i, row)
		}
		at += len(inputs)
	}
	return nil
}
