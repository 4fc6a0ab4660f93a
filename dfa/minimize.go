package dfa

import (
	"cmp"
	"slices"
)

// Minimize returns the smallest automaton that gives every word the same class
// as d. Its states are numbered breadth first, so equal languages give
// identical automata.
func (d *DFA) Minimize() *DFA {
	p := d.hopcroft()
	out := &DFA{alphabet: d.alphabet, width: d.width}
	number := slices.Repeat([]State{-1}, len(p.first))
	number[p.block[Start]] = Start
	for queue := []State{Start}; len(out.classes) < len(queue); {
		q := queue[len(out.classes)]
		out.classes = append(out.classes, d.classes[q])
		for _, to := range d.next[int(q)*d.width:][:d.width] {
			if number[p.block[to]] < 0 {
				number[p.block[to]], queue = State(len(queue)), append(queue, to)
			}
			out.next = append(out.next, number[p.block[to]])
		}
	}
	return out
}

// partition keeps each block's states side by side, its marked ones first.
type partition struct {
	states             []State
	position, block    []int32
	first, end, marked []int32
	touched            []int32
}

// hopcroft partitions the states by the classes that they give to suffixes.
// A split always numbers its smaller half anew, so the blocks not yet used as
// splitters are just those past the loop's counter (Valmari and Lehtinen, 2008).
func (d *DFA) hopcroft() *partition {
	p := partitionByClass(d.classes)
	offsets, sources := d.predecessors()
	var splitter []State
	for b := 1; b < len(p.first); b++ {
		splitter = append(splitter[:0], p.states[p.first[b]:p.end[b]]...)
		for s := range d.width {
			for _, to := range splitter {
				at := int(to)*d.width + s
				for _, from := range sources[offsets[at]:offsets[at+1]] {
					p.mark(from)
				}
			}
			p.split()
		}
	}
	return p
}

func partitionByClass(classes []Class) *partition {
	n := len(classes)
	p := &partition{states: make([]State, n), position: make([]int32, n), block: make([]int32, n)}
	for q := range p.states {
		p.states[q] = State(q)
	}
	slices.SortStableFunc(p.states, func(a, b State) int { return cmp.Compare(classes[a], classes[b]) })
	for i, q := range p.states {
		if i == 0 || classes[q] != classes[p.states[i-1]] {
			p.first, p.end, p.marked = append(p.first, int32(i)), append(p.end, 0), append(p.marked, 0)
		}
		b := len(p.first) - 1
		p.position[q], p.block[q], p.end[b] = int32(i), int32(b), int32(i+1)
	}
	return p
}

// predecessors lists the states that reach q on s at
// sources[offsets[q*width+s]:offsets[q*width+s+1]].
func (d *DFA) predecessors() (offsets []int32, sources []State) {
	offsets, sources = make([]int32, len(d.next)+1), make([]State, len(d.next))
	for i, to := range d.next {
		offsets[int(to)*d.width+i%d.width]++
	}
	for i := 1; i < len(offsets); i++ {
		offsets[i] += offsets[i-1]
	}
	for i, to := range d.next {
		at := int(to)*d.width + i%d.width
		offsets[at]--
		sources[offsets[at]] = State(i / d.width)
	}
	return offsets, sources
}

// mark is called at most once for a state between splits.
func (p *partition) mark(q State) {
	b := p.block[q]
	if p.marked[b] == 0 {
		p.touched = append(p.touched, b)
	}
	from, to := p.position[q], p.first[b]+p.marked[b]
	other := p.states[to]
	p.states[from], p.states[to] = other, q
	p.position[other], p.position[q] = from, to
	p.marked[b]++
}

func (p *partition) split() {
	for _, b := range p.touched {
		first, middle, end := p.first[b], p.first[b]+p.marked[b], p.end[b]
		p.marked[b] = 0
		switch {
		case middle == end:
			continue
		case middle-first <= end-middle:
			p.first[b], end = middle, middle
		default:
			p.end[b], first = middle, middle
		}
		for _, q := range p.states[first:end] {
			p.block[q] = int32(len(p.first))
		}
		p.first, p.end, p.marked = append(p.first, first), append(p.end, end), append(p.marked, 0)
	}
	p.touched = p.touched[:0]
}
