package lstar

import (
	"context"
	"slices"

	"github.com/rnncheck/rnncheck/dfa"
)

// NewTree returns Kearns and Vazirani's learner, with Rivest and Schapire's
// handling of counterexamples, once it has its first hypothesis. It asks only
// what places a word in a tree of suffixes, so it suits large automata and long
// counterexamples. A hypothesis before the last need not be minimal.
//
// The words that the teacher is given are valid only during the call.
func NewTree(ctx context.Context, alphabet *dfa.Alphabet, teacher dfa.Classifier) (Learner, error) {
	t := &tree{root: &node{}}
	if err := t.start(ctx, alphabet, teacher, t); err != nil {
		return nil, err
	}
	t.plant(t.root, t.classes[dfa.Start], dfa.Start)
	if err := t.Refine(ctx, nil); err != nil {
		return nil, err
	}
	return t, nil
}

// tree is a discrimination tree. The root's suffix is the empty word.
type tree struct {
	learner
	root   *node
	leaves []*node
	// sifting has the edges that are on their way down.
	sifting []sift
}

// node is a suffix with a child for each class that it has led to, or else a
// leaf: a state, and the edges into it but its own.
type node struct {
	suffix   dfa.Word
	outcomes []dfa.Class
	children []*node

	state    dfa.State
	incoming []int
}

type sift struct {
	edge int
	at   *node
	// class is the edge's own, once it is past the root.
	class dfa.Class
}

// plant hangs a new state under parent, and starts its edges down the tree.
func (t *tree) plant(parent *node, outcome dfa.Class, q dfa.State) {
	t.leaves = append(t.leaves, parent.add(outcome, q))
	for s := range t.width {
		t.sifting = append(t.sifting, sift{edge: int(q)*t.width + s, at: t.root})
	}
}

func (n *node) add(outcome dfa.Class, q dfa.State) *node {
	leaf := &node{state: q}
	n.outcomes, n.children = append(n.outcomes, outcome), append(n.children, leaf)
	return leaf
}

func (t *tree) separate(edge int, suffix dfa.Word, edgeClass, targetClass dfa.Class) {
	old := t.next[edge]
	fork, class := t.leaves[old], t.classes[old]
	fork.suffix, t.leaves[old] = suffix, fork.add(targetClass, old)
	for _, other := range fork.incoming {
		if other != edge {
			t.sifting = append(t.sifting, sift{other, fork, class})
		}
	}
	fork.incoming = nil
	t.plant(fork, edgeClass, t.promote(edge, class))
}

// close moves every sifting edge down one level with each batch of queries.
func (t *tree) close(ctx context.Context) error {
	for len(t.sifting) > 0 {
		batch := t.sifting
		outcomes, err := t.askEdges(ctx, len(batch), func(i int) (int, dfa.Word) { return batch[i].edge, batch[i].at.suffix })
		if err != nil {
			return err
		}
		t.sifting = make([]sift, 0, len(batch))
		for i, s := range batch {
			if s.at == t.root {
				s.class = outcomes[i]
			}
			branch := slices.Index(s.at.outcomes, outcomes[i])
			if branch < 0 {
				t.plant(s.at, outcomes[i], t.promote(s.edge, s.class))
			} else if s.at = s.at.children[branch]; s.at.children != nil {
				t.sifting = append(t.sifting, s)
			} else {
				t.next[s.edge], s.at.incoming = s.at.state, append(s.at.incoming, s.edge)
			}
		}
	}
	return nil
}
