package harness

import (
	"context"
	"math"
	"time"

	"github.com/rnncheck/rnncheck/harness/config"
)

// meter keeps a run's budget. With a step budget the clock decides nothing,
// except that a time limit beside it cuts the run short.
type meter struct {
	start       time.Time
	time        time.Duration
	steps, used int64
	// timedOut says that the time limit ended a run that had steps left.
	timedOut bool
}

func newMeter(b config.Budget) *meter {
	m := &meter{start: time.Now(), time: time.Duration(b.Time), steps: int64(b.Steps)}
	if m.time == 0 && m.steps == 0 {
		m.time = DefaultBudget
	}
	return m
}

// left is the steps that the whole run has left. A stage may pass its own share
// to finish a piece of work, but is stopped at this.
func (m *meter) left() int64 {
	if m.steps == 0 {
		return math.MaxInt64
	}
	return max(0, m.steps-m.used)
}

// allowance is part of a budget: up to a step count, or else up to a time.
type allowance struct {
	*meter
	lastStep int64
	deadline time.Time
}

// allot sets aside a share of what is left, or everything and more for zero.
func (m *meter) allot(ctx context.Context, share float64) (context.Context, *allowance, context.CancelFunc) {
	whole := &allowance{meter: m, lastStep: m.steps}
	if share == 0 {
		return ctx, &allowance{meter: m}, func() {}
	}
	if m.time == 0 {
		return whole.part(ctx, share)
	}
	if m.steps == 0 {
		whole.deadline = m.start.Add(m.time)
		return whole.part(ctx, share)
	}
	// The limit is no deadline of ctx's, or stages would plan by the clock.
	ctx, cancel := context.WithCancel(ctx)
	left := m.time - time.Since(m.start)
	timer := time.AfterFunc(left, cancel)
	if left <= 0 {
		cancel()
	}
	_, a, _ := whole.part(ctx, share)
	return ctx, a, func() {
		m.timedOut = m.timedOut || !timer.Stop() && !a.spent() || left <= 0 && !a.spent()
		cancel()
	}
}

// part sets aside a share of what is left of a.
func (a *allowance) part(ctx context.Context, share float64) (context.Context, *allowance, context.CancelFunc) {
	if a.steps > 0 {
		return ctx, &allowance{meter: a.meter, lastStep: max(1, a.used+int64(share*float64(a.lastStep-a.used)))}, func() {}
	}
	deadline := time.Now().Add(time.Duration(share * float64(time.Until(a.deadline))))
	ctx, cancel := context.WithDeadline(ctx, deadline)
	return ctx, &allowance{meter: a.meter, deadline: deadline}, cancel
}

func (a *allowance) spent() bool {
	return a.lastStep > 0 && a.used >= a.lastStep || !a.deadline.IsZero() && time.Now().After(a.deadline)
}

// stepsLeft is zero if the allowance is one of time.
func (a *allowance) stepsLeft() int64 {
	if a.steps == 0 {
		return 0
	}
	return max(1, a.lastStep-a.used)
}
