package prove

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/rnncheck/rnncheck/dfa"
	"github.com/rnncheck/rnncheck/rnn"
	"github.com/rnncheck/rnncheck/rnn/bounds"
)

// Products are converted explicitly in this package, which forbids fusing them
// with a sum: the search must take the same path on every CPU.

const (
	// maxFramed bounds the coordinates that a frame turns.
	maxFramed = 128
	// A cell value that passes steady in the survey stays out of the frames, since
	// its range may have to be left open.
	steady = 4
	// Past saturated, a cell value's further growth changes nothing that is read.
	saturated = 12
)

// space is the hidden space, with a frame for each state of the demand.
type space struct {
	size int
	// cell marks the coordinates that are an LSTM's cell values.
	cell   []bool
	frames []func() frame
	// plain has no directions: its regions are boxes.
	plain frame
}

type frame struct {
	*bounds.Frame
	directions []float32
	// turned marks the coordinates that the directions span.
	turned []bool
}

// survey runs random words, many with long repeats, to see how the states lie.
func (p *prover) survey(ctx context.Context) (*space, error) {
	const walkers, length, kept = 96, 64, 600
	sp := &space{size: p.runner.Width()}
	for _, l := range p.Model.Network().Definition().Layers {
		sp.cell = append(sp.cell, make([]bool, l.Units)...)
		if l.Cell == rnn.LSTM {
			sp.cell = append(sp.cell, slices.Repeat([]bool{true}, l.Units)...)
		}
	}
	random, samples := rand.New(rand.NewPCG(1, 1)), make([][][]float32, p.Demand.States())
	states, at, words := slices.Repeat(p.runner.Start(), walkers), make([]dfa.State, walkers), make([]dfa.Word, walkers)
	symbols, seen := make([]dfa.Symbol, walkers), make([]int, p.Demand.States())
	for range length {
		for i := range symbols {
			symbols[i] = p.wander(random, i, at[i], words[i])
			at[i], words[i] = p.Demand.Next(at[i], symbols[i]), append(words[i], symbols[i])
		}
		p.runner.Step(states, states, symbols)
		for i, q := range at {
			state := slices.Clone(states[i*sp.size : (i+1)*sp.size])
			if seen[q]++; seen[q] <= kept {
				samples[q] = append(samples[q], state)
			} else if j := random.IntN(seen[q]); j < kept {
				samples[q][j] = state
			}
		}
	}
	for _, points := range samples {
		sp.frames = append(sp.frames, sync.OnceValue(func() frame { return sp.fit(p.Network, points) }))
	}
	sp.plain = sp.frameOf(p.Network, newScatter(nil))
	return sp, ctx.Err()
}

// wander picks a walker's next symbol. Some walkers repeat themselves, and some
// keep out of the states that no word leaves.
func (p *prover) wander(random *rand.Rand, walker int, q dfa.State, w dfa.Word) dfa.Symbol {
	size := p.Demand.Alphabet().Size()
	if period := 1 + walker%4; walker%3 == 0 && len(w) > period+walker%7 && random.IntN(24) > 0 {
		return w[len(w)-period]
	}
	s := dfa.Symbol(random.IntN(size))
	for try := 0; walker%3 == 1 && try < 4; try++ {
		if to := p.Demand.Next(q, s); p.Demand.Next(to, dfa.Symbol(random.IntN(size))) != to || p.Demand.Next(to, s) != to || to == q {
			break
		}
		s = dfa.Symbol(random.IntN(size))
	}
	return s
}

// fit returns the frame of the points' principal axes.
func (sp *space) fit(network *bounds.Network, points [][]float32) frame {
	var used []int
	for j := range sp.size {
		wild := func(x []float32) bool {
			return !(math.Abs(float64(x[j])) < 1e6) || sp.cell[j] && math.Abs(float64(x[j])) > steady
		}
		if !slices.ContainsFunc(points, wild) {
			used = append(used, j)
		}
	}
	if len(used) > maxFramed || len(points) < 4 {
		used = nil
	}
	s, mean := newScatter(used), make([]float32, sp.size)
	for _, x := range points {
		for j := range mean {
			mean[j] += x[j] / float32(len(points))
		}
	}
	offset := make([]float32, sp.size)
	for _, x := range points {
		for j := range offset {
			offset[j] = x[j] - mean[j]
		}
		s.add(offset, 1)
	}
	return sp.frameOf(network, s)
}

