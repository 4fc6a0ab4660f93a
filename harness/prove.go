package harness

import (
	"context"

	"github.com/rnncheck/rnncheck/lstar"
)

func (r *run) proveFully(ctx context.Context, a *allowance) error { return r.prove(ctx, a) }

func (r *run) prove(ctx context.Context, a *allowance) error {
	for _, c := range r.checks {
		if c.proof != nil {
			if err := r.enumerate(ctx, c, lstar.EnumerateOptions{Steps: a.stepsLeft()}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *run) measureDetail(context.Context) error { return nil }
