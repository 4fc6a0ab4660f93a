// Package extract learns automata from a model, and chooses its rule among them.
package extract

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/rnncheck/rnncheck/dfa"
	"github.com/rnncheck/rnncheck/harness/result"
	"github.com/rnncheck/rnncheck/lstar"
)

const (
	// Agreement is the share of each class's ordinary words that a rule must match.
	Agreement = 0.99
	// MaxStates ends learning. Past it, an automaton explains nothing.
	MaxStates = 500
	// groupAbove is the alphabet size past which symbols are grouped.
	groupAbove = 40
	// Almost any automaton fits fewer real words than fewestData.
	fewestData = 30
)

// Method is a way to extract.
type Method string

// The methods. The zero value is LStar.
const (
	LStar     Method = "lstar"
	Tree      Method = "tree"
	KMeans    Method = "kmeans"
	Intervals Method = "intervals"
)

// Lesson is a counterexample, and the search that found it.
type Lesson struct {
	Word    dfa.Word
	FoundBy string
}

// Job is one extraction.
type Job struct {
	Model *lstar.Model
	// Domain has a finite Max.
	Domain dfa.Domain
	Method Method
	// Data, if any, are the ordinary words.
	Data []dfa.Word
	// Corpus is tried before any search. Once there is a rule it is tried in order.
	Corpus []dfa.Word
	// Hint, if set, is an automaton whose differences from a hypothesis are tried.
	Hint *dfa.DFA
	// Committed, if set, is the rule so far. It stands against one that is hardly better.
	Committed *dfa.DFA
	Shares    []lstar.Share
	// Agreement and MaxStates default to the constants.
	Agreement  float64
	MaxStates  int
	Seed       uint64
	Threads    int
	CacheBytes int
	// Spent is told of steps as they are spent, and whether there is a rule yet.
	// It returns false to stop.
	Spent func(steps int64, ruled bool) bool
	// Left, if set, is the most steps that may yet be reported to Spent.
	Left func() int64
	// Learn is given each counterexample before the learner is.
	Learn func(Lesson) error
	// Progress is told each hypothesis's size.
	Progress func(states int)
}

// Outcome is the best that an extraction had when it ended.
type Outcome struct {
	// Rule and DFA are nil if it ended before the first hypothesis.
	Rule *result.Rule
	DFA  *dfa.DFA
	// Ordinary are the words that chose the rule.
	Ordinary []dfa.Word
	// Unfinished says that the budget ended before a rule was found or ruled out.
	Unfinished bool
	Notices    []string
}

type extraction struct {
	Job
	random  *rand.Rand
	runner  *lstar.Runner
	cache   *lstar.Cache
	charged int64
	// core is the part of ordinary that a rule must match on its own, whatever
	// weight the words drawn from the rule add: the short ones and the rare.
	ordinary, core *sample
	chooser
}

