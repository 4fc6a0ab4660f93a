// Package dfa holds words over arbitrary string symbols, and complete
// deterministic automata that give every word a class.
//
// An [Alphabet] and a [DFA] are valid once built, immutable and safe to share.
// Every result is canonical: it depends on its arguments alone.
package dfa
