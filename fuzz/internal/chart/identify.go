package chart

import "github.com/rnncheck/rnncheck/dfa"

// Identifiers is a splitting tree (Lee and Yannakakis, 1996). Any two states
// that differ are told apart by a suffix that both of them have.
type Identifiers struct {
	nodes []split
	leaf  []int
}

// split is a set of states. If it has children, their states differ on symbol
// followed by the suffix of node rest. The root's suffix is the empty word.
type split struct {
	parent, depth int
	symbol        dfa.Symbol
	rest          int
	states        []dfa.State
}

// Identify builds the tree, or reports that stop asked it to give up.
func (c *Chart) Identify(stop func() bool) (*Identifiers, bool) {
	t := &Identifiers{nodes: []split{{}}, leaf: make([]int, c.States())}
	for q := range dfa.State(c.States()) {
		t.nodes[0].states = append(t.nodes[0].states, q)
	}
	t.divide(0, func(q dfa.State) int { return int(c.Class(q)) })
	for size := 0; size < len(t.nodes); {
		size = len(t.nodes)
		for n := range size {
			if len(t.nodes[n].states) > 1 {
				t.refine(c, n)
			}
		}
		if stop() {
			return nil, false
		}
	}
	return t, true
}

// refine splits leaf n on the symbol whose targets part highest in the tree,
// which keeps suffixes short.
func (t *Identifiers) refine(c *Chart, n int) {
	states, best, symbol := t.nodes[n].states, -1, dfa.Symbol(0)
	for _, group := range c.Groups {
		first := t.leaf[c.Next(states[0], group[0])]
		fork := first
		for _, q := range states[1:] {
			if leaf := t.leaf[c.Next(q, group[0])]; leaf != first {
				fork = t.fork(fork, leaf)
			}
		}
		if fork != first && (best < 0 || t.nodes[fork].depth < t.nodes[best].depth) {
			best, symbol = fork, group[0]
		}
	}
	if best < 0 {
		return
	}
	t.nodes[n].symbol, t.nodes[n].rest = symbol, best
	t.divide(n, func(q dfa.State) int {
		child := t.leaf[c.Next(q, symbol)]
		for t.nodes[child].parent != best {
			child = t.nodes[child].parent
		}
		return child
	})
}

// fork returns the lowest common ancestor.
func (t *Identifiers) fork(a, b int) int {
	for a != b {
		if t.nodes[a].depth < t.nodes[b].depth {
			a, b = b, a
		}
		a = t.nodes[a].parent
	}
	return a
}

// divide gives leaf n a child for each value of key, which may read t.leaf.
func (t *Identifiers) divide(n int, key func(dfa.State) int) {
	first, children := len(t.nodes), map[int]int{}
	for _, q := range t.nodes[n].states {
		k := key(q)
		if children[k] == 0 {
			children[k] = len(t.nodes)
			t.nodes = append(t.nodes, split{parent: n, depth: t.nodes[n].depth + 1})
		}
		child := &t.nodes[children[k]]
		child.states = append(child.states, q)
	}
	t.nodes[n].states = nil
	for child := first; child < len(t.nodes); child++ {
		for _, q := range t.nodes[child].states {
			t.leaf[q] = child
		}
	}
}

// Of returns the suffixes that identify q. The empty word is always one.
func (t *Identifiers) Of(q dfa.State) []dfa.Word {
	var suffixes []dfa.Word
	for n := t.leaf[q]; n != 0; {
		n = t.nodes[n].parent
		var w dfa.Word
		for at := n; at != 0; at = t.nodes[at].rest {
			w = append(w, t.nodes[at].symbol)
		}
		suffixes = append(suffixes, w)
	}
	return suffixes
}
