package rnn_test

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/rnncheck/rnncheck/rnn"
	"github.com/rnncheck/rnncheck/rnn/rnntest"
)

func TestStepperMatchesReference(t *testing.T) {
	const words = 5
	for seed := range uint64(300) {
		def := anyNetwork(seed)
		net, ids := mustNew(t, def), anyIDs(seed, def.Inputs, 3, words)
		states, scores := run(net, ids, 0, words, true)
		var wantStates, wantScores []float64
		for i := range words {
			state := net.Reference().Start()
			for _, column := range ids {
				state = net.Reference().Step(state, column[i])
			}
			wantStates, wantScores = append(wantStates, state...), append(wantScores, net.Reference().Scores(state)...)
		}
		got := slices.Concat(states, scores)
		for i, want := range slices.Concat(wantStates, wantScores) {
			if !(math.Abs(float64(got[i])-want) <= 3e-5*max(1, math.Abs(want))) {
				t.Fatalf("network %d: value %d is %v, want %v", seed, i, got[i], want)
			}
		}
	}
}

func TestBitsDoNotDependOnBatchGoroutineOrKernel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		seed := rapid.Uint64().Draw(t, "seed")
		words := rapid.IntRange(1, 150).Draw(t, "words")
		batch := rapid.IntRange(1, words).Draw(t, "batch")
		def := anyNetwork(seed)
		ids, nets := anyIDs(seed, def.Inputs, 2, words), rnn.Variants(def)
		want := bitsOf(run(nets[0], ids, 0, words, false))
		for _, net := range nets {
			batches := (words + batch - 1) / batch
			states, scores := make([][]float32, batches), make([][]float32, batches)
			var group sync.WaitGroup
			for i := range batches {
				group.Go(func() { states[i], scores[i] = run(net, ids, i*batch, min(words, (i+1)*batch), true) })
			}
			group.Wait()
			if !slices.Equal(bitsOf(slices.Concat(states, scores)...), want) {
				t.Fatalf("%s in batches of %d differs from %s in one batch", net.Kernel(), batch, nets[0].Kernel())
			}
		}
	})
}

func TestTraceEqualsStep(t *testing.T) {
	for seed := range uint64(60) {
		def := anyNetwork(seed)
		ids := anyIDs(seed, def.Inputs, 1, []int{0, 1, 20, 150}[seed%4])[0]
		for _, net := range rnn.Variants(def) {
			if net.Kernel() == "portable" && len(ids) > 20 {
				continue
			}
			stepper, state := net.NewStepper(), def.Start()
			var want []float32
			for i := range ids {
				stepper.Step(state, state, ids[i:i+1])
				want = append(want, state...)
			}
			got := make([]float32, len(want))
			stepper.Trace(got, def.Start(), ids)
			if !slices.Equal(bitsOf(got), bitsOf(want)) {
				t.Fatalf("network %d on %s: Trace differs from Step", seed, net.Kernel())
			}
		}
	}
}

// A change to this hash changes what users' runs find.
const frozenHash = "9fb70a3ad53a72a2551beebe34a89a4bc20600b9ce2e2e256e3c445c30a17f0a"

func TestBitsAreFrozen(t *testing.T) {
	outputs := map[int][]uint32{}
	for seed := range uint64(120) {
		def := anyNetwork(seed)
		if seed%4 == 3 {
			// Overflow, so that infinities and NaN are frozen too.
			r := def.Layers[0].R.Data
			for i := range r {
				r[i] *= 1e37
			}
		}
		for i, net := range rnn.Variants(def) {
			outputs[i] = append(outputs[i], bitsOf(run(net, anyIDs(seed, def.Inputs, 3, 3), 0, 3, true))...)
		}
	}
	for i, net := range rnn.Variants(anyNetwork(0)) {
		data, err := binary.Append(nil, binary.LittleEndian, outputs[i])
		if got := fmt.Sprintf("%x", sha256.Sum256(data)); err != nil || got != frozenHash {
			t.Errorf("%s: the hash is %s (%v), want %s", net.Kernel(), got, err, frozenHash)
		}
	}
	if !slices.Contains(outputs[0], math.MaxUint32) || !slices.Contains(outputs[0], 0x7f800000) {
		t.Error("the outputs should hold NaN and infinity")
	}
}

