package machine

import (
	"math"
	"slices"

	"github.com/rnncheck/rnncheck/rnn/internal/onnx/expr"
	"github.com/rnncheck/rnncheck/rnn/internal/onnx/graph"
)

// Trace records every choice that a run made on known values. Sizes and
// counters are linear in the word's length as long as those choices come out
// the same, so the traces at two lengths show whether any longer word would
// take another path through the graph.
type Trace struct {
	order []*graph.Node
	notes map[*graph.Node][]notes
}

type noteKind int

const (
	// margin is a value whose sign decides something.
	margin noteKind = iota
	// fixed is an operand of a function that is not linear, so must not vary.
	fixed
	// left and right are the factors of a product, of which one must not vary.
	left
	right
	noteKinds
)

// notes is what one execution of a node recorded.
type notes [noteKinds][]float64

func (c *call) note(kind noteKind, x float64) {
	if c.trace != nil && !c.static {
		c.pool.Budget.Spend(4)
		c.notes[kind] = append(c.notes[kind], x)
	}
}

func (c *call) noteMargins(values ...int) {
	for _, n := range values {
		c.note(margin, float64(n))
	}
}

func (c *call) noteFixed(values []expr.Value) {
	if c.trace == nil || c.static {
		return
	}
	for _, v := range values {
		if v.Known() {
			c.note(fixed, v.Float())
		}
	}
}

// noteOperands records an operation on two known values.
func (c *call) noteOperands(op expr.Op, a, b float64) {
	switch op {
	case expr.Add, expr.Sub:
	case expr.Mul:
		c.note(left, a)
		c.note(right, b)
	case expr.Div:
		c.note(fixed, b)
	case expr.Max, expr.Min, expr.Less, expr.Equal, expr.Abs:
		c.note(margin, a-b)
	case expr.Quotient, expr.Remainder, expr.Modulo:
		c.note(margin, a)
		c.note(fixed, b)
		c.note(fixed, math.Mod(a, b))
	case expr.Floor, expr.Ceil, expr.Trunc:
		c.note(fixed, a-math.Floor(a))
	default:
		c.note(fixed, a)
		c.note(fixed, b)
	}
}

func (c *call) flush() {
	if !slices.ContainsFunc(c.notes[:], func(list []float64) bool { return len(list) > 0 }) {
		return
	}
	t := c.trace
	if t.notes == nil {
		t.notes = map[*graph.Node][]notes{}
	}
	if t.notes[c.node] == nil {
		t.order = append(t.order, c.node)
	}
	t.notes[c.node] = append(t.notes[c.node], c.notes)
}

// Unsettled returns a node that may act otherwise on a word up to more symbols
// longer than next's, or nil. The word of next is one longer than that of t.
func (t *Trace) Unsettled(next *Trace, more int) *graph.Node {
	for _, n := range next.order {
		before, after := t.notes[n], next.notes[n]
		for _, c := range columns(before, after, margin) {
			if !c.keepsSign(float64(more)) {
				return n
			}
		}
		for _, c := range columns(before, after, fixed) {
			if !c.constant() {
				return n
			}
		}
		rights := columns(before, after, right)
		for i, c := range columns(before, after, left) {
			if !c.constant() && !rights[i].constant() {
				return n
			}
		}
	}
	return nil
}

// column holds the values that one element took in each of two runs.
type column [2][]float64

// columns tells a node's elements apart if their number never changes, and
// otherwise pools them.
func columns(before, after []notes, kind noteKind) []column {
	width := len(after[0][kind])
	for _, n := range slices.Concat(before, after) {
		if len(n[kind]) != width {
			width = 1
			break
		}
	}
	cols := make([]column, width)
	for run, executions := range [][]notes{before, after} {
		for _, n := range executions {
			for i, x := range n[kind] {
				cols[i%width][run] = append(cols[i%width][run], x)
			}
		}
	}
	return cols
}

func (c column) constant() bool {
	all := slices.Concat(c[0], c[1])
	return len(all) == 0 || slices.Min(all) == slices.Max(all)
}

// keepsSign reports whether each value that is new in the second run is moving
// away from zero, or too slowly to reach it in the given number of runs.
func (c column) keepsSign(runs float64) bool {
	old := slices.Sorted(slices.Values(c[0]))
	if len(old) == 0 {
		return len(c[1]) == 0
	}
	low, high := old[0], old[len(old)-1]
	for _, x := range c[1] {
		_, seen := slices.BinarySearch(old, x)
		switch {
		case seen:
		case x > high && (high > 0 || x+(x-high)*runs < 0):
		case x < low && (low < 0 || x+(x-low)*runs > 0):
		default:
			return false
		}
	}
	return true
}
