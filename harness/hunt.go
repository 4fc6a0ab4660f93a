package harness

import (
	"cmp"
	"context"
	"slices"

	"github.com/rnncheck/rnncheck/dfa"
	"github.com/rnncheck/rnncheck/fuzz"
	"github.com/rnncheck/rnncheck/harness/internal/subject"
	"github.com/rnncheck/rnncheck/harness/result"
	"github.com/rnncheck/rnncheck/lstar"
	"github.com/rnncheck/rnncheck/properties"
)

// leastCharge is what a unit costs even if it runs no word, so that every budget ends.
const leastCharge = 256

// replay tries the corpus, the words of any check that is a list, and the user's own.
func (r *run) replay(ctx context.Context, _ *allowance) error {
	for _, c := range r.checks {
		if err := r.replayOn(ctx, c); err != nil {
			return err
		}
	}
	_, rest, cancel := r.meter.allot(ctx, 1)
	defer cancel()
	if rest.spent() && slices.ContainsFunc(r.checks, r.searchable) {
		r.result.CutShort = "the budget ended before any search began"
	}
	return nil
}

func (r *run) replayOn(ctx context.Context, c *check) error {
	if c.List != nil {
		return r.runList(ctx, c)
	}
	if r.opts.Budget.NoSearch {
		return nil
	}
	if err := r.try(ctx, c, r.memory.words, "corpus"); err != nil || !r.leads() {
		return err
	}
	return r.try(ctx, c, r.data, "data")
}

// lane is one search on one task.
type lane struct {
	task   *lstar.Task
	search string
}

// resumed is an oracle that goes on from where an earlier schedule left it.
type resumed struct {
	lstar.Oracle
	done map[lane]int
}

func (o resumed) Plan(task *lstar.Task) lstar.Search {
	done := o.done[lane{task, o.Name()}]
	if done < 0 {
		return nil
	}
	search := o.Oracle.Plan(task)
	if search == nil {
		return nil
	}
	return func(ctx context.Context, u lstar.Unit) (lstar.Outcome, error) {
		u.Index += done
		u.Steps = task.Model.UnitSteps(u.Index)
		return search(ctx, u)
	}
}

func (r *run) searchable(c *check) bool {
	return c.List == nil && c.relation == nil && int(c.proof.Length) < r.Search.Max
}

// hunt searches for faults of every check that is not yet proved.
func (r *run) hunt(ctx context.Context, a *allowance) error {
	return r.search(ctx, a, r.shares, 1, r.searchable)
}

// huntUnrefuted leaves a check alone once a fault settles it.
func (r *run) huntUnrefuted(ctx context.Context, a *allowance) error {
	return r.search(ctx, a, r.shares, 1, func(c *check) bool {
		return r.searchable(c) && !c.refuted() && (c.proof.Length < r.opts.Policy.RequireProof || c.proof.Method == byEnumeration)
	})
}

// search runs schedules until the allowance is spent. Each shorter finding starts
// a new one, with a task for the lengths below it. A step is charged cost times.
func (r *run) search(ctx context.Context, a *allowance, shares []lstar.Share, cost int64, open func(*check) bool) error {
	for again := !r.opts.Budget.NoSearch; again && !a.spent(); {
		schedule, owners := r.schedule(shares, open)
		schedule.Left = func() int64 { return r.meter.left() / cost }
		again = false
		for unit, err := range schedule.Results(ctx) {
			if err != nil && len(unit.Words) == 0 {
				return err
			}
			c := owners[unit.Task]
			before := c.shortest()
			if err := cmp.Or(r.account(ctx, c, schedule.Tasks[unit.Task], unit, cost), err); err != nil {
				return err
			}
			if r.opts.Budget.FailFast && r.refuted() {
				return nil
			}
			if again = c.shortest() < before; again || a.spent() {
				break
			}
		}
	}
	return nil
}

