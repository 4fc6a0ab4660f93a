package harness

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/rnncheck/rnncheck/corpus"
	"github.com/rnncheck/rnncheck/dfa"
	"github.com/rnncheck/rnncheck/harness/config"
	"github.com/rnncheck/rnncheck/harness/internal/family"
	"github.com/rnncheck/rnncheck/harness/internal/shell"
	"github.com/rnncheck/rnncheck/harness/internal/subject"
	"github.com/rnncheck/rnncheck/harness/result"
	"github.com/rnncheck/rnncheck/lstar"
	"github.com/rnncheck/rnncheck/properties"
)

const (
	// maxListed is how many families of one check are reported and stored.
	maxListed = 10
	// maxCounted bounds the words of one check that are told apart as variants.
	maxCounted = 1 << 16
	maxSeeds   = 512
)

// check is a demand on the model, with what the run has learned of it.
type check struct {
	*subject.Check
	task *lstar.Task
	// shorter is the task cut to the lengths below the shortest finding.
	shorter  *lstar.Task
	relation *properties.Relation
	sorter   *family.Sorter
	// families is ordered as a report is: solid faults first, then short ones.
	families []*fault
	// known is the families that the corpus held when fuzzing began.
	known []*fault
	seen  map[string]bool
	proof *result.Proof
	// clean is how far the words of a list are right, once all have been run.
	clean config.Length
	// units counts each search's finished units, so that a later stage goes on from there.
	units                 map[lane]int
	enumerated, rechecked bool
}

// fault is the best word of a family.
type fault struct {
	result.Finding
	word dfa.Word
	key  family.Key
}

func (r *run) newCheck(c *subject.Check) *check {
	task := &lstar.Task{Model: r.Model, Guide: c.DFA, Want: c.Want, Domain: r.Search}
	if task.Guide == nil {
		task.Guide = cmp.Or(r.rule, r.committed, dfa.Constant(r.Alphabet, dfa.Reject))
	}
	task.Seeds = slices.Concat(r.memory.words[:min(maxSeeds, len(r.memory.words))], r.data[:min(maxSeeds, len(r.data))])
	task.Ignore, task.Excuse = r.ignorer(c), r.excuser(c)
	out := &check{Check: c, task: task, sorter: family.NewSorter(task), seen: map[string]bool{}, units: map[lane]int{}}
	if c.List == nil {
		out.proof = &result.Proof{}
	}
	return out
}

// ignorer returns the test for words that an accepted finding or a person's label covers.
func (r *run) ignorer(c *subject.Check) func(dfa.Word) bool {
	labels := r.memory.labels
	if c.Kind == result.KindLabels {
		labels = nil
	}
	if len(labels) == 0 && len(r.Accepted) == 0 {
		return nil
	}
	return func(w dfa.Word) bool {
		_, labelled := labels[w.Key()]
		return labelled || slices.ContainsFunc(r.Accepted, func(a subject.Accepted) bool { return a.Covers(c.Name, w) })
	}
}

// excuser returns the test for words that the baseline gets wrong.
func (r *run) excuser(c *subject.Check) func(dfa.Word) bool {
	if r.Baseline == nil {
		return nil
	}
	return func(w dfa.Word) bool {
		// A baseline that fails to answer excuses nothing.
		wanted, err := c.Wanted().Classify(context.Background(), []dfa.Word{w})
		if err != nil {
			return false
		}
		old, err := r.Baseline.Classify(context.Background(), []dfa.Word{w})
		return err == nil && !wanted[0].Allows(old[0])
	}
}

func (c *check) listed() []*fault { return c.families[:min(maxListed, len(c.families))] }

func (c *check) refuted() bool {
	return slices.ContainsFunc(c.listed(), func(f *fault) bool { return !f.Unconfirmed })
}

// shortest is the length of the shortest solid fault, or one past the domain.
func (c *check) shortest() int {
	if len(c.families) == 0 || c.families[0].Borderline {
		return dfa.Unbounded
	}
	return len(c.families[0].word)
}

// anyLength returns a copy of c's task that covers the lengths past the searches' too.
func (r *run) anyLength(c *check) *lstar.Task {
	task := *c.task
	task.Domain = r.Domain
	return &task
}

// try reports the faults among some words, at any length that the domain has.
func (r *run) try(ctx context.Context, c *check, words []dfa.Word, foundBy string) error {
	task := r.anyLength(c)
	for part := range slices.Chunk(words, 4096) {
		faults, err := task.Faults(ctx, r.runner, part)
		if err != nil {
			return err
		}
		slices.SortStableFunc(faults, dfa.Compare)
		if c != r.exceptions {
			r.excused.Join(r.runner.Excused())
		}
		steps := r.runner.Steps()
		r.runner.Reset()
		r.tally(foundBy, steps, len(faults))
		if err := r.report(ctx, c, faults, foundBy, time.Now()); err != nil {
			return err
		}
	}
	return nil
}

// report files faults by family, and stores each that is the best of its own.
// It finishes even if ctx ends, so that nothing found is lost.
func (r *run) report(ctx context.Context, c *check, faults []dfa.Word, foundBy string, at time.Time) error {
	if len(faults) == 0 {
		return nil
	}
	ctx = context.WithoutCancel(ctx)
	answers, err := r.runner.Answers(ctx, faults)
	if err != nil {
		return err
	}
	for i, w := range faults {
		if c.seen[w.Key()] {
			continue
		} else if len(c.seen) < maxCounted && len(w) <= 256 {
			c.seen[w.Key()] = true
		}
		cause, err := c.sorter.Cause(ctx, r.runner, w, answers[i].Class)
		if err != nil {
			return err
		}
		f := &fault{word: w, key: cause.Key, Finding: result.Finding{Check: c.Name, FoundBy: foundBy, Seconds: at.Sub(r.meter.start).Seconds(), Variants: 1, Family: cause.Key.String(),
			Pattern: cause.Pattern, Cause: cause.Text}}
		if cause.Trigger != nil {
			f.Trigger = r.Alphabet.Spell(cause.Trigger)
		}
		if err := r.file(ctx, c, f); err != nil {
			return err
		}
	}
	r.spend(0)
	return nil
}

