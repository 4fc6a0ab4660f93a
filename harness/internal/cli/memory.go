package cli

import (
	"context"
	"errors"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/rnncheck/rnncheck/harness/config"
)

var errMemory = errors.New("it reached its memory limit")

// limitMemory makes the collector work harder near the limit, and ends the run
// with its results so far if live data alone comes close.
func limitMemory(ctx context.Context, limit config.Bytes) (context.Context, func()) {
	if limit == 0 {
		return ctx, func() {}
	}
	// The rest is for the program itself, and for growth between two looks.
	before := debug.SetMemoryLimit(int64(limit) / 4 * 3)
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		for tick := time.Tick(10 * time.Millisecond); ctx.Err() == nil; <-tick {
			if metrics.Read(live); live[0].Value.Uint64() > uint64(limit)/3*2 {
				cancel(errMemory)
			}
		}
	}()
	return ctx, func() {
		cancel(nil)
		debug.SetMemoryLimit(before)
	}
}
