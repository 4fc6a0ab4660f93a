package dfa

import "slices"

type pair struct{ a, b State }

// Product returns the minimal automaton that gives each word the class
// combine(a's class, b's class). It panics if the alphabets differ.
func Product(a, b *DFA, combine func(x, y Class) Class) (*DFA, error) {
	a.mustShareAlphabet(b)
	d, err := Build(a.alphabet, pair{},
		func(p pair, s Symbol) pair { return pair{a.Next(p.a, s), b.Next(p.b, s)} },
		func(p pair) Class { return combine(a.classes[p.a], b.classes[p.b]) }, 0)
	if err != nil {
		return nil, err
	}
	return d.Minimize(), nil
}

// Difference returns the first of the shortest words to which a and b give
// different classes. It panics if the alphabets differ.
func Difference(a, b *DFA) (Word, bool) {
	a.mustShareAlphabet(b)
	return separate(a, b, pair{})
}

// Separate returns the first of the shortest suffixes that lead p and q to
// different classes. It may be the empty word.
func (d *DFA) Separate(p, q State) (Word, bool) { return separate(d, d, pair{p, q}) }

func separate(a, b *DFA, start pair) (Word, bool) {
	return shortest(a.width, start,
		func(p pair, s Symbol) pair { return pair{a.Next(p.a, s), b.Next(p.b, s)} },
		func(p pair) bool { return a.classes[p.a] != b.classes[p.b] })
}

// Shortest returns the first of the shortest words that lead from a state to
// one that meets goal.
func (d *DFA) Shortest(from State, goal func(State) bool) (Word, bool) {
	return shortest(d.width, from, d.Next, goal)
}

func shortest[K comparable](width int, start K, step func(K, Symbol) K, goal func(K) bool) (Word, bool) {
	type node struct {
		key    K
		parent int
		symbol Symbol
	}
	if goal(start) {
		return Word{}, true
	}
	nodes, seen := []node{{key: start}}, map[K]bool{start: true}
	for at := 0; at < len(nodes); at++ {
		for s := range Symbol(width) {
			key := step(nodes[at].key, s)
			if goal(key) {
				w := Word{s}
				for i := at; i > 0; i = nodes[i].parent {
					w = append(w, nodes[i].symbol)
				}
				slices.Reverse(w)
				return w, true
			}
			if !seen[key] {
				seen[key], nodes = true, append(nodes, node{key, at, s})
			}
		}
	}
	return nil, false
}

// Access returns, for each state, the first of the shortest words that reach
// it. The start has the empty word; a state that nothing reaches has nil.
func (d *DFA) Access() []Word {
	words := make([]Word, d.States())
	words[Start] = Word{}
	for queue := []State{Start}; len(queue) > 0; queue = queue[1:] {
		for s := range Symbol(d.width) {
			if to := d.Next(queue[0], s); words[to] == nil {
				words[to], queue = Concat(words[queue[0]], Word{s}), append(queue, to)
			}
		}
	}
	return words
}
