package bounds_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/rnncheck/rnncheck/rnn"
	"github.com/rnncheck/rnncheck/rnn/bounds"
	"github.com/rnncheck/rnncheck/rnn/rnntest"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "1500")
	os.Exit(m.Run())
}

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

func randomDefinition(r *rand.Rand) rnn.Definition {
	shape := rnntest.Shape{Cell: pick(r, rnn.Elman, rnn.GRU, rnn.LSTM, rnn.SecondOrder), Inputs: 3, Embedding: pick(r, 0, 2), Outputs: 1 + r.IntN(3), Gain: pick(r, 0.5, 2, 6)}
	for range 1 + r.IntN(2) {
		shape.Units = append(shape.Units, 1+r.IntN(10))
	}
	def := rnntest.Random(r.Uint64(), shape)
	for i := range def.Layers {
		l := &def.Layers[i]
		if l.ResetBefore = l.Cell == rnn.GRU && r.IntN(2) == 0; r.IntN(4) == 0 {
			l.Activation.Func = pick(r, rnn.ReLU, rnn.Sigmoid)
		}
		if (l.Cell == rnn.GRU || l.Cell == rnn.LSTM) && r.IntN(4) == 0 {
			l.Gate = rnn.Activation{Func: rnn.HardSigmoid, Alpha: 0.2, Beta: 0.5}
		}
	}
	switch r.IntN(3) {
	case 0:
		f := pick(r, rnn.Tanh, rnn.ReLU, rnn.LeakyReLU, rnn.ELU, rnn.GELU, rnn.GELUTanh, rnn.SiLU)
		def.Head = slices.Insert(def.Head, 0, rnn.Stage{Kind: rnn.Activate, Activation: rnn.Activation{Func: f, Alpha: 0.3}})
	case 1:
		def.Head = slices.Insert(def.Head, 0, rnn.Stage{Kind: rnn.LayerNorm, Epsilon: 1e-3})
	}
	return def
}

// cloud returns random states of a small box, many of them corners.
func cloud(r *rand.Rand, size, count int) []float32 {
	centre, radius, states := make([]float32, size), pick[float32](r, 0, 1e-3, 0.05, 0.4), []float32{}
	for j := range centre {
		centre[j] = 0.5 * r.Float32()
	}
	for range count {
		for _, x := range centre {
			states = append(states, x+0.5*radius+radius*pick(r, -0.5, 0.5, r.Float32()-0.5))
		}
	}
	return states
}

// rotation returns some orthonormal directions, or none.
func rotation(r *rand.Rand, size int) []float32 {
	if r.IntN(3) == 0 {
		return nil
	}
	rows := make([]float32, size*size)
	for i := range size {
		rows[i*size+i] = 1
	}
	for range 2 * size {
		i, j := r.IntN(size), r.IntN(size)
		sin, cos := math.Sincos(r.Float64() * 6)
		for k := 0; k < size && i != j; k++ {
			a, b := float64(rows[i*size+k]), float64(rows[j*size+k])
			rows[i*size+k], rows[j*size+k] = float32(cos*a-sin*b)*0.9999999, float32(sin*a+cos*b)*0.9999999
		}
	}
	return rows[:size*(1+r.IntN(size))]
}

// coordinates returns what a region bounds of a state.
func coordinates(state, directions []float32) []float64 {
	var out []float64
	for _, x := range state {
		out = append(out, float64(x))
	}
	if directions == nil {
		return out
	}
	rest, touched := slices.Clone(out), make([]bool, len(state))
	for direction := range slices.Chunk(directions, len(state)) {
		sum := 0.0
		for j, x := range direction {
			sum += float64(x) * float64(state[j])
		}
		for j, x := range direction {
			rest[j], touched[j] = rest[j]-float64(x)*sum, touched[j] || x != 0
		}
		out = append(out, sum)
	}
	for j := range rest {
		if !touched[j] {
			rest[j] = 0
		}
	}
	return append(out, rest...)
}

func around(states, directions []float32, size, bounded int) bounds.Region {
	region := bounds.Region{Lo: slices.Repeat([]float32{1e9}, bounded), Hi: slices.Repeat([]float32{-1e9}, bounded)}
	for state := range slices.Chunk(states, size) {
		for j, x := range coordinates(state, directions) {
			region.Lo[j], region.Hi[j] = min(region.Lo[j], math.Nextafter32(float32(x), -9)), max(region.Hi[j], math.Nextafter32(float32(x), 9))
		}
	}
	return region
}

