package teach

import (
	"context"
	"slices"

	"github.com/rnncheck/rnncheck/rnn"
	"github.com/rnncheck/rnncheck/rnn/train"
)

// Course is how to train a new network.
type Course struct {
	Shape   train.Shape
	Options train.Options
	// Epochs bounds one attempt, and Attempts the starts from new weights.
	Epochs, Attempts int
	// After, if set, is called after each epoch. It returns false to stop.
	After func(Epoch) bool
}

// Epoch is the state of training after a pass over the examples.
type Epoch struct {
	Attempt, Number int
	// Stats are on all the distinct examples.
	train.Stats
	Trainer *train.Trainer
}

// settle is how many perfect epochs in a row end training. The first is often
// right by a hair.
const settle = 3

// Fit trains until every example is right, and returns the best network it saw
// with its count of wrong examples. If ctx ends, that comes with ctx's error.
//
// Short examples come first, and longer ones as those are learned: languages that
// count cannot be learned from long words alone.
func Fit(ctx context.Context, c Course, examples []train.Example) (best rnn.Definition, wrong int, err error) {
	examples = slices.Clone(examples)
	slices.SortStableFunc(examples, func(a, b train.Example) int { return len(a.IDs) - len(b.IDs) })
	f := &fitting{Course: c, examples: examples, wrong: len(examples) + 1}
	for attempt := 1; attempt <= max(1, c.Attempts) && f.wrong > 0 && !f.stopped && err == nil; attempt++ {
		err = f.attempt(ctx, attempt)
	}
	return f.best, f.wrong, err
}

type fitting struct {
	Course
	examples []train.Example
	best     rnn.Definition
	wrong    int
	stopped  bool
}

func (f *fitting) attempt(ctx context.Context, attempt int) error {
	def, err := train.Initial(f.Shape, f.Options.Seed+uint64(attempt-1)<<32)
	if err != nil {
		return err
	}
	trainer, err := train.New(def, f.Options)
	if err != nil {
		return err
	}
	taken, perfect, waited := min(len(f.examples), 32), 0, 0
	for epoch := 1; epoch <= f.Epochs && perfect < settle && !f.stopped; epoch++ {
		// Early epochs repeat their few examples, to be of a useful size.
		lesson := Balance(f.examples[:taken])
		stats, err := trainer.Epoch(ctx, slices.Repeat(lesson, max(1, 2000/len(lesson))))
		if err != nil {
			return err
		}
		if waited++; 50*stats.Wrong <= max(2000, len(lesson)) || waited >= max(1, f.Epochs/16) {
			taken, waited = min(len(f.examples), 3*taken), 0
		}
		if stats, err = trainer.Evaluate(f.examples); err != nil {
			return err
		}
		if perfect++; stats.Wrong > 0 {
			perfect = 0
		}
		if stats.Wrong <= f.wrong {
			f.best, f.wrong = trainer.Definition(), stats.Wrong
		}
		f.stopped = f.After != nil && !f.After(Epoch{attempt, epoch, stats, trainer})
	}
	return nil
}
