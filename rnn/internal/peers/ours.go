package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/rnncheck/rnncheck/rnn"
	"github.com/rnncheck/rnncheck/rnn/internal/cputime"
	"github.com/rnncheck/rnncheck/rnn/internal/peers/peak"
)

// job does some work and says how much.
type job func() float64

func randomIDs(n int) []int32 {
	rng, ids := rand.New(rand.NewPCG(1, 1)), make([]int32, n)
	for i := range ids {
		ids[i] = rng.Int32N(2)
	}
	return ids
}

// wholeWords is what the peers are timed on: from a batch of words to its
// scores, which it leaves in scores.
func wholeWords(net *rnn.Network, batch int) (j job, scores []float32) {
	stepper, start, ids := net.NewStepper(), net.Definition().Start(), randomIDs(batch*wordLength)
	scores = make([]float32, batch*net.Definition().Outputs())
	if batch == 1 {
		states := make([]float32, wordLength*len(start))
		return func() float64 {
			stepper.Trace(states, start, ids)
			stepper.Scores(scores, states[len(states)-len(start):])
			return wordLength
		}, scores
	}
	starts, states := slices.Repeat(start, batch), make([]float32, batch*len(start))
	return func() float64 {
		src := starts
		for column := range slices.Chunk(ids, batch) {
			stepper.Step(states, src, column)
			src = states
		}
		stepper.Scores(scores, states)
		return float64(len(ids))
	}, scores
}

func fmaLoop(net *rnn.Network) job {
	return func() float64 { return peak.Burn(net.Kernel(), 100_000) }
}

// flops counts a step's multiplications and additions, less the first layer's
// input, which is a table.
func flops(def rnn.Definition) float64 {
	weights := -len(def.Layers[0].W.Data)
	for _, l := range def.Layers {
		weights += len(l.W.Data) + len(l.R.Data)
	}
	return 2 * float64(weights)
}

// cpuRate is the work that j does in a second of CPU time.
func cpuRate(j job, d time.Duration) float64 {
	j()
	var work float64
	start := cputime.Used()
	for {
		// Reading the clock costs as much as several small words.
		for goal := work + 1000; work < goal; {
			done := j()
			if done == 0 {
				return 0
			}
			work += done
		}
		if spent := cputime.Used() - start; spent >= d {
			return work / spent.Seconds()
		}
	}
}

// scaling is the work of two threads over that of one, by the wall clock.
func scaling(newJob func() job, d time.Duration) float64 {
	rates := make([]float64, 3)
	for _, threads := range [][]float64{rates[:1], rates[1:]} {
		var group sync.WaitGroup
		for i := range threads {
			j := newJob()
			group.Go(func() {
				work, start := 0.0, time.Now()
				for time.Since(start) < d {
					work += j()
				}
				threads[i] = work / time.Since(start).Seconds()
			})
		}
		group.Wait()
	}
	return (rates[1] + rates[2]) / rates[0]
}

// proveSeconds is the CPU time that the command takes, from its start, to
// check every word up to provedLength, and the steps that it took.
func proveSeconds(ctx context.Context, command, model string) (seconds, steps float64, err error) {
	cmd := exec.CommandContext(ctx, command, "prove", model, "--alphabet", "01", "--spec", "regex:[01]*", "--no-search",
		"--max-length", strconv.Itoa(provedLength), "--threads", "1", "--budget", "60s", "--json", "-")
	cmd.Dir = filepath.Dir(model)
	out, err := cmd.Output()
	var result struct {
		Verdict string
		Steps   float64
	}
	if err == nil {
		err = json.Unmarshal(out, &result)
	}
	if err != nil || result.Verdict != "proved" {
		return 0, 0, fmt.Errorf("%v gave the verdict %q: %w", cmd, result.Verdict, cmp.Or(err, errors.New("no proof")))
	}
	return (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), result.Steps, nil
}
