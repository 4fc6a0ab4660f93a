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

// rotation returns orthonormal directions, or none.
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
	return rows
}

// coordinates returns a state's coordinates, and then its components along the directions.
func coordinates(state, directions []float32) []float64 {
	var out []float64
	for _, x := range state {
		out = append(out, float64(x))
	}
	for direction := range slices.Chunk(directions, len(state)) {
		sum := 0.0
		for j, x := range direction {
			sum += float64(x) * float64(state[j])
		}
		out = append(out, sum)
	}
	return out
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
	const count = 48
	rapid.Check(t, func(t *rapid.T) {
		r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		def := randomDefinition(r)
		network, err := rnn.New(def)
		if err != nil {
			t.Fatal(err)
		}
		bounded, _ := bounds.New(network)
		size, stepper, exact := def.StateSize(), bounded.NewStepper(), network.NewStepper()
		directions, states := rotation(r, size), cloud(r, size, count)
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
			exact.Step(states, states, slices.Repeat([]int32{id}, count))
			stepper.Enclose(region, frame, set)
			for state := range slices.Chunk(states, size) {
				for j, x := range coordinates(state, directions) {
					if !(float64(region.Lo[j]) <= x && x <= float64(region.Hi[j])) {
						t.Fatalf("step %d, bound %d: %v is outside %v to %v", step, j, x, region.Lo[j], region.Hi[j])
					}
				}
			}
			if checkMargins(t, def.Outputs(), stepper, set, exact, states, count); r.IntN(4) == 0 {
				stepper.Open(set, frame, region)
			}
		}
	})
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
