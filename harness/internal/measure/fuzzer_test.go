//go:build measure

package main

import (
	"os"
	"testing"

	"github.com/rnncheck/rnncheck/dfa"
	"github.com/rnncheck/rnncheck/fuzz"
)

// Both modes start from one word for each transition, and from nothing else.
func FuzzFirstFault(f *testing.F) {
	task, err := open(os.Getenv(modelVariable))
	if err != nil {
		f.Fatal(err)
	}
	target, err := fuzz.NewTarget(task.Model, task.Guide, task.Domain)
	if err != nil {
		f.Fatal(err)
	}
	target.Blind = os.Getenv(blindVariable) != ""
	for q, access := range task.Guide.Access() {
		for _, e := range task.Guide.Edges(dfa.State(q)) {
			if len(access) < 16 {
				f.Add(target.Encode(dfa.Concat(access, e.Symbols[:1])))
			}
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		w := target.Decode(data)
		answers, err := target.Run(t.Context(), w)
		if err != nil {
			t.Fatal(err)
		}
		wanted, path := []dfa.Class{dfa.Any}, task.Guide.Path(w)
		if task.Want != nil {
			wanted, _ = task.Want.Classify(t.Context(), []dfa.Word{w})
		}
		for n := 1; n <= len(w); n++ {
			if task.Want == nil && task.Guide.Class(path[n]) != answers[n].Class || n == len(w) && !wanted[0].Allows(answers[n].Class) {
				t.Fatal("a fault of length", n)
			}
		}
	})
}
