package harness

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/rnncheck/rnncheck/dfa"
	"github.com/rnncheck/rnncheck/harness/result"
)

// These runs describe a result, so they are not counted in its steps.

const (
	maxTraceSteps   = 600
	projectedStates = 1200
)

func (r *run) measureDetail(ctx context.Context) error {
	if !r.opts.Detail {
		return nil
	}
	for _, c := range r.checks {
		if err := r.traceAll(ctx, c, r.result.Findings); err != nil {
			return err
		}
	}
	if r.exceptions != nil {
		if err := r.traceAll(ctx, r.exceptions, r.result.Exceptions); err != nil {
			return err
		}
	}
	if r.rule == nil {
		return nil
	}
	byLength, err := r.agreementByLength(ctx)
	r.result.Detail = &result.Detail{ByLength: byLength, States: r.project()}
	return err
}

func (r *run) traceAll(ctx context.Context, c *check, findings []result.Finding) (err error) {
	for i := range findings {
		if f := &findings[i]; f.Check == c.Name && err == nil {
			w, _ := r.Alphabet.Word(f.Word...)
			f.Trace, err = r.trace(ctx, c, w)
		}
	}
	return err
}

// trace answers w's prefixes: all of them, or for a long word an even sample and its end.
func (r *run) trace(ctx context.Context, c *check, w dfa.Word) ([]result.Step, error) {
	var prefixes []dfa.Word
	for n := min(1, len(w)); n <= len(w); n++ {
		if n%(1+len(w)/maxTraceSteps) == 0 || n > len(w)-8 {
			prefixes = append(prefixes, w[:n])
		}
	}
	answers, err := r.Model.Answers(ctx, prefixes)
	if err != nil {
		return nil, err
	}
	wanted, err := c.Wanted().Classify(ctx, prefixes)
	if err != nil {
		return nil, err
	}
	path, steps := c.task.Guide.Path(w), make([]result.Step, len(prefixes))
	for i, p := range prefixes {
		if !r.Domain.Contains(p) {
			wanted[i] = dfa.Any
		}
		steps[i] = result.Step{Length: len(p), State: path[len(p)], Model: answers[i].Class, Wanted: wanted[i], Margin: finite(answers[i].Margin)}
		if !wanted[i].Allows(answers[i].Class) {
			steps[i].Margin = -steps[i].Margin
		}
	}
	return steps, nil
}

// agreementByLength draws equally many words of each of the rule's classes.
func (r *run) agreementByLength(ctx context.Context) ([]result.LengthAgreement, error) {
	within, err := r.Domain.Restrict(r.rule)
	if err != nil {
		return nil, err
	}
	random, longest, classes := rand.New(rand.NewPCG(r.opts.Budget.Seed, 3)), min(r.Search.Max, 1000), r.rule.Classes()
	var samplers []*dfa.Sampler
	for _, c := range classes[:min(len(classes), 8)] {
		samplers = append(samplers, within.NewSampler(c, longest))
	}
	var out []result.LengthAgreement
	for _, length := range []int{2, 4, 6, 10, 14, 20, 30, 50, 70, 100, 200, 400, 1000} {
		if length < r.Domain.Min || length > longest {
			continue
		}
		var words []dfa.Word
		for i := range int(min(max(r.Model.UnitSteps(1<<20)/int64(length), 4), 400)) {
			if w, ok := samplers[i%len(samplers)].Draw(random, length); ok {
				words = append(words, w)
			}
		}
		got, err := r.Model.Classify(ctx, words)
		if err != nil {
			return nil, err
		}
		agreed := 0
		for i, w := range words {
			if got[i] == r.rule.Run(w) {
				agreed++
			}
		}
		if len(words) > 0 {
			out = append(out, result.LengthAgreement{Length: length, Words: len(words), Agreement: float64(agreed) / float64(len(words))})
		}
	}
	return out, nil
}

// project returns the hidden states along some ordinary words, on two principal axes.
func (r *run) project() []result.Projection {
	runner := r.Model.NewRunner()
	if !r.Model.Stateful() || runner.Width() < 2 || len(r.ordinary) == 0 {
		return nil
	}
	random, visits := rand.New(rand.NewPCG(r.opts.Budget.Seed, 4)), map[dfa.State]int{}
	var points []result.Projection
	var rows []float64
	for try := 0; try < 400 && len(points) < min(projectedStates, 1<<17/runner.Width()); try++ {
		w, state, q := r.ordinary[random.IntN(len(r.ordinary))], runner.Start(), dfa.Start
		for i := range min(len(w), 40) {
			runner.Step(state, state, w[i:i+1])
			// A sink would otherwise take most of the points.
			q = r.rule.Next(q, w[i])
			if visits[q]++; visits[q] > projectedStates/min(r.rule.States(), 4) || slices.ContainsFunc(state, func(x float32) bool { return !(math.Abs(float64(x)) < 1e30) }) {
				continue
			}
			points = append(points, result.Projection{State: q})
			for _, x := range state {
				rows = append(rows, float64(x))
			}
		}
	}
	var components stat.PC
	var axes, projected mat.Dense
	if len(points) < 3 {
		return nil
	}
	states := mat.NewDense(len(points), runner.Width(), rows)
	if !components.PrincipalComponents(states, nil) {
		return nil
	}
	components.VectorsTo(&axes)
	projected.Mul(states, axes.Slice(0, runner.Width(), 0, 2))
	for i := range points {
		points[i].X, points[i].Y = float32(projected.At(i, 0)), float32(projected.At(i, 1))
	}
	return points
}
