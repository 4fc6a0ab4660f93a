package harness

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/rnncheck/rnncheck/corpus"
	"github.com/rnncheck/rnncheck/dfa"
	"github.com/rnncheck/rnncheck/fuzz"
	"github.com/rnncheck/rnncheck/harness/internal/report"
	"github.com/rnncheck/rnncheck/harness/internal/subject"
	"github.com/rnncheck/rnncheck/harness/result"
	"github.com/rnncheck/rnncheck/lstar"
	"github.com/rnncheck/rnncheck/properties"
)

const (
	// pastKnownVariable, if set, makes the fuzzer pass over the families in the corpus.
	pastKnownVariable = "RNNCHECK_PAST_KNOWN"

	ruleFile, faithfulFile = "rule.json", "faithful.json"

	maxFuzzSeeds = 256
	// maxStale is how many counterexamples one worker records.
	maxStale = 4
	// trialUnits sizes the extraction that precedes fuzzing.
	trialUnits = 8
)

// Fuzz is a target for go test -fuzz, seeded from the corpus and the automaton.
// An input fails when the model breaks its spec or a property or, with neither,
// its rule; the word is then shrunk and stored in the corpus.
//
// Before the fuzzer starts, L* refines on the corpus. A word on which only that
// most faithful automaton is wrong is stored for the next run, and fails nothing.
func Fuzz(f *testing.F, opts Options) {
	f.Helper()
	ctx, fuzzing, worker := f.Context(), goFlag("test.fuzz") != "", goFlag("test.fuzzworker") == "true"
	// Workers read the automata that their parent learned.
	variable := fmt.Sprintf("RNNCHECK_LEARNED_%x", sha256.Sum256([]byte(f.Name())))[:32]
	learned := ""
	if worker {
		learned = os.Getenv(variable)
	}
	r, err := openTrial(ctx, opts, learned)
	if err != nil {
		f.Fatal(report.Printable(err.Error()))
	}
	f.Cleanup(r.Close)
	z := &fuzzer{run: r, pastKnown: fuzzing && os.Getenv(pastKnownVariable) != "", records: worker}
	if z.target, err = fuzz.NewTarget(r.Model, r.checks[0].task.Guide, r.Search); err != nil {
		f.Fatal(err)
	}
	if fuzzing && !worker {
		dir := f.TempDir()
		if err := z.handOver(dir); err != nil {
			f.Fatal(err)
		}
		f.Setenv(variable, dir)
	}
	if err := z.seed(ctx, f, worker); err != nil {
		f.Fatal(report.Printable(err.Error()))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if message, err := z.judge(ctx, z.target.Decode(data), foundByFuzzer); message != "" || err != nil {
			t.Fatal(message, orNothing(err))
		}
	})
	// A fault that extraction met must not pass because the fuzzer missed it.
	for _, l := range z.lessons {
		if f.Failed() {
			break
		}
		if message, err := z.judge(ctx, l.Word, l.FoundBy); message != "" || err != nil {
			f.Error(message, orNothing(err))
		}
	}
}

