package extract

import (
	"context"
	"slices"

	"github.com/rnncheck/rnncheck/dfa"
	"github.com/rnncheck/rnncheck/fuzz"
	"github.com/rnncheck/rnncheck/lstar"
	"github.com/rnncheck/rnncheck/lstar/abstraction"
	"github.com/rnncheck/rnncheck/properties"
)

// learn is the loop: offer a hypothesis, look for a counterexample, refine.
func (e *extraction) learn(ctx context.Context) error {
	learner, err := e.newLearner(ctx)
	if err != nil {
		return err
	}
	oracle := &oracle{extraction: e, stored: newSample(e.Model.Classes()), walker: abstraction.New(abstraction.FirstSplit, e.ordinary.shortestOfEach())}
	if err := e.label(ctx, oracle.stored, e.Corpus); err != nil {
		return err
	}
	for {
		hypothesis := learner.Hypothesis()
		misses, err := e.consider(ctx, hypothesis)
		if err != nil || hypothesis.States() >= e.MaxStates {
			return err
		}
		lesson, found, err := oracle.counterexample(ctx, hypothesis, misses)
		if err != nil || !found {
			return err
		}
		if err := e.Learn(lesson); err != nil {
			return err
		}
		if err := learner.Refine(ctx, lesson.Word); err != nil {
			// What was complete when the budget ended is still the most faithful.
			if h := learner.Hypothesis(); h.States() > hypothesis.States() {
				e.record(e.score(e.tidy(h), e.ordinary), false)
			}
			return err
		}
	}
}

func (e *extraction) newLearner(ctx context.Context) (lstar.Learner, error) {
	inner := lstar.NewLStar
	if e.Method == Tree {
		inner = lstar.NewTree
	}
	if alphabet := e.Model.Alphabet(); alphabet.Size() > groupAbove {
		return lstar.NewGrouped(ctx, alphabet, e, inner)
	}
	return inner(ctx, e.Model.Alphabet(), e)
}

// oracle chains the equivalence oracles, cheapest and shortest first.
type oracle struct {
	*extraction
	stored *sample
	walker *abstraction.Checker
}

// counterexample is given the ordinary words that the hypothesis misses.
func (o *oracle) counterexample(ctx context.Context, h *dfa.DFA, misses []dfa.Word) (Lesson, bool, error) {
	task := &lstar.Task{Model: o.Model, Guide: h, Domain: o.Domain, Seeds: o.seeds()}
	stored := o.stored.misses(h)
	if len(stored) > 0 && o.settled() {
		return Lesson{stored[0], "corpus"}, true, nil
	}
	// Until there is a rule the shortest word goes first, wherever it is from:
	// one long exception would bury the small automaton under hundreds of states.
	var lessons []Lesson
	if len(stored) > 0 {
		lessons = append(lessons, Lesson{slices.MinFunc(stored, dfa.Compare), "corpus"})
	}
	if o.Hint != nil {
		if w, differ := o.Domain.Difference(o.Hint, h); differ {
			faults, err := task.Faults(ctx, o.runner, []dfa.Word{w})
			if err != nil {
				return Lesson{}, false, err
			} else if len(faults) > 0 {
				lessons = append(lessons, Lesson{w, "hint"})
			}
		}
	}
	if len(misses) > 0 {
		w, err := properties.Shrink(ctx, task, o.runner, slices.MinFunc(misses, dfa.Compare))
		if err != nil {
			return Lesson{}, false, err
		}
		lessons = append(lessons, Lesson{w, "ordinary words"})
	}
	if len(lessons) > 0 {
		return slices.MinFunc(lessons, func(a, b Lesson) int { return dfa.Compare(a.Word, b.Word) }), true, o.charge(0)
	}
	return o.search(ctx, task)
}

func (o *oracle) search(ctx context.Context, task *lstar.Task) (Lesson, bool, error) {
	if o.Model.Stateful() {
		w, status, err := o.walker.Counterexample(ctx, task, o.runner, o.Model.UnitSteps(6))
		if err == nil && status == abstraction.Found {
			w, err = properties.Shrink(ctx, task, o.runner, w)
		}
		if err != nil || status == abstraction.Found {
			return Lesson{w, abstraction.Name}, err == nil, err
		}
	}
	shares := append([]lstar.Share{{Oracle: lstar.Exhaustive(), Weight: 2}}, o.Shares...)
	schedule := lstar.Schedule{Tasks: []*lstar.Task{task}, Shares: shares, Seed: o.random.Uint64(), Threads: o.Threads, Left: o.left, After: fuzz.Shrunk}
	for r, err := range schedule.Results(ctx) {
		if err != nil {
			return Lesson{}, false, err
		}
		// Even a unit that runs no word costs something, so that every budget ends.
		if err = o.charge(max(r.Steps, 64)); len(r.Words) > 0 {
			return Lesson{r.Words[0], r.Oracle}, true, nil
		}
		if err != nil || r.Exhausted && r.Oracle == shares[0].Oracle.Name() {
			return Lesson{}, false, err
		}
	}
	return Lesson{}, false, nil
}

func (o *oracle) seeds() []dfa.Word {
	const most = 256
	return slices.Concat(o.stored.words[:min(most, len(o.stored.words))], o.Data[:min(most, len(o.Data))], o.ordinary.shortestOfEach())
}