func rank(f *fault) int {
	switch {
	case f.Unconfirmed:
		return 2
	case f.Borderline:
		return 1
	}
	return 0
}

func (r *run) file(ctx context.Context, c *check, f *fault) error {
	at := slices.IndexFunc(c.families, func(old *fault) bool { return old.key == f.key })
	if at >= 0 {
		old := c.families[at]
		if old.Variants++; len(f.word) >= len(old.word) && !old.Borderline {
			return nil
		}
		f.Variants, f.Seconds = old.Variants, old.Seconds
	}
	if wrong, err := r.confirm(ctx, c, f); err != nil || !wrong {
		return err
	}
	order := func(a, b *fault) int { return cmp.Or(rank(a)-rank(b), len(a.word)-len(b.word)) }
	if at < 0 {
		c.families = append(c.families, f)
	} else if order(f, c.families[at]) < 0 {
		c.families[at] = f
	}
	slices.SortStableFunc(c.families, order)
	// A trigger is the finding that a reviewer most needs, however long it is.
	if i := slices.Index(c.families, f); i >= maxListed && f.Trigger != nil {
		c.families = slices.Insert(slices.Delete(c.families, i, i+1), maxListed-1, f)
	}
	if c == r.exceptions || !slices.Contains(c.listed(), f) {
		return nil
	}
	entry := corpus.Entry{Kind: corpus.Finding, Expected: f.Wanted(), FoundBy: f.FoundBy, Authority: corpus.Spec}
	switch c.Kind {
	case result.KindLabels:
		return nil
	case result.KindRule:
		entry.Authority = corpus.Rule
	case result.KindProperty:
		entry.Authority, entry.Property = corpus.Property, c.Name
	}
	// Which of two words is the wrong one, an invariant cannot say; nor a diff, of two models.
	if c.relation != nil || r.result.Run.Job == "diff" {
		entry.Authority, entry.Property = corpus.Rule, ""
	}
	return r.remember(f.word, entry)
}

// confirm runs a fault again, alone and in float64. It trusts no search: a word
// that is no fault is dropped.
func (r *run) confirm(ctx context.Context, c *check, f *fault) (wrong bool, err error) {
	answer, borderline, err := r.Model.Confirm(ctx, f.word)
	if err != nil {
		return false, err
	}
	wanted, err := c.Wanted().Classify(ctx, []dfa.Word{f.word})
	if err != nil || wanted[0].Allows(answer.Class) || !r.anyLength(c).Counts(f.word) {
		return false, err
	}
	r.describe(&f.Finding, f.word, answer, wanted[0])
	if f.Borderline = borderline; borderline {
		exact, ok := r.Model.Reference(f.word)
		f.Unconfirmed = ok && wanted[0].Allows(exact.Class)
	}
	if c.relation != nil {
		other, _, err := c.relation.Other(ctx, f.word)
		f.Other = new(r.Alphabet.Spell(other))
		return true, err
	}
	return true, nil
}

func (r *run) describe(f *result.Finding, w dfa.Word, answer lstar.Answer, wanted dfa.Class) {
	f.Word, f.Folded, f.Model, f.Margin = r.Alphabet.Spell(w), family.Fold(r.Alphabet, w), answer.Class, finite(answer.Margin)
	switch forbidden, oneSided := wanted.Excluded(); {
	case !oneSided:
		f.Expected = &wanted
	case r.Model.Classes() == 2:
		f.Expected = new(1 - forbidden)
	default:
		f.Forbidden = &forbidden
	}
	if r.opts.Model.Path == "" || r.opts.Loaded != nil || r.opts.BlackBox != nil {
		return
	}
	text := r.Source.Alphabet().Format(r.whole(w))
	if _, err := r.Source.Alphabet().Parse(f.Folded); len(text) > 80 && err != nil && r.Alphabet == r.Source.Alphabet() {
		text = f.Folded
	}
	args := append([]string{"rnncheck", "eval", r.opts.Model.Path}, shell.ModelFlags(r.opts.Model)...)
	if strings.HasPrefix(text, "-") {
		args = append(args, "--")
	}
	f.Command = shell.Join(append(args, text)...)
}

// whole returns w over the model's whole alphabet.
func (r *run) whole(w dfa.Word) dfa.Word {
	w, _ = r.Source.Alphabet().Word(r.Alphabet.Spell(w)...)
	return w
}

// finite keeps a number within what JSON can hold.
func finite(x float64) float64 {
	if math.IsNaN(x) {
		return 0
	}
	return min(max(x, -math.MaxFloat32), math.MaxFloat32)
}

// findings returns a check's listed faults. Borderline ones are left out once
// there is a solid one, since they may not reproduce.
func (r *run) findings(c *check) []result.Finding {
	var out []result.Finding
	for _, f := range c.listed() {
		if f.Borderline && c.shortest() < dfa.Unbounded {
			continue
		}
		if at, edits := family.Nearest(f.word, r.data); at >= 0 {
			f.Nearest = &result.Nearest{Word: r.Alphabet.Spell(r.data[at]), Edits: edits}
		}
		out = append(out, f.Finding)
	}
	return out
}
