package grammar

import (
	"fmt"
	"strings"

	"github.com/rnncheck/rnncheck/dfa"
)

// guideDepth is the deepest nesting that the guide to parens accepts.
const guideDepth = 32

// parens is by default over the 28 symbols of Weiss, Goldberg and Yahav.
func parens(alphabet *dfa.Alphabet) (Grammar, error) {
	if alphabet == nil {
		alphabet = must(dfa.NewAlphabet(strings.Split("abcdefghijklmnopqrstuvwxyz()", "")...))
	}
	pair, err := alphabet.Word("(", ")")
	if err != nil {
		return Grammar{}, fmt.Errorf("the grammar parens needs the symbols ( and ), but the alphabet is %s", alphabet)
	}
	// A negative depth is final: no later symbol mends an early ")".
	step := func(depth int, s dfa.Symbol) int {
		switch {
		case depth >= 0 && s == pair[0]:
			return depth + 1
		case depth >= 0 && s == pair[1]:
			return depth - 1
		}
		return depth
	}
	class := func(depth int) dfa.Class {
		if depth == 0 {
			return dfa.Accept
		}
		return dfa.Reject
	}
	guide, err := dfa.Build(alphabet, 0, func(depth int, s dfa.Symbol) int {
		if depth = step(depth, s); depth > guideDepth {
			return -1
		}
		return depth
	}, class, 0)
	if err != nil {
		return Grammar{}, err
	}
	moves := make([]int, alphabet.Size())
	moves[pair[0]], moves[pair[1]] = 1, -1
	return Grammar{DFA: guide, Exact: dfa.Func(func(w dfa.Word) dfa.Class {
		// The same as step, with one branch for every four symbols.
		depth, signs := 0, 0
		for ; len(w) >= 4 && signs >= 0; w = w[4:] {
			a := depth + moves[w[0]]
			b := a + moves[w[1]]
			c := b + moves[w[2]]
			depth = c + moves[w[3]]
			signs = a | b | c | depth
		}
		for _, s := range w[:min(len(w), 3)] {
			depth += moves[s]
			signs |= depth
		}
		return class(depth | min(signs, 0))
	})}, nil
}
