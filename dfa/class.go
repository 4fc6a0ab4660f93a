package dfa

import (
	"context"
	"strconv"
)

// Class is what a model answers for a word, or what a specification wants.
//
// A model answers with a class from zero up, or [Undefined]. A specification
// may also want [Any] or [Not] a class, so that one automaton can state an
// exact language, a one-sided rule and the domain on which either holds.
type Class int32

// The classes of a binary model, and the two that name no output.
const (
	Reject Class = 0
	Accept Class = 1
	// Undefined is the answer of a model whose output is NaN.
	Undefined Class = -1
	// Any allows every answer.
	Any Class = -2
)

// Not returns the demand for any class but c, which must not be negative.
func Not(c Class) Class { return -3 - c }

// Excluded returns the class that c rules out, if c was made by [Not].
func (c Class) Excluded() (Class, bool) { return -3 - c, c < Any }

// Allows reports whether the answer got meets the demand c. [Undefined] meets
// only itself and [Any].
func (c Class) Allows(got Class) bool {
	if c < Any {
		return got >= 0 && got != -3-c
	}
	return c == got || c == Any
}

// Name describes c for a reader, given how many classes the model has.
func (c Class) Name(classes int) string {
	if excluded, ok := c.Excluded(); ok {
		if classes <= 2 && excluded <= Accept {
			return (Accept - excluded).Name(classes)
		}
		return "not " + excluded.Name(classes)
	}
	switch {
	case c == Any:
		return "anything"
	case c == Undefined:
		return "NaN"
	case classes <= 2 && c == Accept:
		return "accept"
	case classes <= 2 && c == Reject:
		return "reject"
	default:
		return "class " + strconv.Itoa(int(c))
	}
}

// Classifier gives each word of a batch its class. It must give a word the
// same class every time, leave the words unchanged, and be safe for concurrent
// use.
type Classifier interface {
	Classify(ctx context.Context, words []Word) ([]Class, error)
}

// Func makes a [Classifier] of a function.
type Func func(Word) Class

// Classify calls f on each word.
func (f Func) Classify(_ context.Context, words []Word) ([]Class, error) {
	classes := make([]Class, len(words))
	for i, w := range words {
		classes[i] = f(w)
	}
	return classes, nil
}