func (sp *space) frameOf(network *bounds.Network, s *scatter) frame {
	f, used := frame{turned: make([]bool, sp.size)}, s.used
	for _, axis := range s.axes() {
		direction := make([]float32, sp.size)
		for i, j := range used {
			direction[j], f.turned[j] = float32(min(max(axis[i], -1), 1)), true
		}
		f.directions = append(f.directions, direction...)
	}
	// Unit vectors of the state's size are all that NewFrame asks for.
	f.Frame, _ = network.NewFrame(f.directions)
	return f
}

func (f frame) region() bounds.Region {
	both := make([]float32, 2*f.Bounds())
	return bounds.Region{Lo: both[:f.Bounds()], Hi: both[f.Bounds():]}
}

// squash maps a cell value to about what is read from it, and keeps order.
func squash(x float32) float32 {
	x = min(max(x, -1e6), 1e6)
	return x / float32(math.Sqrt(float64(1+float32(x*x))))
}

// span is the length of the diagonal of the hull of two regions, in whichever of
// the frame and the coordinates gives less.
func (sp *space) span(f frame, a, b bounds.Region) float32 {
	var plain, straight, turned float32
	for j := range a.Lo {
		lo, hi := a.Lo[j], a.Hi[j]
		if b.Lo[j] < lo {
			lo = b.Lo[j]
		}
		if b.Hi[j] > hi {
			hi = b.Hi[j]
		}
		if j < sp.size && sp.cell[j] && !f.turned[j] {
			lo, hi = squash(lo), squash(hi)
		}
		switch square := float32((hi - lo) * (hi - lo)); {
		case j >= sp.size:
			turned += square
		case f.turned[j]:
			straight += square
		default:
			plain += square
		}
	}
	return float32(math.Sqrt(float64(plain + min(straight, turned))))
}

// centre is a region's middle, in the units that span measures.
func (sp *space) centre(f frame, r bounds.Region) []float32 {
	middle := make([]float32, sp.size)
	for j := range middle {
		lo, hi := r.Lo[j], r.Hi[j]
		if sp.cell[j] && !f.turned[j] {
			lo, hi = squash(lo), squash(hi)
		}
		middle[j] = float32((lo + hi) / 2)
	}
	return middle
}

// near reports whether two points are within a distance.
func near(a, b []float32, distance float32) bool {
	left := float32(distance * distance)
	for j, x := range a {
		if left -= float32((x - b[j]) * (x - b[j])); left < 0 {
			return false
		}
	}
	return true
}

func hull(into, r bounds.Region) {
	for j := range into.Lo {
		into.Lo[j], into.Hi[j] = min(into.Lo[j], r.Lo[j]), max(into.Hi[j], r.Hi[j])
	}
}

func cloneRegion(r bounds.Region) bounds.Region {
	both := slices.Concat(r.Lo, r.Hi)
	return bounds.Region{Lo: both[:len(r.Lo)], Hi: both[len(r.Lo):]}
}

// shape returns a frame along the principal axes of some sets, whose boxes are given.
func (sp *space) shape(network *bounds.Network, box bounds.Region, sets []*bounds.Set) frame {
	var used []int
	for j := range sp.size {
		if !sp.cell[j] || max(-box.Lo[j], box.Hi[j]) < steady {
			used = append(used, j)
		}
	}
	if len(used) > maxFramed {
		return sp.plain
	}
	s, offset := newScatter(used), make([]float32, sp.size)
	for i, set := range sets {
		for _, j := range used {
			lo, hi := set.Range(j)
			offset[j] = float32((lo+hi)/2) - float32((box.Lo[j]+box.Hi[j])/2)
		}
		s.add(offset, 1/float64(len(sets)))
		if i%max(1, len(sets)/3) == 0 {
			for g := range set.Generators() {
				s.add(g, 0.5)
			}
		}
	}
	return sp.frameOf(network, s)
}

// thinner reports whether a region is smaller along its frame than along the coordinates.
func (sp *space) thinner(f frame, r bounds.Region) bool {
	var straight, turned float32
	for j := range r.Lo {
		if j >= sp.size {
			turned += r.Hi[j] - r.Lo[j]
		} else if f.turned[j] {
			straight += r.Hi[j] - r.Lo[j]
		}
	}
	return turned < straight
}
