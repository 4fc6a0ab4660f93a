// Package planted builds networks with a known fault. It serves rnncheck's own
// tests, and is no part of its API.
package planted

import (
	"github.com/rnncheck/rnncheck/dfa"
	"github.com/rnncheck/rnncheck/dfa/regex"
	"github.com/rnncheck/rnncheck/lstar"
	"github.com/rnncheck/rnncheck/rnn"
	"github.com/rnncheck/rnncheck/rnn/rnntest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Definition is a network that follows a binary spec, except on the words that
// the pattern fault matches. An empty pattern plants nothing.
func Definition(spec *dfa.DFA, fault string) rnn.Definition {
	if fault != "" {
		spec = must(dfa.Product(spec, must(regex.Compile(fault, spec.Alphabet())), func(a, b dfa.Class) dfa.Class { return a ^ b }))
	}
	next, accept := make([][]int, spec.States()), make([]bool, spec.States())
	for q := range dfa.State(spec.States()) {
		accept[q] = spec.Class(q) == dfa.Accept
		for s := range dfa.Symbol(spec.Alphabet().Size()) {
			next[q] = append(next[q], int(spec.Next(q, s)))
		}
	}
	return rnntest.Automaton(next, accept)
}

// Task holds that network to the spec, on words of 1 to 200 symbols.
func Task(spec *dfa.DFA, fault string) *lstar.Task {
	model := must(lstar.NewModel(must(rnn.New(Definition(spec, fault))), lstar.Binding{Alphabet: spec.Alphabet()}))
	return &lstar.Task{Model: model, Guide: spec, Domain: dfa.Domain{Min: 1, Max: 200}}
}
