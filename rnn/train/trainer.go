package train

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"

	"github.com/rnncheck/rnncheck/rnn"
	"github.com/rnncheck/rnncheck/rnn/internal/kernel"
	"github.com/rnncheck/rnncheck/rnn/internal/params"
)

// ErrDiverged reports a gradient that is not finite. The weights are left as
// they were before that update.
var ErrDiverged = errors.New("training diverged; lower the learning rate")

// Trainer holds a network's weights while they change. It is not safe to share.
type Trainer struct {
	opts Options
	rng  *rand.Rand
	// def is a view of weights, and grad the same view of gradient.
	def, grad         rnn.Definition
	weights, gradient []float32
	optimizer         optimizer
	graph             *graph
}

// New returns a trainer that starts from a copy of def. Start states stay as
// they are, and an absent bias stays absent.
func New(def rnn.Definition, opts Options) (*Trainer, error) {
	isa, err := kernel.Select(os.Getenv("RNNCHECK_KERNEL"))
	if err != nil {
		return nil, fmt.Errorf("RNNCHECK_KERNEL: %w", err)
	}
	if err := def.Validate(); err != nil {
		return nil, err
	}
	if opts, err = opts.complete(def); err != nil {
		return nil, err
	}
	t := &Trainer{opts: opts, rng: rand.New(rand.NewPCG(opts.Seed, 0x747261696e)), weights: params.Flatten(def)}
	t.gradient = make([]float32, len(t.weights))
	t.def, t.grad = params.Over(def, t.weights), params.Over(def, t.gradient)
	t.optimizer = newOptimizer(opts.Optimizer, len(t.weights))
	t.graph = newGraph(isa, t.def, t.grad, opts)
	return t, nil
}

// Definition returns a copy of the network as it stands.
func (t *Trainer) Definition() rnn.Definition { return params.Over(t.def, slices.Clone(t.weights)) }

// SetRate changes the learning rate of later updates.
func (t *Trainer) SetRate(rate float64) { t.opts.Rate = rate }

// Step makes one update from all of batch. Its Stats are from before the update.
func (t *Trainer) Step(batch []Example) (Stats, error) {
	if err := t.check(batch); err != nil {
		return Stats{}, err
	}
	return t.step(batch)
}

// Epoch shuffles the examples into minibatches and makes an update from each.
func (t *Trainer) Epoch(ctx context.Context, examples []Example) (Stats, error) {
	var total Stats
	if err := t.check(examples); err != nil {
		return total, err
	}
	examples = slices.Clone(examples)
	t.rng.Shuffle(len(examples), func(i, j int) { examples[i], examples[j] = examples[j], examples[i] })
	for batch := range slices.Chunk(examples, t.opts.BatchSize) {
		if err := ctx.Err(); err != nil {
			return total, err
		}
		stats, err := t.step(batch)
		if err != nil {
			return total, err
		}
		total.Loss += stats.Loss * float64(len(batch)) / float64(len(examples))
		total.Wrong += stats.Wrong
	}
	return total, nil
}

// Evaluate runs the examples with no noise and no update.
func (t *Trainer) Evaluate(examples []Example) (Stats, error) {
	if err := t.check(examples); err != nil {
		return Stats{}, err
	}
	return t.graph.run(examples, nil), nil
}

func (t *Trainer) step(batch []Example) (Stats, error) {
	clear(t.gradient)
	stats := t.graph.run(batch, t.rng)
	return stats, t.optimizer.update(t.weights, t.gradient, t.opts.Rate, t.opts.Clip)
}

func (t *Trainer) check(examples []Example) error {
	if len(examples) == 0 {
		return errors.New("there are no examples")
	}
	classes := max(2, t.def.Outputs())
	for i, e := range examples {
		if err := e.check(t.def.Inputs, classes); err != nil {
			return fmt.Errorf("example %d: %w", i+1, err)
		}
	}
	return nil
}