// openTrial prepares a run whose words come from outside. It learns the model's
// automata, unless it is given the folder that holds them.
func openTrial(ctx context.Context, opts Options, learned string) (*run, error) {
	opts.Budget.Time, opts.Budget.Steps, opts.Policy.Certificate = 0, 0, ""
	r, err := open(ctx, "audit", opts)
	if err != nil {
		return nil, err
	}
	if err := r.prepareTrial(ctx, learned); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

func (r *run) prepareTrial(ctx context.Context, learned string) (err error) {
	r.meter.time, r.meter.steps = 0, trialUnits*r.Model.UnitSteps(1<<20)
	if learned != "" {
		err = r.takeOver(learned)
	} else {
		r.trial = true
		err = r.perform(ctx, stage{"extracting the rule", 1, func(ctx context.Context, a *allowance) error { return r.extract(ctx, a, 0.5) }})
	}
	if err != nil {
		return err
	}
	for _, invariant := range r.Invariants {
		if guide := r.guide(); guide != nil || !invariant.NeedsRule {
			r.checks = append(r.checks, r.newInvariant(invariant, guide))
		} else {
			return fmt.Errorf("the invariant %s needs a rule or a spec with a DFA, and the model has neither", invariant.Name)
		}
	}
	if len(r.checks) == 0 {
		return errors.New("no small automaton fits the model, so there is nothing to hold it to; give a spec or a property")
	}
	return nil
}

func (r *run) takeOver(dir string) error {
	faithful, err := r.ReadAutomaton(filepath.Join(dir, faithfulFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	r.rule, r.result.Rule = faithful, &result.Rule{Faithful: faithful}
	rule, err := r.ReadAutomaton(filepath.Join(dir, ruleFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if r.rule, r.result.Rule.Good = rule, true; r.heldToRule() && r.committed == nil {
		r.checks = append(r.checks, r.newCheck(subject.ExactCheck("rule", result.KindRule, "the extracted rule", rule)))
	}
	return nil
}

type fuzzer struct {
	*run
	target *fuzz.Target
	// records is set in a worker, which alone stores stale words.
	pastKnown, records bool
	stale              int
}

func (z *fuzzer) handOver(dir string) error {
	if z.rule == nil {
		return nil
	}
	if z.result.Rule.Good {
		if err := writeAutomaton(filepath.Join(dir, ruleFile), z.rule); err != nil {
			return err
		}
	}
	return writeAutomaton(filepath.Join(dir, faithfulFile), z.result.Rule.Faithful)
}

// seed replays the corpus, and gives the fuzzer its words and a word for each
// transition of the automaton.
func (z *fuzzer) seed(ctx context.Context, f *testing.F, worker bool) error {
	f.Helper()
	stored := z.memory.words
	if worker {
		stored = stored[:min(len(stored), maxFuzzSeeds)]
	}
	for _, c := range z.checks {
		if err := z.try(ctx, c, slices.Concat(stored, c.List), "corpus"); err != nil {
			return err
		}
		if c.known = slices.Clone(c.families); c.refuted() && !z.pastKnown && !worker {
			res := *z.result
			res.Checks = []result.Check{{Name: c.Name, Kind: c.Kind}}
			f.Fatalf("the corpus holds a word that the model gets wrong; rnncheck fuzz goes on past known faults\n%s", report.Finding(&res, c.families[0].Finding))
		}
	}
	guide := z.checks[0].task.Guide
	seeds := slices.Concat(stored[:min(len(stored), maxFuzzSeeds)], z.data[:min(len(z.data), maxFuzzSeeds/4)])
	// A seed that fails would stop the fuzzer before it starts, so each is cut short by one.
	for _, l := range z.lessons {
		seeds = append(seeds, l.Word[:max(0, len(l.Word)-1)])
	}
	for q, access := range guide.Access() {
		for _, e := range guide.Edges(dfa.State(q)) {
			if len(seeds) < 2*maxFuzzSeeds {
				seeds = append(seeds, dfa.Concat(access, e.Symbols[:1]))
			}
		}
	}
	for _, w := range seeds {
		f.Add(z.target.Encode(w))
	}
	return nil
}

// judge returns a description of the fault in w or in a prefix of it, if there is one.
func (z *fuzzer) judge(ctx context.Context, w dfa.Word, foundBy string) (string, error) {
	answers, err := z.target.Run(ctx, w)
	if err != nil {
		return "", err
	}
	z.runner.Reset()
	for _, c := range z.checks {
		fault, found, err := z.faultIn(ctx, c.task, w, answers)
		if err != nil {
			return "", err
		}
		if found && z.pastKnown {
			found, err = z.isNew(ctx, c, fault)
		}
		if err != nil || found {
			message, failure := z.fail(ctx, c, fault, foundBy)
			return message, cmp.Or(err, failure)
		}
	}
	return "", z.recordStale(ctx, w, answers)
}

func (z *fuzzer) faultIn(ctx context.Context, task *lstar.Task, w dfa.Word, answers []lstar.Answer) (dfa.Word, bool, error) {
	if task.Want != nil {
		wanted, err := task.Want.Classify(ctx, []dfa.Word{w})
		last := answers[len(answers)-1]
		return w, err == nil && !wanted[0].Allows(last.Class) && solid(last) && task.Counts(w), err
	}
	path, first := task.Guide.Path(w), len(w)+1-len(answers)
	for i, a := range answers {
		if n := first + i; !task.Guide.Class(path[n]).Allows(a.Class) && solid(a) && task.Counts(w[:n]) {
			return w[:n], true, nil
		}
	}
	return nil, false, nil
}

// solid is false for an answer that rounding could change.
func solid(a lstar.Answer) bool { return a.Margin > lstar.RoundingMargin || a.Class == dfa.Undefined }

// isNew reports whether a fault is of a family that the corpus lacks. Once the
// list of families is full, no more can be stored, so none is new.
func (z *fuzzer) isNew(ctx context.Context, c *check, w dfa.Word) (bool, error) {
	w, err := properties.Shrink(ctx, c.task, z.runner, w)
	if err != nil {
		return false, err
	}
	classes, err := z.Model.Classify(ctx, []dfa.Word{w})
	if err != nil {
		return false, err
	}
	cause, err := c.sorter.Cause(ctx, z.runner, w, classes[0])
	return len(c.known) < maxListed && !slices.ContainsFunc(c.known, func(f *fault) bool { return f.key == cause.Key }), err
}

func (z *fuzzer) recordStale(ctx context.Context, w dfa.Word, answers []lstar.Answer) error {
	if !z.records || z.stale >= maxStale || z.rule == nil {
		return nil
	}
	task := &lstar.Task{Model: z.Model, Guide: z.result.Rule.Faithful, Domain: z.Search}
	w, found, err := z.faultIn(ctx, task, w, answers)
	if !found {
		return err
	}
	z.stale++
	if w, err = properties.Shrink(ctx, task, z.runner, w); err != nil {
		return err
	}
	classes, err := z.Model.Classify(ctx, []dfa.Word{w})
	if err != nil {
		return err
	}
	return z.remember(w, corpus.Entry{Kind: corpus.Counterexample, Expected: classes[0], Authority: corpus.Model, FoundBy: foundByFuzzer})
}