// Run extracts until the job's budget or ctx ends, neither of which is an error.
func Run(ctx context.Context, job Job) (Outcome, error) {
	if job.Agreement == 0 {
		job.Agreement = Agreement
	}
	job.MaxStates = max(job.MaxStates, MaxStates)
	e := &extraction{Job: job, random: rand.New(rand.NewPCG(job.Seed, 0x72756c65)), runner: job.Model.NewRunner(),
		cache: lstar.NewCache(job.Model, job.CacheBytes), ordinary: newSample(job.Model.Classes())}
	e.cache.Spread(job.Threads)
	e.core = e.ordinary
	var notices []string
	if distinct := countDistinct(e.Data, fewestData); distinct > 0 && distinct < fewestData {
		notices = append(notices, fmt.Sprintf("the data has %d distinct words, and %d are needed to choose a rule; drawn words chose it", distinct, fewestData))
		e.Data = nil
	}
	e.runner.Limit(e.left())
	err := e.drawOrdinary(ctx)
	switch {
	case err != nil:
	case job.Method == KMeans, job.Method == Intervals:
		err = e.quantize(ctx)
	default:
		err = e.learn(ctx)
	}
	if err != nil && !errors.Is(err, lstar.ErrSpent) && !errors.Is(err, dfa.ErrTooLarge) && ctx.Err() == nil {
		return Outcome{}, err
	}
	_ = e.charge(0)
	if e.fair.dfa != nil && !e.ruled() && e.last.States() >= leap*e.fair.dfa.States() {
		e.fair.good = true
		e.best = e.fair
	}
	// A gate depends on this, so it runs whatever the budget.
	e.runner.Limit(math.MaxInt64)
	if err := e.keepCommitted(context.WithoutCancel(ctx)); err != nil {
		return Outcome{}, err
	}
	out := Outcome{Ordinary: e.ordinary.words, Unfinished: err != nil && !e.ruled(), Notices: notices}
	if e.best.dfa != nil {
		out.Rule, out.DFA = e.rule(), e.best.dfa
	}
	if seen := e.ordinary.seen(); len(seen) == 1 && (e.last == nil || e.last.States() == 1) {
		out.Notices = append(out.Notices, fmt.Sprintf("the model gave EVERY word tried the one answer %q; if that is not right, check the alphabet and its order, or give real words of each class with --data", seen[0].Name(job.Model.Classes())))
	}
	return out, nil
}

// countDistinct counts the distinct words, up to most.
func countDistinct(words []dfa.Word, most int) int {
	seen := map[string]bool{}
	for i := 0; i < len(words) && len(seen) < most; i++ {
		seen[words[i].Key()] = true
	}
	return len(seen)
}

// charge reports the steps spent since it was last called, and extra more.
func (e *extraction) charge(extra int64) error {
	own := e.runner.Steps() + e.cache.Steps()
	spent := own - e.charged + extra
	if e.charged = own; !e.Spent(spent, e.settled()) {
		return lstar.ErrSpent
	}
	e.runner.Limit(e.left())
	return nil
}

// left is how many more steps may be taken.
func (e *extraction) left() int64 {
	if e.Left == nil {
		return math.MaxInt64
	}
	return e.Left() - (e.runner.Steps() + e.cache.Steps() - e.charged)
}

// batch is how many of these words to ask at once: at least one, and no more
// than the steps left would cover if the cache knew none.
func (e *extraction) batch(words []dfa.Word) (n int) {
	const most = 2048
	feed := e.Model.Binding().Feed
	for left := e.left(); n < min(most, len(words)) && (n == 0 || left > 0); n++ {
		left -= int64(max(len(feed.Prefix)+len(words[n])+len(feed.Suffix), feed.PadTo))
	}
	return n
}

// Classify is the teacher.
func (e *extraction) Classify(ctx context.Context, words []dfa.Word) ([]dfa.Class, error) {
	classes := make([]dfa.Class, len(words))
	for from := 0; from < len(words); {
		to := from + e.batch(words[from:])
		var asked []dfa.Word
		var at []int
		for i := from; i < to; i++ {
			if !e.rejectsUnasked(words[i]) {
				asked, at = append(asked, words[i]), append(at, i)
			}
		}
		if err := e.charge(int64(to - from - len(asked))); err != nil {
			return nil, err
		}
		answers, err := e.cache.Classify(ctx, asked)
		if err != nil {
			return nil, err
		}
		for j, i := range at {
			classes[i] = answers[j]
		}
		from = to
	}
	return classes, nil
}

// rejectsUnasked is true outside the domain's regex, where the model's answers
// would only add states, and of words that a black box may be unable to run.
func (e *extraction) rejectsUnasked(w dfa.Word) bool {
	if e.Domain.Within != nil && e.Domain.Within.Run(w) != dfa.Accept {
		return true
	}
	return e.Model.Network() == nil && (len(w) == 0 && e.Domain.Min > 0 || len(w) > e.Domain.Max && e.Model.Binding().Feed.PadTo > 0)
}
