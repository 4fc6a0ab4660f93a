package rnn

// Padding is what a model's graph does about padding, apart from the ids that
// its [Definition] masks wherever they stand. The zero value does nothing.
type Padding struct {
	// ByLength says that the graph is given each word's length or mask, so that
	// padding never reaches its cell.
	ByLength bool
	// Trailing, if set, is a masked id that the graph skips only at a word's end.
	Trailing *int32
}

// Reserves reports whether id can only be padding, and so is no symbol.
func (p Padding) Reserves(id int32) bool { return p.Trailing != nil && *p.Trailing == id }

// EndOnly reports whether padding with id is known to be skipped only after a word.
func (p Padding) EndOnly(id int32) bool { return p.ByLength || p.Reserves(id) }
