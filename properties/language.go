package properties

import "github.com/rnncheck/rnncheck/dfa"

// NeverAccepts is the demand that no word of a language gets class c.
func NeverAccepts(language *dfa.DFA, c dfa.Class) *dfa.DFA { return demand(language, dfa.Not(c)) }

// AlwaysAccepts is the demand that every word of a language gets class c.
func AlwaysAccepts(language *dfa.DFA, c dfa.Class) *dfa.DFA { return demand(language, c) }

func demand(language *dfa.DFA, wanted dfa.Class) *dfa.DFA {
	return language.Map(func(c dfa.Class) dfa.Class {
		if c == dfa.Accept {
			return wanted
		}
		return dfa.Any
	})
}
