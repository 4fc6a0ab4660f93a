package harness

import (
	"context"
	"slices"

	"github.com/rnncheck/rnncheck/dfa"
	"github.com/rnncheck/rnncheck/harness/config"
	"github.com/rnncheck/rnncheck/lstar"
)

const byLabels = "labelled words"

// runList runs every word of a check that is a list. As in a proof, a wrong or
// borderline word caps the clean length even where it is no finding.
func (r *run) runList(ctx context.Context, c *check) error {
	clean := config.All
	for part := range slices.Chunk(c.List, 4096) {
		doubtful, err := r.doubtful(ctx, c, part)
		if err != nil {
			return err
		}
		for _, w := range doubtful {
			clean = min(clean, config.Length(max(0, len(w)-1)))
		}
		steps := r.runner.Steps()
		r.runner.Reset()
		r.tally(byLabels, steps, 0)
		if err := r.try(ctx, c, doubtful, byLabels); err != nil {
			return err
		}
	}
	c.clean = clean
	return nil
}

// doubtful returns the words on which the model is wrong or borderline.
func (r *run) doubtful(ctx context.Context, c *check, words []dfa.Word) ([]dfa.Word, error) {
	// Above this margin, float64 need not be asked.
	const sure = 10 * lstar.RoundingMargin
	answers, err := r.runner.Answers(ctx, words)
	if err != nil {
		return nil, err
	}
	wanted, err := c.Wanted().Classify(ctx, words)
	if err != nil {
		return nil, err
	}
	var out []dfa.Word
	for i, w := range words {
		doubt := !wanted[i].Allows(answers[i].Class)
		if !doubt && answers[i].Margin < sure {
			if _, doubt, err = r.Model.Confirm(ctx, w); err != nil {
				return nil, err
			}
		}
		if doubt {
			out = append(out, w)
		}
	}
	return out, nil
}
