// Package format reads and writes automata: DOT as AALpy and LearnLib write it,
// AT&T text, JFLAP and rnncheck's JSON. It also writes a regex and Go source.
//
// A missing edge rejects, and a nondeterministic automaton is determinised.
// Mealy, Moore and pushdown machines are refused, since they would otherwise
// read as the empty language.
package format
