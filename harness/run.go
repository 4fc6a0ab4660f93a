package harness

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/rnncheck/rnncheck/dfa"
	"github.com/rnncheck/rnncheck/fuzz"
	"github.com/rnncheck/rnncheck/harness/config"
	"github.com/rnncheck/rnncheck/harness/internal/extract"
	"github.com/rnncheck/rnncheck/harness/internal/subject"
	"github.com/rnncheck/rnncheck/harness/result"
	"github.com/rnncheck/rnncheck/lstar"
	"github.com/rnncheck/rnncheck/properties"
	"github.com/rnncheck/rnncheck/properties/prove/certificate"
)

// run is one job's state. Only the goroutine that started it touches it.
type run struct {
	*subject.Subject
	opts        Options
	result      *result.Result
	meter       *meter
	runner      *lstar.Runner
	threads     int
	shares      []lstar.Share
	progress    Progress
	memory      *memory
	certificate *certificate.File

	checks []*check
	// exceptions holds the model to its rule when that decides no verdict.
	exceptions *check
	// rule is the extracted automaton, and committed the policy's.
	rule, committed *dfa.DFA
	ordinary        []dfa.Word
	data            []dfa.Word
	// excused is the failing words that the baseline shares.
	excused lstar.Excused
	// trial is set when rapid or the fuzzer supplies the words.
	trial bool
	// lessons are the counterexamples of this run's extraction.
	lessons []extract.Lesson
	// rounds numbers the schedules, so that each has its own seed.
	rounds uint64
}

func open(ctx context.Context, job string, opts Options) (*run, error) {
	if !slices.Contains([]Method{"", LStar, Tree, KMeans, Intervals}, opts.Method) {
		return nil, fmt.Errorf("--method: %q is not a method; use lstar, tree, kmeans or intervals", opts.Method)
	}
	meter := newMeter(opts.Budget)
	s, err := subject.Open(ctx, opts.Config, subject.Given{Loaded: opts.Loaded, BlackBox: opts.BlackBox, SpecIsOld: job == "diff"}, opts.SpecFunc)
	if err != nil {
		return nil, err
	}
	r := &run{Subject: s, opts: opts, meter: meter, runner: s.Model.NewRunner(), threads: cmp.Or(opts.Budget.Threads, runtime.GOMAXPROCS(0)), shares: opts.Searches}
	if !opts.OnlySearches {
		r.shares = slices.Concat(fuzz.Shares(), opts.Searches)
	}
	r.result = &result.Result{Version: result.Version, Findings: []result.Finding{}, Model: s.Source.Info, Baseline: opts.Policy.Baseline,
		Domain: result.Domain{MinLength: s.Domain.Min, MaxLength: config.Length(s.Domain.Max), SearchLength: s.Search.Max, Regex: opts.Domain.Regex},
		Run:    result.Run{Job: job, Release: Release(), Seed: opts.Budget.Seed, Threads: r.threads, Command: opts.Command, RequireProof: opts.Policy.RequireProof}}
	r.result.Model.Alphabet = s.Alphabet.Names()
	if shard := opts.Budget.Shard; shard.Count > 1 {
		r.result.Run.Shard, r.result.Run.Shards = shard.Index, shard.Count
	}
	for _, e := range s.Data {
		r.data = append(r.data, e.Word)
	}
	r.addEdits()
	if err := r.prepare(); err != nil {
		s.Close()
		return nil, err
	}
	return r, nil
}

