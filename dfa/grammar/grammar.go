package grammar

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rnncheck/rnncheck/dfa"
)

// Grammar is a built-in language.
type Grammar struct {
	// DFA is the language if Exact is nil. Otherwise it only guides a search:
	// it agrees with Exact up to some depth of nesting and rejects past it.
	DFA *dfa.DFA
	// Exact decides a language that no DFA does.
	Exact dfa.Classifier
}

// Names lists what [Lookup] knows.
func Names() []string {
	return []string{"tomita1", "tomita2", "tomita3", "tomita4", "tomita5", "tomita6", "tomita7", "tomita3-adjacent", "parens"}
}

// Lookup returns a language over an alphabet, or over its own if that is nil.
// Symbols are matched by name. The Tomita languages reject a word with any
// symbol but 0 and 1; parens ignores every symbol but ( and ).
func Lookup(name string, alphabet *dfa.Alphabet) (Grammar, error) {
	i := slices.Index(Names(), strings.ToLower(name))
	switch {
	case i < 0:
		return Grammar{}, fmt.Errorf("there is no grammar %q; use one of %s", name, strings.Join(Names(), ", "))
	case i == len(tomitas):
		return parens(alphabet)
	case alphabet == nil:
		return Grammar{DFA: tomitas[i].automaton()}, nil
	}
	if _, err := alphabet.Word("0", "1"); err != nil {
		return Grammar{}, fmt.Errorf("the grammar %s needs the symbols 0 and 1, but the alphabet is %s", name, alphabet)
	}
	return Grammar{DFA: tomitas[i].automaton().Over(alphabet, dfa.Reject)}, nil
}

// must unwraps a result built from this package's own constants.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
