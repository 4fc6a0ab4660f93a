// Package lstar learns a DFA from a model's answers, and defines the searches
// that look for words on which the two differ.
//
// A [Model] is the teacher. A [Learner] offers a hypothesis and is refined
// from outside. An [Oracle] is one-sided: it returns real counterexamples or
// nothing, and finding nothing proves nothing.
package lstar

import (
	"context"

	"github.com/rnncheck/rnncheck/dfa"
)

// Learner builds a DFA from membership queries and counterexamples.
type Learner interface {
	// Hypothesis returns the latest complete hypothesis.
	Hypothesis() *dfa.DFA
	// Refine adds states until the hypothesis is right on w. If the teacher
	// fails or ctx ends, Hypothesis stays the last complete one.
	Refine(ctx context.Context, w dfa.Word) error
}