// prepare reads the corpus and the committed rule, and sets up the checks.
func (r *run) prepare() (err error) {
	if r.memory, err = r.openMemory(); err != nil {
		return err
	}
	if err := r.readCommitted(); err != nil {
		return err
	}
	if err := r.readCertificate(); err != nil {
		return err
	}
	r.result.Run.Settings = r.digest()
	if r.result.Run.Job == "extract" {
		return nil
	}
	for _, c := range r.Checks {
		r.checks = append(r.checks, r.newCheck(c))
	}
	if r.heldToRule() && r.committed != nil && !r.opts.Policy.UpdateRule {
		r.checks = append(r.checks, r.newCheck(subject.ExactCheck("rule", result.KindRule, r.opts.Policy.Rule, r.committed)))
	}
	if labelled := r.memory.labelled; len(labelled) > 0 {
		r.checks = append(r.checks, r.newCheck(subject.ListCheck("labels", result.KindLabels, "words that a person labelled in the corpus", labelled, r.memory.labels)))
	}
	return nil
}

// heldToRule reports whether the model has only its own rule to meet.
func (r *run) heldToRule() bool { return len(r.Checks) == 0 && len(r.Invariants) == 0 }

// leads reports whether this run does the work that shards do not split.
func (r *run) leads() bool { return r.result.Run.Shard <= 1 }

func (r *run) addEdits() {
	var mu sync.Mutex
	for _, e := range r.opts.Edits {
		r.Invariants = append(r.Invariants, properties.Edit(cmp.Or(e.Name, fmt.Sprint("edit ", len(r.Invariants)+1)), func(w dfa.Word) dfa.Word {
			mu.Lock()
			defer mu.Unlock()
			if edited, err := r.Alphabet.Word(e.Apply(r.Alphabet.Spell(w))...); err == nil {
				return edited
			}
			return w
		}))
	}
}

// digest covers what shards must have in common.
func (r *run) digest() string {
	hash, b := sha256.New(), r.Model.Binding()
	fmt.Fprintf(hash, "%s %q %v %v %v %v %d %v\n", r.result.Model.SHA256, r.Alphabet.Names(), b.IDs, b.Feed, r.Model.Decision(),
		r.result.Domain, r.opts.Budget.Seed, r.opts.Accepted)
	fmt.Fprintln(hash, r.opts.Model.Weights, r.opts.SpecWeights, r.opts.Policy.OldWeights, r.opts.Policy.Baseline != "", r.opts.Policy.RequireProof)
	for _, c := range r.Checks {
		fmt.Fprintln(hash, c.Name, cmp.Or(c.SHA256, c.Source))
	}
	for _, i := range r.Invariants {
		fmt.Fprintln(hash, i.Name)
	}
	return hex.EncodeToString(hash.Sum(nil))
}

func (r *run) notef(format string, args ...any) {
	if notice := fmt.Sprintf(format, args...); !slices.Contains(r.Notices, notice) {
		r.Notices = append(r.Notices, notice)
	}
}

// spend counts steps, with those of the run's own runner.
func (r *run) spend(steps int64) {
	r.meter.used += steps + r.runner.Steps()
	r.runner.Reset()
	r.tell()
}

func (r *run) tell() {
	if r.opts.Progress == nil {
		return
	}
	r.progress.Elapsed, r.progress.Steps, r.progress.Findings = time.Since(r.meter.start), r.meter.used, 0
	for _, c := range r.checks {
		r.progress.Findings += len(c.listed())
	}
	r.opts.Progress(r.progress)
}

// tally adds to what a search has spent and found.
func (r *run) tally(name string, steps int64, faults int) *result.Search {
	r.spend(steps)
	at := slices.IndexFunc(r.result.Searches, func(s result.Search) bool { return s.Name == name })
	if at < 0 {
		at, r.result.Searches = len(r.result.Searches), append(r.result.Searches, result.Search{Name: name})
	}
	s := &r.result.Searches[at]
	s.Steps, s.Faults = s.Steps+steps, s.Faults+faults
	return s
}

func (r *run) refuted() bool { return slices.ContainsFunc(r.checks, (*check).refuted) }

