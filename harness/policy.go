package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/rnncheck/rnncheck/corpus"
	"github.com/rnncheck/rnncheck/dfa"
	"github.com/rnncheck/rnncheck/dfa/format"
	"github.com/rnncheck/rnncheck/harness/internal/family"
	"github.com/rnncheck/rnncheck/harness/internal/subject"
	"github.com/rnncheck/rnncheck/harness/result"
)

const maxChanges = 5

func (r *run) readCommitted() (err error) {
	policy := r.opts.Policy
	if policy.Rule == "" {
		return nil
	}
	if policy.UpdateRule {
		if f, err := format.ForPath(policy.Rule); err != nil || f == format.Regex || f == format.Go {
			return fmt.Errorf("--rule: %s must be a file that can be read back: .dot, .json, .att or .jff", policy.Rule)
		}
	}
	r.committed, err = r.ReadAutomaton(policy.Rule)
	switch {
	case err == nil, policy.UpdateRule && errors.Is(err, fs.ErrNotExist):
		return nil
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("--rule: %w; run once with --update-rule, and commit the file", err)
	}
	return fmt.Errorf("--rule: %w", err)
}

// applyPolicy adds the gates on the rule. A gate that could not be measured is
// not passed: the run counts as cut short.
func (r *run) applyPolicy(context.Context) error {
	policy, res := r.opts.Policy, r.result
	if policy.MinAgreement == 0 && policy.MaxRuleStates == 0 && policy.Rule == "" || !r.leads() {
		return nil
	}
	if r.rule == nil {
		if res.CutShort == "" && !r.refuted() {
			res.CutShort = "the budget ended before the rule was extracted"
		}
		return nil
	}
	gate := func(name string, passed bool, format string, args ...any) {
		res.Gates = append(res.Gates, result.Gate{Name: name, Passed: passed, Detail: fmt.Sprintf(format, args...)})
	}
	if res.Rule.Unfinished {
		res.CutShort = cmp.Or(res.CutShort, noRuleInTime)
		return nil
	}
	if least := policy.MinAgreement; least > 0 {
		gate("least agreement", res.Rule.Agreement >= least, "required: %.4g%%; the rule's worst class: %.4g%%", 100*least, 100*res.Rule.Agreement)
	}
	if most := policy.MaxRuleStates; most > 0 && res.Rule.Good {
		gate("largest rule", res.Rule.States <= most, "allowed: %d states; the rule has %d", most, res.Rule.States)
	} else if most > 0 {
		gate("largest rule", false, "allowed: %d states; no small automaton fits the model", most)
	}
	if r.committed != nil {
		res.RuleChanges = r.changes(r.committed, r.rule)
	}
	switch {
	case policy.Rule == "":
	case !res.Rule.Good:
		gate("committed rule", false, "no small automaton fits the model, so there is no rule for %s", policy.Rule)
	case policy.UpdateRule:
		gate("committed rule", true, "%s now holds this rule", policy.Rule)
		return writeAutomaton(policy.Rule, r.rule)
	case len(res.RuleChanges) > 0:
		gate("committed rule", false, "the rule differs from %s; if that is meant, approve it with --update-rule", policy.Rule)
	default:
		gate("committed rule", true, "the rule equals %s", policy.Rule)
	}
	return nil
}

func writeAutomaton(path string, d *dfa.DFA) error {
	f, err := format.ForPath(path)
	if err != nil {
		return err
	}
	data, err := format.Marshal(d, f)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return corpus.WriteFile(path, data)
}

// changes returns the shortest word for each of the first few pairs of states at
// which two rules differ.
func (r *run) changes(old, current *dfa.DFA) []result.Change {
	type place struct{ old, current, within dfa.State }
	within := r.Domain.Within
	if within == nil {
		within = dfa.Constant(r.Alphabet, dfa.Accept)
	}
	var differing []place
	pairs, err := dfa.Build(r.Alphabet, place{}, func(p place, s dfa.Symbol) place {
		return place{old.Next(p.old, s), current.Next(p.current, s), within.Next(p.within, s)}
	}, func(p place) dfa.Class {
		if within.Class(p.within) != dfa.Accept || old.Class(p.old) == current.Class(p.current) {
			return 0
		}
		differing = append(differing, p)
		return dfa.Class(len(differing))
	}, 1<<16)
	var words []dfa.Word
	if w, differ := r.Domain.Difference(old, current); differ {
		words = append(words, w)
	}
	for i := 1; err == nil && i <= min(len(differing), 2*maxChanges); i++ {
		if w, ok := r.Domain.First(pairs, func(q dfa.State) bool { return int(pairs.Class(q)) == i }); ok {
			words = append(words, w)
		}
	}
	slices.SortFunc(words, dfa.Compare)
	words = slices.CompactFunc(words, slices.Equal)
	var changes []result.Change
	for _, w := range words[:min(maxChanges, len(words))] {
		changes = append(changes, result.Change{Word: r.Alphabet.Spell(w), Folded: family.Fold(r.Alphabet, w), Old: old.Run(w), New: current.Run(w)})
	}
	return changes
}

// listAccepted gives each accepted finding the shortest stored word that still shows it.
func (r *run) listAccepted(ctx context.Context) error {
	for _, a := range r.Accepted {
		example, err := r.exampleOf(ctx, a)
		if err != nil {
			return err
		}
		r.result.Accepted = append(r.result.Accepted, result.Accepted{Pattern: a.Pattern, MinLength: a.MinLength, MaxLength: a.MaxLength, Reason: a.Reason, Example: example})
	}
	return nil
}

func (r *run) exampleOf(ctx context.Context, a subject.Accepted) (*result.Finding, error) {
	for _, c := range r.checks {
		task := r.anyLength(c)
		task.Ignore, task.Excuse = nil, nil
		words := slices.DeleteFunc(slices.Clone(r.memory.words), func(w dfa.Word) bool { return !a.Covers(c.Name, w) })
		faults, err := task.Faults(ctx, r.runner, words[:min(len(words), maxSeeds)])
		if err != nil {
			return nil, err
		} else if len(faults) == 0 {
			continue
		}
		f := &fault{word: slices.MinFunc(faults, dfa.Compare), Finding: result.Finding{Check: c.Name, FoundBy: "corpus", Variants: len(faults)}}
		_, err = r.confirm(ctx, &check{Check: c.Check, task: task, relation: c.relation}, f)
		return &f.Finding, err
	}
	return nil, nil
}
