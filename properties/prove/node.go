package prove

import (
	"slices"
	"sync"

	"github.com/rnncheck/rnncheck/dfa"
	"github.com/rnncheck/rnncheck/properties/prove/certificate"
	"github.com/rnncheck/rnncheck/rnn/bounds"
)

var spareSets = sync.Pool{New: func() any { return new(bounds.Set) }}

func spareSet() *bounds.Set { return spareSets.Get().(*bounds.Set) }

// node is a set of an unrolling.
type node struct {
	parent   *node
	children []*node
	// kind is as in [certificate.Tree], once it is known.
	kind  int32
	axis  int
	level float32
	// symbol led here, if the parent was expanded.
	symbol dfa.Symbol
	state  dfa.State
	// depth counts symbols from the root.
	depth int
	// set is kept while the node is open or loose.
	set  *bounds.Set
	size float32
}

func (n *node) child(kind int32) *node {
	n.kind = kind
	return &node{parent: n, state: n.state, depth: n.depth, set: spareSet()}
}

func (n *node) release() {
	if n.set != nil {
		spareSets.Put(n.set)
		n.set = nil
	}
}

func (n *node) path() (w dfa.Word) {
	for ; n.parent != nil; n = n.parent {
		if n.parent.kind == certificate.Expand {
			w = append(w, n.symbol)
		}
	}
	slices.Reverse(w)
	return w
}

func (n *node) encode(t *certificate.Tree) {
	if t.Nodes = append(t.Nodes, n.kind); n.kind == certificate.Split {
		t.Axes, t.Levels = append(t.Axes, int32(n.axis)), append(t.Levels, n.level)
	}
	for _, c := range n.children {
		c.encode(t)
	}
}
