package dfa

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// MaxTransitions bounds states times symbols in an automaton that [Build] makes.
const MaxTransitions = 1 << 26

// ErrTooLarge is returned when an automaton would pass its size limit.
var ErrTooLarge = errors.New("the automaton is too large")

// State numbers a state from zero.
type State int32

// Start is every automaton's first state.
const Start State = 0

// DFA is a complete deterministic automaton with a class for each state.
type DFA struct {
	alphabet *Alphabet
	width    int
	next     []State
	classes  []Class
}

// New returns the automaton in which state q has class classes[q] and goes to
// next[q*alphabet.Size()+s] on symbol s. It keeps both slices: the caller must
// not change them afterwards.
func New(alphabet *Alphabet, next []State, classes []Class) (*DFA, error) {
	if len(classes) == 0 || len(next) != len(classes)*alphabet.Size() {
		return nil, fmt.Errorf("%d states over %d symbols cannot have %d transitions", len(classes), alphabet.Size(), len(next))
	}
	for _, q := range next {
		if q < 0 || int(q) >= len(classes) {
			return nil, fmt.Errorf("a transition leads to state %d, but there are %d states", q, len(classes))
		}
	}
	return &DFA{alphabet, alphabet.Size(), next, classes}, nil
}

// Constant returns the automaton that gives every word one class.
func Constant(alphabet *Alphabet, c Class) *DFA {
	return &DFA{alphabet, alphabet.Size(), make([]State, alphabet.Size()), []Class{c}}
}

// Build explores an automaton whose states are values of K, numbering them
// breadth first. It returns [ErrTooLarge] past maxStates, if that is positive,
// or past [MaxTransitions].
func Build[K comparable](alphabet *Alphabet, start K, step func(K, Symbol) K, class func(K) Class, maxStates int) (*DFA, error) {
	d := &DFA{alphabet: alphabet, width: alphabet.Size()}
	if limit := MaxTransitions / d.width; maxStates <= 0 || maxStates > limit {
		maxStates = limit
	}
	keys, number := []K{start}, map[K]State{start: Start}
	for q := 0; q < len(keys); q++ {
		d.classes = append(d.classes, class(keys[q]))
		for s := range Symbol(d.width) {
			key := step(keys[q], s)
			to, seen := number[key]
			if !seen {
				if len(keys) == maxStates {
					return nil, fmt.Errorf("%w: over %d states", ErrTooLarge, maxStates)
				}
				to = State(len(keys))
				number[key], keys = to, append(keys, key)
			}
			d.next = append(d.next, to)
		}
	}
	return d, nil
}

// Alphabet returns the symbols that d reads.
func (d *DFA) Alphabet() *Alphabet { return d.alphabet }

// States is the number of states.
func (d *DFA) States() int { return len(d.classes) }

// Next returns the state that follows q on s.
func (d *DFA) Next(q State, s Symbol) State { return d.next[int(q)*d.width+int(s)] }

// Class returns the class of the words that end in q.
func (d *DFA) Class(q State) Class { return d.classes[q] }

// Walk returns the state that w leads to from q.
func (d *DFA) Walk(q State, w Word) State {
	for _, s := range w {
		q = d.next[int(q)*d.width+int(s)]
	}
	return q
}

// Run returns the class of w.
func (d *DFA) Run(w Word) Class { return d.classes[d.Walk(Start, w)] }

// Path returns the len(w)+1 states that w passes through.
func (d *DFA) Path(w Word) []State {
	path := make([]State, len(w)+1)
	for i, s := range w {
		path[i+1] = d.Next(path[i], s)
	}
	return path
}

// Classify makes d a [Classifier]. It never fails.
func (d *DFA) Classify(ctx context.Context, words []Word) ([]Class, error) {
	return Func(d.Run).Classify(ctx, words)
}

// Classes returns the distinct classes of the states, in order.
func (d *DFA) Classes() []Class { return slices.Compact(slices.Sorted(slices.Values(d.classes))) }

// Map returns d with each class c replaced by f(c).
func (d *DFA) Map(f func(Class) Class) *DFA {
	classes := make([]Class, len(d.classes))
	for q, c := range d.classes {
		classes[q] = f(c)
	}
	return &DFA{d.alphabet, d.width, d.next, classes}
}

// Over returns the minimal automaton that reads another alphabet, matching
// symbols by name. A word with a symbol that d lacks has class missing.
func (d *DFA) Over(alphabet *Alphabet, missing Class) *DFA {
	width, sink := alphabet.Size(), State(d.States())
	next := slices.Repeat([]State{sink}, (d.States()+1)*width)
	for s, name := range alphabet.names {
		if old, ok := d.alphabet.Lookup(name); ok {
			for q := range sink {
				next[int(q)*width+s] = d.Next(q, old)
			}
		}
	}
	return (&DFA{alphabet, width, next, append(slices.Clone(d.classes), missing)}).Minimize()
}

// WithEmpty returns the minimal automaton that gives the empty word class c
// and agrees with d on every other word.
func (d *DFA) WithEmpty(c Class) *DFA {
	next := slices.Concat(d.next[:d.width], d.next)
	for i := range next {
		next[i]++
	}
	return (&DFA{d.alphabet, d.width, next, slices.Concat([]Class{c}, d.classes)}).Minimize()
}

// Equal reports whether d and e have the same alphabet and give every word the
// same class.
func (d *DFA) Equal(e *DFA) bool {
	if !d.alphabet.Equal(e.alphabet) {
		return false
	}
	d, e = d.Minimize(), e.Minimize()
	return slices.Equal(d.next, e.next) && slices.Equal(d.classes, e.classes)
}

// mustShareAlphabet panics, because symbols of two alphabets are unrelated
// numbers and any answer would be wrong in silence.
func (d *DFA) mustShareAlphabet(e *DFA) {
	if !d.alphabet.Equal(e.alphabet) {
		panic("dfa: the automata have different alphabets; align them with Over")
	}
}
