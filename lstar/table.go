package lstar

import (
	"context"
	"encoding/binary"

	"github.com/rnncheck/rnncheck/dfa"
)

// NewLStar returns Angluin's learner, with Rivest and Schapire's handling of
// counterexamples, once it has its first hypothesis. It tries every suffix after
// every transition, so it needs few counterexamples and many queries.
//
// The words that the teacher is given are valid only during the call.
func NewLStar(ctx context.Context, alphabet *dfa.Alphabet, teacher dfa.Classifier) (Learner, error) {
	t := &table{suffixes: []dfa.Word{{}}, owners: []int{-1}}
	if err := t.start(ctx, alphabet, teacher, t); err != nil {
		return nil, err
	}
	if err := t.Refine(ctx, nil); err != nil {
		return nil, err
	}
	return t, nil
}

// table is an observation table. A row is its cells as varints, and the first
// cell is the word's own class.
type table struct {
	learner
	suffixes []dfa.Word
	// first is the empty word's row, and rows are the edges'.
	first []byte
	rows  [][]byte
	// owners has the edge whose row is each state's.
	owners []int
	// filled is how many cells each row has.
	filled int
	states map[string]dfa.State
	// placed is how many edges have their target.
	placed int
}

func (t *table) separate(_ int, suffix dfa.Word, _, _ dfa.Class) {
	t.suffixes = append(t.suffixes, suffix)
}

func (t *table) close(ctx context.Context) error {
	if t.filled < len(t.suffixes) {
		if err := t.addColumn(ctx); err != nil {
			return err
		}
	}
	for t.placed < len(t.next) {
		if err := t.addRows(ctx); err != nil {
			return err
		}
		for ; t.placed < len(t.rows); t.placed++ {
			row := t.rows[t.placed]
			q, known := t.states[string(row)]
			if !known {
				class, _ := binary.Varint(row)
				q = t.promote(t.placed, dfa.Class(class))
				t.states[string(row)], t.owners = q, append(t.owners, t.placed)
			}
			t.next[t.placed] = q
		}
	}
	return nil
}

func (t *table) addColumn(ctx context.Context) error {
	suffix := t.suffixes[t.filled]
	class, err := t.askOne(ctx, nil, suffix)
	if err != nil {
		return err
	}
	column, err := t.askEdges(ctx, len(t.rows), func(edge int) (int, dfa.Word) { return edge, suffix })
	if err != nil {
		return err
	}
	t.first = binary.AppendVarint(t.first, int64(class))
	t.states = map[string]dfa.State{string(t.first): dfa.Start}
	for edge, class := range column {
		t.rows[edge] = binary.AppendVarint(t.rows[edge], int64(class))
	}
	for q, edge := range t.owners[1:] {
		t.states[string(t.rows[edge])] = dfa.State(q + 1)
	}
	t.filled, t.placed = t.filled+1, 0
	// The column was added to tell an edge from every state.
	for _, row := range t.rows {
		if _, known := t.states[string(row)]; !known {
			return nil
		}
	}
	if len(t.rows) > 0 {
		return ErrInconsistent
	}
	return nil
}

// addRows fills the rows of the newest states' edges.
func (t *table) addRows(ctx context.Context) error {
	from, n := len(t.rows), t.filled
	cells, err := t.askEdges(ctx, (len(t.next)-from)*n, func(i int) (int, dfa.Word) { return from + i/n, t.suffixes[i%n] })
	for ; len(cells) > 0; cells = cells[n:] {
		row := make([]byte, 0, n)
		for _, class := range cells[:n] {
			row = binary.AppendVarint(row, int64(class))
		}
		t.rows = append(t.rows, row)
	}
	return err
}
