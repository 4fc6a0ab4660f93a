// Package grammar holds the languages on which automaton extraction is
// usually tested: Tomita's seven, and balanced parentheses.
package grammar
