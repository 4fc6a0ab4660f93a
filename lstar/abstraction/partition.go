package abstraction

import (
	"cmp"
	"math"
	"slices"
)

// splitter numbers the side of a boundary on which a vector lies.
type splitter interface {
	side(x []float32) uint64
}

// cell is a node of a decision tree, and a leaf until it is split.
type cell struct {
	splitter splitter
	children map[uint64]*cell
}

type partition struct {
	root               *cell
	firstSplit, splits int
}

func (p *partition) locate(x []float32) *cell {
	c := p.root
	for c.splitter != nil {
		side := c.splitter.side(x)
		if c.children[side] == nil {
			c.children[side] = &cell{}
		}
		c = c.children[side]
	}
	return c
}

// split parts x from old[0] at least, and reports false only if nothing can.
// Where the SVM fails to, a cut along one coordinate does.
func (p *partition) split(c *cell, old [][]float32, x []float32) bool {
	var s splitter
	if p.splits == 0 {
		s = furthestCuts(old, x, p.firstSplit)
	} else {
		s = fitSVM(old, x)
	}
	if s.side(x) == s.side(old[0]) {
		if s = furthestCuts(old[:1], x, 1); s.side(x) == s.side(old[0]) {
			return false
		}
	}
	c.splitter, c.children = s, map[uint64]*cell{}
	p.splits++
	return true
}

type cut struct {
	coordinate int
	at, gap    float64
}

type cuts []cut

func (cs cuts) side(x []float32) (side uint64) {
	for i, c := range cs {
		if float64(x[c.coordinate]) > c.at {
			side |= 1 << i
		}
	}
	return side
}

// furthestCuts halves the gap between x and the mean of old, on the coordinates
// where it is widest.
func furthestCuts(old [][]float32, x []float32, count int) cuts {
	all := make(cuts, len(x))
	for i := range x {
		mean := 0.0
		for _, o := range old {
			mean += float64(o[i])
		}
		mean /= float64(len(old))
		all[i] = cut{i, (mean + float64(x[i])) / 2, math.Abs(mean - float64(x[i]))}
	}
	slices.SortStableFunc(all, func(a, b cut) int { return cmp.Compare(b.gap, a.gap) })
	return all[:min(count, len(all))]
}
