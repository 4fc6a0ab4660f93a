package grammar

import (
	"fmt"

	"github.com/rnncheck/rnncheck/dfa"
)

// table gives each state's successors on 0 and 1, and its class.
type table struct {
	next    []dfa.State
	classes []dfa.Class
}

// tomitas is in the order of Names.
var tomitas = []table{
	{[]dfa.State{1, 0, 1, 1}, []dfa.Class{1, 0}},
	{[]dfa.State{2, 1, 0, 2, 2, 2}, []dfa.Class{1, 0, 0}},
	{[]dfa.State{0, 1, 2, 0, 4, 3, 3, 3, 2, 4}, []dfa.Class{1, 1, 0, 0, 1}},
	{[]dfa.State{1, 0, 2, 0, 3, 0, 3, 3}, []dfa.Class{1, 1, 1, 0}},
	{[]dfa.State{1, 2, 0, 3, 3, 0, 2, 1}, []dfa.Class{1, 0, 0, 0}},
	{[]dfa.State{1, 2, 2, 0, 0, 1}, []dfa.Class{1, 0, 0}},
	{[]dfa.State{0, 1, 2, 1, 2, 3, 4, 3, 4, 4}, []dfa.Class{1, 1, 1, 1, 0}},
	{[]dfa.State{0, 1, 2, 0, 4, 3, 3, 3, 2, 1}, []dfa.Class{1, 1, 0, 0, 1}},
}

func (t table) automaton() *dfa.DFA {
	return must(dfa.New(must(dfa.NewAlphabet("0", "1")), t.next, t.classes)).Minimize()
}

// Tomita returns the minimal automaton of Tomita's nth language, over 0 and 1.
// It panics unless n is from 1 to 7.
//
//  1. 1*
//  2. (10)*
//  3. no odd run of 0s anywhere after an odd run of 1s
//  4. no 000
//  5. an even number of 0s and of 1s
//  6. the count of 0s minus that of 1s is a multiple of 3
//  7. 0*1*0*1*
func Tomita(n int) *dfa.DFA {
	if n < 1 || n > 7 {
		panic(fmt.Sprintf("grammar: there is no Tomita language %d; use 1 to 7", n))
	}
	return tomitas[n-1].automaton()
}
