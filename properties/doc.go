// Package properties says what must hold of a model, and makes the words to test
// it with: rapid generators that follow an automaton, and a shrinker for words
// that other searches find.
//
// A property that is a language is a [dfa.DFA]; see [NeverAccepts]. One that
// relates two words is an [Invariant].
package properties