// conclude turns the run's state into its result.
func (r *run) conclude(ctx context.Context) (*result.Result, error) {
	res := r.result
	switch {
	case ctx.Err() != nil:
		res.CutShort = context.Cause(ctx).Error()
	case r.meter.timedOut:
		res.CutShort = "the time limit came before the step budget was spent"
	case len(r.checks) == 0 && (r.rule == nil || res.Rule.Unfinished && res.Run.Job != "extract"):
		res.CutShort = noRuleInTime
		r.notef("give a larger budget, fewer --symbols, or a spec or property to check")
	}
	ctx = context.WithoutCancel(ctx)
	for _, c := range r.checks {
		res.Findings = append(res.Findings, r.findings(c)...)
		res.Checks = append(res.Checks, result.Check{Name: c.Name, Kind: c.Kind, Source: c.Source, SHA256: c.SHA256, Families: len(c.families), Words: len(c.List), CleanLength: c.clean, Proof: c.proof})
	}
	if r.Baseline != nil && res.Run.Job != "extract" {
		res.Excused = new(len(r.excused))
	}
	r.listUnreached()
	r.noteUnused()
	if r.exceptions != nil {
		res.Exceptions = r.findings(r.exceptions)
	}
	for _, step := range []func(context.Context) error{r.describeData, r.listAccepted, r.applyPolicy, r.measureDetail} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	if res.Run.Job != "extract" {
		res.Conclude()
	}
	r.spend(0)
	res.Corpus, res.Notices = r.memory.summary, r.Notices
	res.Steps, res.Seconds = r.meter.used, time.Since(r.meter.start).Seconds()
	return res, nil
}

// noteUnused tells of settings that had no effect.
func (r *run) noteUnused() {
	var names []string
	for _, c := range r.checks {
		names = append(names, c.Name)
		if path := r.opts.Policy.Certificate; path != "" && c.proof != nil && c.proof.Length > 0 && c.proof.Certificate == "" && !c.refuted() && r.leads() {
			r.notef("%s has no proof of %s: only an invariant, which covers every length, has a certificate", path, c.Name)
		}
	}
	for _, a := range r.Accepted {
		if a.Check != "" && len(names) > 0 && !slices.Contains(names, a.Check) {
			r.notef("the accepted finding %q is for the check %q, so it accepts nothing; this run's checks are %q", a.Reason, a.Check, names)
		}
	}
}

// listUnreached keeps an invariant that the run never came to from passing as proved.
func (r *run) listUnreached() {
	res := r.result
	for _, i := range r.Invariants {
		if res.Run.Job == "extract" || slices.ContainsFunc(res.Checks, func(c result.Check) bool { return c.Name == i.Name }) {
			continue
		}
		res.Checks = append(res.Checks, result.Check{Name: i.Name, Kind: result.KindProperty, Source: "invariant " + i.Name})
		if !r.refuted() && !slices.ContainsFunc(res.Gates, func(g result.Gate) bool { return g.Name == i.Name }) {
			res.CutShort = cmp.Or(res.CutShort, "the budget ended before the invariants were checked")
		}
	}
}

func (r *run) describeData(ctx context.Context) error {
	if r.opts.Data == "" {
		return nil
	}
	data := &result.Data{Path: r.opts.Data, Words: len(r.Data)}
	var words []dfa.Word
	var labels []dfa.Class
	for _, e := range r.Data {
		if e.Class != dfa.Any {
			words, labels = append(words, e.Word), append(labels, e.Class)
		}
	}
	classes, err := r.Model.Classify(ctx, words)
	if err != nil {
		return err
	}
	counts := map[result.Cell]int{}
	for i, c := range classes {
		counts[result.Cell{Label: labels[i], Model: c}]++
	}
	for cell, count := range counts {
		cell.Words = count
		data.Confusion = append(data.Confusion, cell)
	}
	slices.SortFunc(data.Confusion, func(a, b result.Cell) int {
		return cmp.Or(cmp.Compare(a.Label, b.Label), cmp.Compare(a.Model, b.Model))
	})
	data.Labelled, r.result.Data = len(words), data
	return nil
}
