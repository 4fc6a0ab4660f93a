package harness

import (
	"context"
	"fmt"
	"strings"

	"github.com/rnncheck/rnncheck/dfa"
	"github.com/rnncheck/rnncheck/harness/config"
	"github.com/rnncheck/rnncheck/harness/internal/extract"
	"github.com/rnncheck/rnncheck/harness/result"
	"github.com/rnncheck/rnncheck/lstar"
	"github.com/rnncheck/rnncheck/rnn/load"
)

// Diff compares the model with an older one that is fed in the same way, and
// read as the policy's OldWeights say. It lists the shortest words on which their
// rules differ and, unless the budget says NoSearch, hunts for words on which the
// two networks do.
func Diff(ctx context.Context, old string, opts Options) (*result.Result, error) {
	if !strings.HasPrefix(old, "exec:") && !load.IsModel(old) {
		return nil, fmt.Errorf("%s is not a model file; to compare a model with an automaton, use audit --spec or --rule", old)
	}
	opts.Spec, opts.SpecFunc, opts.Properties, opts.Edits = old, nil, nil, nil
	opts.SpecWeights, opts.Policy = opts.Policy.OldWeights, config.Policy{}
	return execute(ctx, "diff", opts, func(r *run) []stage {
		if opts.Budget.NoSearch {
			r.checks = nil
		}
		return []stage{
			{"replaying the corpus", 0, r.replay},
			{"extracting the rule", 0.3, func(ctx context.Context, a *allowance) error { return r.extract(ctx, a, 0) }},
			{"extracting the old rule", 0.4, r.compareRules},
			{"trying every short word", 0.3, r.enumerateShort},
			{"searching", 1, r.hunt},
		}
	})
}

func (r *run) compareRules(ctx context.Context, a *allowance) error {
	old, err := extract.Run(ctx, extract.Job{
		Model: r.Spec().Want.(*lstar.Model), Domain: r.Search, Method: extract.Method(r.opts.Method), Data: r.data, Shares: r.shares, Seed: r.opts.Budget.Seed, Threads: r.threads,
		Left:  r.meter.left,
		Spent: func(steps int64, ruled bool) bool { r.tally("extraction", steps, 0); return !ruled && !a.spent() },
		Learn: func(extract.Lesson) error { return nil },
	})
	if err != nil {
		return err
	}
	if r.rule == nil || old.DFA == nil || !old.Rule.Good || !r.result.Rule.Good {
		if r.notef("the rules are not compared, since no small automaton was found for one of the models"); len(r.checks) == 0 {
			r.result.CutShort = "there are no two rules to compare"
		}
		return nil
	}
	r.result.RuleChanges = r.changes(old.DFA, r.rule)
	gate := result.Gate{Name: "same rule", Passed: len(r.result.RuleChanges) == 0, Detail: "the two models have the same rule"}
	if !gate.Passed {
		gate.Detail = fmt.Sprintf("the old model's rule, of %d states, differs from the new one's, of %d", old.DFA.States(), r.rule.States())
	}
	r.result.Gates = append(r.result.Gates, gate)
	var words []dfa.Word
	for _, c := range r.result.RuleChanges {
		w, _ := r.Alphabet.Word(c.Word...)
		words = append(words, w)
	}
	if len(r.checks) == 0 {
		return nil
	}
	return r.try(context.WithoutCancel(ctx), r.checks[0], words, "rule change")
}