func (r *run) schedule(shares []lstar.Share, open func(*check) bool) (lstar.Schedule, []*check) {
	r.rounds++
	shard := r.opts.Budget.Shard
	s := lstar.Schedule{Seed: r.opts.Budget.Seed + r.rounds<<32, Threads: r.threads, After: fuzz.Shrunk, Shard: shard.Index - 1, Shards: shard.Count}
	var owners []*check
	done := map[lane]int{}
	for _, c := range r.checks {
		if !open(c) {
			continue
		}
		for _, task := range c.tasks() {
			s.Tasks, owners = append(s.Tasks, task), append(owners, c)
		}
		for l, units := range c.units {
			done[l] = units * max(1, shard.Count)
		}
	}
	for _, share := range shares {
		s.Shares = append(s.Shares, lstar.Share{Oracle: resumed{share.Oracle, done}, Weight: share.Weight})
	}
	return s, owners
}

func (c *check) tasks() []*lstar.Task {
	below := min(c.shortest()-1, c.task.Domain.Max)
	if c.shortest() == dfa.Unbounded || below < c.task.Domain.Min || c.proof != nil && int(c.proof.Length) >= below {
		return []*lstar.Task{c.task}
	}
	if c.shorter == nil || c.shorter.Domain.Max != below {
		task := *c.task
		task.Domain.Max, task.Seeds = below, nil
		for _, f := range c.listed() {
			task.Seeds = append(task.Seeds, f.word)
		}
		c.shorter = &task
	}
	return []*lstar.Task{c.shorter, c.task}
}

func (r *run) account(ctx context.Context, c *check, task *lstar.Task, unit lstar.Result, cost int64) error {
	l := lane{task, unit.Oracle}
	if c.units[l] >= 0 {
		c.units[l]++
	}
	if unit.Exhausted {
		c.units[l] = -1
	}
	r.excused.Join(unit.Excused)
	search := r.tally(unit.Oracle, max(leastCharge, cost*unit.Steps), len(unit.Words))
	// Evidence is of finding nothing in every unit, for one check.
	if search.Evidence = cmp.Or(unit.Evidence, search.Evidence); search.Faults > 0 || r.result.Run.Shards > 1 || len(r.checks) > 1 || task != c.task {
		search.Evidence = ""
	}
	return r.report(ctx, c, unit.Words, unit.Oracle, unit.Found)
}

// checkInvariants tests the properties that relate two words. Judging a word
// runs its variants too, so only searches that judge few words are used.
func (r *run) checkInvariants(ctx context.Context, a *allowance) error {
	const wordsPerJudgement = 5
	guide := r.guide()
	for _, invariant := range r.Invariants {
		if invariant.NeedsRule && guide == nil {
			r.result.Gates = append(r.result.Gates, result.Gate{Name: invariant.Name, Detail: "this invariant needs a rule or a spec with a DFA, and the model has neither"})
			continue
		}
		c := r.newInvariant(invariant, guide)
		r.checks = append(r.checks, c)
		if err := r.replayOn(ctx, c); err != nil {
			return err
		}
		// A word that breaks the rule is the likeliest to differ from its variants.
		if err := r.try(ctx, c, r.knownFaults(), "exceptions"); err != nil {
			return err
		}
	}
	shares := []lstar.Share{{Oracle: lstar.Exhaustive(), Weight: 1}, {Oracle: properties.Rapid(), Weight: 3}, {Oracle: lstar.RandomWords(), Weight: 1}}
	return r.search(ctx, a, shares, wordsPerJudgement, func(c *check) bool { return c.relation != nil })
}

func (r *run) newInvariant(invariant properties.Invariant, guide *dfa.DFA) *check {
	relation := invariant.Bind(r.Model, guide, r.Domain)
	c := r.newCheck(&subject.Check{Name: invariant.Name, Kind: result.KindProperty, Source: "invariant " + invariant.Name, DFA: guide, Want: relation})
	c.relation, c.proof = relation, nil
	return c
}

// guide is the automaton that the model is meant to follow, if one is known.
func (r *run) guide() *dfa.DFA {
	if spec := r.Spec(); spec != nil && spec.Exact() {
		return spec.DFA
	}
	if r.rule != nil && r.result.Rule.Good {
		return cmp.Or(r.committed, r.rule)
	}
	return r.committed
}

func (r *run) knownFaults() []dfa.Word {
	var words []dfa.Word
	for _, c := range append(slices.Clone(r.checks), r.exceptions) {
		if c == nil {
			continue
		}
		for _, f := range c.listed() {
			words = append(words, f.word)
		}
	}
	return words
}
