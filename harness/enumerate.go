package harness

import (
	"context"
	"time"

	"github.com/rnncheck/rnncheck/harness/config"
	"github.com/rnncheck/rnncheck/lstar"
)

const byEnumeration = "enumeration"

// enumerateShort tries every word of the first few lengths, so that a short
// fault is found at once, and is the shortest.
func (r *run) enumerateShort(ctx context.Context, a *allowance) error {
	for _, c := range r.checks {
		if !r.unproved(c) || c.enumerated {
			continue
		}
		c.enumerated = true
		steps := 2 * r.Model.UnitSteps(1<<20) / int64(max(1, r.opts.Budget.Shard.Count))
		// The searches find a first fault far sooner.
		if r.opts.Budget.FailFast {
			steps /= 64
		}
		if left := a.stepsLeft(); left > 0 {
			steps = min(steps, left)
		}
		if err := r.enumerate(ctx, c, lstar.EnumerateOptions{Steps: max(1, steps)}); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) enumerate(ctx context.Context, c *check, opts lstar.EnumerateOptions) error {
	task := *c.task
	task.Domain.Max = min(r.Domain.Max, config.MaxLength, c.shortest()-1)
	if task.Domain.Max < task.Domain.Min {
		c.raise(max(0, task.Domain.Max), byEnumeration)
		return nil
	}
	opts.Shard, opts.Shards = r.opts.Budget.Shard.Index-1, r.opts.Budget.Shard.Count
	opts.Memory = int64(r.opts.Budget.Memory / 8)
	opts.Threads, opts.Progress = r.threads, func(int, int64) { r.tell() }
	done, err := lstar.Enumerate(ctx, &task, opts)
	if err != nil {
		return err
	}
	r.excused.Join(done.Excused)
	r.tally(byEnumeration, done.Steps, len(done.Faults))
	if opts.Shards > 1 {
		c.proof.ShardLength = max(c.proof.ShardLength, config.Length(done.Length))
	} else {
		c.raise(done.Length, byEnumeration)
	}
	return r.report(ctx, c, done.Faults, byEnumeration, time.Now())
}

// raise records that the check holds up to a length, if that is news.
func (c *check) raise(length int, method string) {
	if length > int(c.proof.Length) {
		c.proof.Length, c.proof.Method = config.Length(length), method
	}
}
