// Package reproduce redoes the experiments of the two papers that rnncheck implements.
package reproduce

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/rnncheck/rnncheck/corpus"
	"github.com/rnncheck/rnncheck/dfa"
	"github.com/rnncheck/rnncheck/lstar"
	"github.com/rnncheck/rnncheck/rnn"
)

// TablesFile is the Markdown that a run writes into its folder.
const TablesFile = "results.md"

// runsVersion is part of each stored run's name, so that a changed protocol redoes them.
const runsVersion = 1

// Options say how much to run, and where.
type Options struct {
	Dir      string
	Quick    bool
	Seed     uint64
	Threads  int
	Progress func(done, total int, name string)
}

// Paper runs a paper's experiments, writes its tables and plots, and returns the tables.
type Paper func(context.Context, Options) (string, error)

// experiment is one network, and all that is measured on it.
type experiment[T any] struct {
	name string
	run  func(context.Context) (T, error)
}

// runAll stores each result as it ends, and reads back those that are stored.
func runAll[T any](ctx context.Context, opts Options, experiments []experiment[T]) ([]T, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	results := make([]T, len(experiments))
	var next atomic.Int64
	var mu sync.Mutex
	var workers sync.WaitGroup
	done := 0
	for range max(1, opts.Threads) {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < len(experiments) && ctx.Err() == nil; i = int(next.Add(1)) - 1 {
				var err error
				if results[i], err = runOne(ctx, opts, experiments[i]); err != nil {
					cancel(err)
					return
				}
				mu.Lock()
				if done++; opts.Progress != nil {
					opts.Progress(done, len(experiments), experiments[i].name)
				}
				mu.Unlock()
			}
		})
	}
	workers.Wait()
	return results, context.Cause(ctx)
}

func runOne[T any](ctx context.Context, opts Options, e experiment[T]) (T, error) {
	form := map[bool]string{false: "full", true: "quick"}[opts.Quick]
	path := filepath.Join(opts.Dir, "runs", fmt.Sprintf("%s-%s-seed%d-v%d.json", e.name, form, opts.Seed, runsVersion))
	var stored T
	if data, err := os.ReadFile(path); err == nil && json.Unmarshal(data, &stored) == nil {
		return stored, nil
	}
	fresh, err := e.run(ctx)
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return fresh, err
	}
	data, err := json.Marshal(fresh)
	if err != nil {
		return fresh, err
	}
	return fresh, corpus.WriteFile(path, data)
}

func bind(def rnn.Definition, alphabet *dfa.Alphabet) (*lstar.Model, error) {
	network, err := rnn.New(def)
	if err != nil {
		return nil, err
	}
	return lstar.NewModel(network, lstar.Binding{Alphabet: alphabet})
}

// balanced draws words of one length, half from each class of d that has any.
func balanced(r *rand.Rand, d *dfa.DFA, length, count int) []dfa.Word {
	var words []dfa.Word
	for _, c := range d.Classes() {
		sampler := d.NewSampler(c, length)
		for range count / 2 {
			if w, ok := sampler.Draw(r, length); ok {
				words = append(words, w)
			}
		}
	}
	return words
}

// agreement is the share of words on which two classifiers agree.
func agreement(ctx context.Context, a, b dfa.Classifier, words []dfa.Word) (float64, error) {
	first, err := a.Classify(ctx, words)
	if err != nil {
		return 0, err
	}
	second, err := b.Classify(ctx, words)
	same := 0
	for i := range second {
		if first[i] == second[i] {
			same++
		}
	}
	return float64(same) / float64(max(1, len(words))), err
}

// nonEmpty is the domain on which automata are compared.
var nonEmpty = dfa.Domain{Min: 1, Max: dfa.Unbounded}

func equal(a, b *dfa.DFA) bool {
	_, differ := nonEmpty.Difference(a, b)
	return !differ
}
