package harness

import (
	"context"
	"fmt"
	"slices"

	"github.com/rnncheck/rnncheck/corpus"
	"github.com/rnncheck/rnncheck/dfa"
	"github.com/rnncheck/rnncheck/harness/internal/extract"
	"github.com/rnncheck/rnncheck/harness/internal/subject"
	"github.com/rnncheck/rnncheck/harness/result"
)

const noRuleInTime = "the budget ended before a rule was found or ruled out"

// maxLessons bounds the stored words that L* is offered. It outgrows its size limit long before.
const maxLessons = 2048

func (r *run) extractFully(ctx context.Context, a *allowance) error { return r.extract(ctx, a, 1) }

// extractBriefly leaves most of its allowance to the searches once it has a rule.
func (r *run) extractBriefly(ctx context.Context, a *allowance) error {
	if !r.leads() && len(r.checks) > 0 && len(r.Invariants) == 0 {
		return nil
	}
	if len(r.checks) == 0 {
		return r.extract(ctx, a, 0.1)
	}
	// With something else to check, the rule must not take the whole budget.
	return r.within(ctx, a, 0.5, func(ctx context.Context, a *allowance) error { return r.extract(ctx, a, 0.2) })
}

func (r *run) extractIfNeeded(ctx context.Context, a *allowance) error {
	policy := r.opts.Policy
	if len(r.Checks) > 0 && policy.Rule == "" && policy.MinAgreement == 0 && policy.MaxRuleStates == 0 && len(r.Invariants) == 0 {
		return nil
	}
	return r.extract(ctx, a, 0)
}

// extract may use all of a to find a rule, and a share of it to refine past that.
func (r *run) extract(ctx context.Context, a *allowance, refining float64) error {
	_, refinement, cancel := a.part(ctx, refining)
	defer cancel()
	job := extract.Job{
		Model: r.Model, Domain: r.Search, Method: extract.Method(r.opts.Method), Data: r.data, Committed: r.committed, Corpus: r.memory.words[:min(len(r.memory.words), maxLessons)], Shares: r.shares,
		Agreement: max(extract.Agreement, r.opts.Policy.MinAgreement), MaxStates: 2 * r.opts.Policy.MaxRuleStates,
		Seed: r.opts.Budget.Seed, Threads: r.threads, CacheBytes: int(min(r.opts.Budget.Memory/8, 64<<20)),
		Left: r.meter.left,
		Spent: func(steps int64, ruled bool) bool {
			r.tally("extraction", steps, 0)
			return !a.spent() && (!ruled || !refinement.spent() && !r.opts.Budget.NoSearch)
		},
		Learn: func(l extract.Lesson) error {
			r.lessons = append(r.lessons, l)
			return r.rememberLesson(ctx, l.Word, l.FoundBy)
		},
		Progress: func(states int) { r.progress.States = states },
	}
	var err error
	if r.opts.From != "" {
		if job.Hint, err = r.ReadAutomaton(r.opts.From); err != nil {
			return fmt.Errorf("--from: %w", err)
		}
	}
	out, err := extract.Run(ctx, job)
	if err != nil {
		return err
	}
	r.Notices = append(r.Notices, out.Notices...)
	if r.rule, r.result.Rule, r.ordinary = out.DFA, out.Rule, out.Ordinary; r.rule == nil {
		return nil
	}
	out.Rule.Unfinished = out.Unfinished
	return r.adoptRule(context.WithoutCancel(ctx))
}

func (r *run) rememberLesson(ctx context.Context, w dfa.Word, foundBy string) error {
	if r.memory.store == nil || foundBy == "corpus" {
		return nil
	}
	classes, err := r.Model.Classify(context.WithoutCancel(ctx), []dfa.Word{w})
	if err != nil {
		return err
	}
	return r.remember(w, corpus.Entry{Kind: corpus.Counterexample, Expected: classes[0], Authority: corpus.Model, FoundBy: foundBy})
}

// adoptRule holds the model to its rule, and tries L*'s counterexamples on every check.
func (r *run) adoptRule(ctx context.Context) error {
	if spec := r.Spec(); spec != nil && spec.Exact() {
		_, differ := r.Domain.Difference(spec.DFA, r.rule)
		r.result.Rule.EqualsSpec = new(!differ)
	}
	for _, c := range r.checks {
		if c.DFA == nil && c.List == nil {
			c.task.Guide, c.shorter, c.units = r.rule, nil, map[lane]int{}
		}
	}
	held := slices.Clone(r.checks)
	if r.result.Rule.Good {
		c := r.newCheck(subject.ExactCheck("rule", result.KindRule, "the extracted rule", r.rule))
		if r.result.Run.Job != "extract" && r.heldToRule() && (r.committed == nil || r.opts.Policy.UpdateRule) {
			r.checks = append(r.checks, c)
		} else {
			r.exceptions = c
		}
		if r.trial {
			return nil
		}
		if err := r.replayOn(ctx, c); err != nil {
			return err
		}
		held = append(held, c)
	} else if len(r.checks) == 0 && len(r.Invariants) == 0 && r.result.Run.Job == "audit" {
		r.notef("with no rule, spec or property there is nothing to hold the model to; give --spec, --never-accept or --always-accept")
	}
	for _, c := range held {
		for _, l := range r.lessons {
			if c.List != nil || r.opts.Budget.NoSearch || r.trial {
				break
			}
			if err := r.try(ctx, c, []dfa.Word{l.Word}, l.FoundBy); err != nil {
				return err
			}
		}
	}
	return nil
}