func TestStepAndScoresAllocateNothing(t *testing.T) {
	for seed := range uint64(60) {
		def := anyNetwork(seed)
		for _, net := range rnn.Variants(def) {
			stepper, states, scores := net.NewStepper(), slices.Repeat(def.Start(), 2), make([]float32, 2*def.Outputs())
			allocations := testing.AllocsPerRun(3, func() {
				stepper.Step(states, states, []int32{0, 0})
				stepper.Trace(states[:def.StateSize()], states[def.StateSize():], []int32{0})
				stepper.Scores(scores, states)
			})
			if allocations != 0 {
				t.Fatalf("network %d on %s: %v allocations", seed, net.Kernel(), allocations)
			}
		}
	}
}

func TestNaNStaysInItsOwnWord(t *testing.T) {
	for cell := rnn.Elman; cell <= rnn.SecondOrder; cell++ {
		def := rnntest.Random(1, rnntest.Shape{Cell: cell, Inputs: 2, Units: []int{5, 3}, Outputs: 1})
		for _, net := range rnn.Variants(def) {
			stepper, states, scores := net.NewStepper(), slices.Repeat(def.Start(), 3), make([]float32, 3)
			states[def.StateSize()] = math.Float32frombits(0x7fc00123)
			stepper.Step(states, states, []int32{1, 1, 1})
			stepper.Scores(scores, states)
			if scores[0] != scores[2] || math.Float32bits(scores[1]) != math.MaxUint32 {
				t.Errorf("%v on %s: scores %v, want NaN between two equal numbers", cell, net.Kernel(), scores)
			}
		}
	}
}

// oneUnit returns a GRU whose unit moves towards tanh(target) at a fixed rate.
func oneUnit(keep, target, start float32) rnn.Definition {
	zeros := rnn.Matrix{Rows: 3, Cols: 1, Data: make([]float32, 3)}
	return rnn.Definition{Inputs: 1, Layers: []rnn.Layer{{
		Cell: rnn.GRU, Units: 1, W: zeros, R: zeros, BiasW: []float32{0, keep, target}, StartH: []float32{start},
		Gate: rnn.Activation{Func: rnn.Sigmoid}, Activation: rnn.Activation{Func: rnn.Tanh},
	}}}
}

func TestLongRuns(t *testing.T) {
	for name, c := range map[string]struct {
		def             rnn.Definition
		want, tolerance float64
	}{
		"a decaying unit reaches zero, not a denormal": {oneUnit(2, 0, 1), 0, 0},
		"a shut gate holds its unit exactly":           {oneUnit(17, 1, 0.3), float64(float32(0.3)), 0},
		"a slow drift keeps its pace":                  {oneUnit(8, 20, 0), 1 - math.Pow(1+math.Exp(-8), -5000), 1e-4},
	} {
		for _, net := range rnn.Variants(c.def) {
			if state, _ := run(net, anyIDs(0, 1, 5000, 1), 0, 1, true); !(math.Abs(float64(state[0])-c.want) <= c.tolerance) {
				t.Errorf("%s: %s gives %v, want %v", name, net.Kernel(), state[0], c.want)
			}
		}
	}
}

func TestMisusePanicsWithTheCause(t *testing.T) {
	stepper, two := mustNew(t, oneUnit(0, 0, 0)).NewStepper(), make([]float32, 2)
	stepper.Step(nil, nil, nil)
	stepper.Scores(nil, nil)
	for want, call := range map[string]func(){
		"id 1 is not":  func() { stepper.Step(two, two, []int32{0, 1}) },
		"id -1 is not": func() { stepper.Step(two, two, []int32{-1}) },
		"dst has 1":    func() { stepper.Step(two[:1], two, []int32{0, 0}) },
		"src 1":        func() { stepper.Step(two, two[:1], []int32{0, 0}) },
		"dst holds 1":  func() { stepper.Scores(two[:1], two) },
	} {
		func() {
			defer func() {
				if got := fmt.Sprint(recover()); !strings.Contains(got, want) {
					t.Errorf("the panic is %q, want %q in it", got, want)
				}
			}()
			call()
		}()
	}
}
