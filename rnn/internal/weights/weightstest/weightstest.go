// Package weightstest holds what the tests of the weights readers share.
package weightstest

import (
	"bytes"
	"io"
	"os"
	"runtime"
	"strings"
	"testing"
)

// maxAllocated is what a reader may allocate on a small file, garbage included.
const maxAllocated = 200 << 20

// Section wraps data as the readers take it.
func Section(data []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
}

// Saved returns a file that a framework saved, to a package in rnn/internal.
func Saved(tb testing.TB, name string) []byte {
	tb.Helper()
	data, err := os.ReadFile("../../load/testdata/zoo/" + name)
	if err != nil {
		tb.Fatal(err)
	}
	return data
}

// Refuses fails unless read gives an error with phrase in it, and allocates
// under 200 MB on the way. Nothing may run in parallel with it.
func Refuses(tb testing.TB, phrase string, read func() error) {
	tb.Helper()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	err := read()
	runtime.ReadMemStats(&after)
	if err == nil || !strings.Contains(err.Error(), phrase) {
		tb.Errorf("got the error %.300v, want one with %q", err, phrase)
	}
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > maxAllocated {
		tb.Errorf("allocated %d MB before %q", allocated>>20, phrase)
	}
}