func TestSampledStatesStayInsideTheBounds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		def := randomDefinition(r)
		network, err := rnn.New(def)
		if err != nil {
			t.Fatal(err)
		}
		bounded, _ := bounds.New(network)
		size, stepper, exact := def.StateSize(), bounded.NewStepper(), network.NewStepper()
		directions, states := rotation(r, size), cloud(r, size, 96)
		frame, err := bounded.NewFrame(directions)
		if err != nil {
			t.Fatal(err)
		}
		region, set, next := around(states, directions, size, frame.Bounds()), &bounds.Set{}, &bounds.Set{}
		stepper.Open(set, frame, region)
		for step := range 12 {
			id := int32(r.IntN(def.Inputs))
			if !stepper.Step(next, set, id) {
				return
			}
			set, next = next, set
			exact.Step(states, states, slices.Repeat([]int32{id}, len(states)/size))
			for r.IntN(4) == 0 {
				states = cutBoth(t, r, stepper, next, set, states, size)
				set, next = next, set
			}
			stepper.Enclose(region, frame, set)
			for state := range slices.Chunk(states, size) {
				for j, x := range coordinates(state, directions) {
					if !(float64(region.Lo[j]) <= x && x <= float64(region.Hi[j])) {
						t.Fatalf("step %d, bound %d: %v is outside %v to %v", step, j, x, region.Lo[j], region.Hi[j])
					}
				}
			}
			if checkMargins(t, def.Outputs(), stepper, set, exact, states, len(states)/size); r.IntN(4) == 0 {
				stepper.Open(set, frame, region)
			}
		}
	})
}

// cutBoth cuts a set, and its sampled states, at one of them.
func cutBoth(t *rapid.T, r *rand.Rand, stepper *bounds.Stepper, dst, src *bounds.Set, states []float32, size int) (kept []float32) {
	axis, lo, hi := r.IntN(size), float32(math.Inf(-1)), float32(math.Inf(1))
	*pick(r, &lo, &hi) = states[r.IntN(len(states)/size)*size+axis]
	if !stepper.Cut(dst, src, axis, lo, hi) {
		t.Fatal("a cut that keeps a state is called empty")
	}
	for state := range slices.Chunk(states, size) {
		if lo <= state[axis] && state[axis] <= hi {
			kept = append(kept, state...)
		}
	}
	return kept
}

func TestCuttingOneCoordinateOfALineCutsTheOthers(t *testing.T) {
	network, _ := rnn.New(rnntest.Random(1, rnntest.Shape{Cell: rnn.Elman, Inputs: 2, Units: []int{2}, Outputs: 1}))
	bounded, _ := bounds.New(network)
	frame, _ := bounded.NewFrame([]float32{0.6, 0.8})
	stepper, line, half := bounded.NewStepper(), &bounds.Set{}, &bounds.Set{}
	stepper.Open(line, frame, bounds.Region{Lo: []float32{-1, -1, -1, 0, 0}, Hi: []float32{1, 1, 1, 0, 0}})
	stepper.Cut(half, line, 0, 0.3, 5)
	if lo, hi := half.Range(1); math.Abs(lo-0.4) > 1e-4 || math.Abs(hi-0.8) > 1e-4 {
		t.Errorf("the other coordinate is from %v to %v, not 0.4 to 0.8", lo, hi)
	}
	if stepper.Cut(half, line, 0, 0.7, 5) {
		t.Error("a cut past the line's end keeps some of it")
	}
}

func checkMargins(t *rapid.T, outputs int, stepper *bounds.Stepper, set *bounds.Set, exact *rnn.Stepper, states []float32, count int) {
	decision := rnn.Decision{Weights: map[int][]float64{1: {1}, 2: {-1, 1}}[outputs], Cut: 0.1}
	scores := make([]float32, count*outputs)
	exact.Scores(scores, states)
	lo, hi := stepper.Margin(set, decision, 1)
	for s := range slices.Chunk(scores, outputs) {
		margin := float64(s[0]) - decision.Cut
		switch outputs {
		case 2:
			margin = float64(s[1]) - float64(s[0]) - decision.Cut
		case 3:
			margin = float64(s[1]) - float64(max(s[0], s[2]))
		}
		if !(lo <= margin && margin <= hi) {
			t.Fatalf("the margin %v is outside %v to %v", margin, lo, hi)
		}
	}
}

func Example() {
	network, _ := rnn.New(rnntest.Automaton([][]int{{1}, {0}}, []bool{false, true}))
	bounded, _ := bounds.New(network)
	stepper := bounded.NewStepper()
	var start, next bounds.Set
	stepper.Start(&start)
	stepper.Step(&next, &start, 0)
	lo, hi := stepper.Margin(&next, rnn.Decision{Weights: []float64{1}}, 1)
	fmt.Println(lo > 0, hi-lo < 1e-3)
	// Output: true true
}
