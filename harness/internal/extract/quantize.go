package extract

import (
	"context"

	"github.com/rnncheck/rnncheck/lstar/quantize"
)

const (
	maxClusters = 64
	// patience is how many more values of K are tried once one gives a rule.
	patience = 4
	maxBins  = 4
	maxCells = 50_000
	// traceWords bounds the words whose hidden states are clustered.
	traceWords = 1000
)

func (e *extraction) quantize(ctx context.Context) error {
	// Equal numbers of each class, or a sparse class's states get no cluster.
	words, seen := e.ordinary.words[:0:0], e.ordinary.seen()
	for _, c := range seen {
		members := e.ordinary.of(c)
		for range traceWords / len(seen) {
			words = append(words, members[e.random.IntN(len(members))])
		}
	}
	trace, err := quantize.Record(ctx, e.Model, e.runner, words)
	if err != nil {
		return err
	}
	if e.Method == Intervals {
		return e.sweepBins(ctx, trace)
	}
	for k, left := 2, patience; k <= maxClusters && left > 0; k += 1 + k/20 {
		d, err := trace.KMeans(ctx, e.random, k)
		if err == nil {
			_, err = e.consider(ctx, d)
		}
		if err == nil {
			err = e.charge(0)
		}
		if err != nil {
			return err
		}
		if e.ruled() {
			left--
		}
	}
	return nil
}

func (e *extraction) sweepBins(ctx context.Context, trace *quantize.Trace) error {
	for bins := 2; bins <= maxBins && !e.ruled(); bins++ {
		d, _, complete, err := trace.Intervals(ctx, e.runner, bins, max(2, int(min(2*maxCells, e.left()))/e.Model.Alphabet().Size()))
		if err == nil {
			_, err = e.consider(ctx, d)
		}
		if err == nil {
			err = e.charge(0)
		}
		if err != nil || !complete {
			return err
		}
	}
	return nil
}
