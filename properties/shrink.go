package properties

import (
	"cmp"
	"context"
	"errors"
	"hash/maphash"
	"iter"
	"math"
	"slices"

	"github.com/rnncheck/rnncheck/dfa"
	"github.com/rnncheck/rnncheck/lstar"
)

// Shrink returns a fault of the task that is as short as edits of the fault w
// can make it, and then as plain: with few changes of symbol. The result
// depends on the task and w alone.
//
// A fault whose margin is above [lstar.RoundingMargin] stays so. The cost is
// bounded by a constant plus a multiple of w's length. When ctx ends or r
// passes its limit, Shrink returns the best word so far and no error. It is an
// error if w is no fault.
func Shrink(ctx context.Context, task *lstar.Task, r *lstar.Runner, w dfa.Word) (dfa.Word, error) {
	s := &shrinker{task: task, runner: r, floor: -1, tried: map[uint64]bool{}, seed: maphash.MakeSeed()}
	s.budget = shrinkBase + shrinkPerSymbol*int64(len(w))
	err := s.run(ctx, w)
	if len(s.trail) > 0 {
		w = s.word()
	}
	if ctx.Err() != nil || errors.Is(err, lstar.ErrSpent) {
		err = nil
	}
	return w, err
}

const (
	// A shrink may try shrinkBase symbols, and shrinkPerSymbol for each of the word's.
	shrinkBase, shrinkPerSymbol = 1 << 18, 192
	// A batch ends at shrinkBatch words or shrinkBatchSymbols symbols.
	shrinkBatch, shrinkBatchSymbols = 32, 1 << 15
	// Below doubtfulMargin, float64 must agree that a result is solid.
	doubtfulMargin = 100 * lstar.RoundingMargin
)

type shrinker struct {
	task   *lstar.Task
	runner *lstar.Runner
	budget int64
	// trail has every word accepted so far, the best last.
	trail []shrunk
	// floor is the margin that a word must exceed.
	floor float64
	// tried holds hashes, since long words would not fit. Two of 64 bits do not
	// collide in practice, so the seed does not change the result.
	tried map[uint64]bool
	seed  maphash.Seed
	key   []byte
}

type shrunk struct {
	word   dfa.Word
	margin float64
}

func (s *shrinker) word() dfa.Word { return s.trail[len(s.trail)-1].word }

func (s *shrinker) run(ctx context.Context, w dfa.Word) error {
	if _, err := s.first(ctx, slices.Values([]dfa.Word{w})); err != nil {
		return err
	}
	if len(s.trail) == 0 {
		return errors.New("the word to shrink is not a fault of the task")
	}
	if s.trail[0].margin <= lstar.RoundingMargin {
		return s.descend(ctx)
	}
	for s.floor = lstar.RoundingMargin; ; {
		if err := s.descend(ctx); err != nil {
			return err
		}
		last := s.trail[len(s.trail)-1]
		if last.margin > doubtfulMargin || len(s.trail) == 1 {
			return nil
		}
		// Over a long word float32 strays further than the rounding margin.
		if _, borderline, err := s.task.Model.Confirm(ctx, last.word); err != nil || !borderline {
			return err
		}
		for s.floor = 4 * last.margin; len(s.trail) > 1 && s.trail[len(s.trail)-1].margin <= s.floor; {
			s.trail = s.trail[:len(s.trail)-1]
		}
		clear(s.tried)
	}
}

// descend runs the passes, cheapest first, until none improves the word.
func (s *shrinker) descend(ctx context.Context) error {
	for s.budget > 0 {
		for size := len(s.word()) / 2; size > 0; size = min(size, len(s.word())) {
			improved, err := s.first(ctx, s.cuts(size))
			if err != nil {
				return err
			}
			if !improved {
				size /= 2
			}
		}
		improved := false
		for _, pass := range []func() iter.Seq[dfa.Word]{s.factors, s.pairs, s.merges, s.plainer} {
			for again := len(s.word()) <= shortWord; again; improved = improved || again {
				var err error
				if again, err = s.first(ctx, pass()); err != nil {
					return err
				}
			}
		}
		if !improved {
			break
		}
	}
	return nil
}

// first runs candidates in batches until a batch has a fault, takes that
// batch's best, and reports whether there was one.
func (s *shrinker) first(ctx context.Context, candidates iter.Seq[dfa.Word]) (bool, error) {
	var batch []dfa.Word
	symbols := 0
	for w := range candidates {
		if s.budget <= 0 {
			break
		}
		// A repeat is cheap but not free.
		s.budget -= int64(1 + len(w)/64)
		s.key = w.AppendKey(s.key[:0])
		hash := maphash.Bytes(s.seed, s.key)
		if s.tried[hash] || !s.task.Counts(w) {
			continue
		}
		s.tried[hash], s.budget = true, s.budget-int64(len(w))
		if batch, symbols = append(batch, w), symbols+len(w); len(batch) == shrinkBatch || symbols >= shrinkBatchSymbols {
			if improved, err := s.judge(ctx, batch); improved || err != nil {
				return improved, err
			}
			batch, symbols = batch[:0], 0
		}
	}
	return s.judge(ctx, batch)
}

func (s *shrinker) judge(ctx context.Context, batch []dfa.Word) (bool, error) {
	if len(batch) == 0 {
		return false, ctx.Err()
	}
	answers, err := s.runner.Answers(ctx, batch)
	if err != nil {
		return false, err
	}
	wanted, err := s.task.Wanted().Classify(ctx, batch)
	if err != nil {
		return false, err
	}
	var faults []shrunk
	for i, a := range answers {
		if a.Class == dfa.Undefined {
			// A NaN has no margin, but rounding does not explain it.
			a.Margin = math.Inf(1)
		}
		if !wanted[i].Allows(a.Class) && a.Margin > s.floor {
			faults = append(faults, shrunk{batch[i], a.Margin})
		}
	}
	if len(faults) == 0 {
		return false, nil
	}
	s.trail = append(s.trail, slices.MinFunc(faults, func(a, b shrunk) int { return simpler(a.word, b.word) }))
	return true, nil
}

// simpler orders words by length, then by changes of symbol, then symbol by
// symbol. Every candidate comes before the word it was made from.
func simpler(a, b dfa.Word) int {
	return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(changes(a), changes(b)), slices.Compare(a, b))
}

func changes(w dfa.Word) (n int) {
	for i := 1; i < len(w); i++ {
		if w[i] != w[i-1] {
			n++
		}
	}
	return n
}
