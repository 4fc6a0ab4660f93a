package expr

// maxNesting bounds the sums and products that an expansion descends through.
const maxNesting = 512

// Form is a linear combination of an [Expansion]'s atoms, plus a constant.
type Form struct {
	// Weights is by atom. Those past its end are zero.
	Weights []float64
	// The constant is Bias + EarlyBias. The second is the share that the graph
	// added to values from before the expansion's Step.
	Bias, EarlyBias float64
}

// Constant returns the form's constant term.
func (f *Form) Constant() float64 { return f.Bias + f.EarlyBias }

// Weight returns an atom's weight.
func (f *Form) Weight(slot int) float64 {
	if slot >= len(f.Weights) {
		return 0
	}
	return f.Weights[slot]
}

// Scale multiplies the form by k.
func (f *Form) Scale(k float64) {
	for i := range f.Weights {
		f.Weights[i] *= k
	}
	f.Bias, f.EarlyBias = float64(k*f.Bias), float64(k*f.EarlyBias)
}

// Atom is a value that an expansion does not look into.
type Atom struct {
	Value Value
	// InVector says that it was first met inside a matrix product.
	InVector bool
}

// Expansion writes values as linear combinations of shared atoms. Whatever is
// not linear becomes an atom.
type Expansion struct {
	Pool *Pool
	Step int32
	// Stop, if set, makes further values atoms.
	Stop func(v Value, inVector bool) bool
	// Atoms are in the order in which they were met.
	Atoms []Atom

	slots map[Value]int32
	// vectors has the slot of each element of a block, or -1 for no atom.
	vectors map[int32][]int32
	forms   map[Value]*Form
	symbol  *Evaluator
}

// Fix makes whatever depends only on Step's id a number from now on.
func (e *Expansion) Fix(id int) { e.symbol, e.vectors, e.forms = e.Pool.At(id), nil, nil }

// Expand returns v's form.
func (e *Expansion) Expand(v Value) *Form {
	if e.slots == nil {
		e.slots = map[Value]int32{}
	}
	if e.vectors == nil {
		e.vectors, e.forms = map[int32][]int32{}, map[Value]*Form{}
	}
	f := &Form{}
	e.add(f, v, 1, false, 0)
	return f
}

func (e *Expansion) number(v Value) (float64, bool) {
	if e.symbol != nil && e.Pool.Node(v).First == e.Step && e.Pool.Node(v).Last == e.Step {
		return e.symbol.Value(v), true
	}
	return v.Float(), v.Known()
}

// slot returns v's place among the atoms, or -1 if it is to be expanded.
func (e *Expansion) slot(v Value, inVector bool) int32 {
	if _, ok := e.number(v); ok {
		return -1
	}
	if e.linear(e.Pool.Node(v)) && (e.Stop == nil || !e.Stop(v, inVector)) {
		return -1
	}
	slot, ok := e.slots[v]
	if !ok {
		e.Pool.Budget.Spend(6)
		slot = int32(len(e.Atoms))
		e.slots[v], e.Atoms = slot, append(e.Atoms, Atom{v, inVector})
	}
	return slot
}

func (e *Expansion) linear(n *Node) bool {
	switch n.Op {
	case Add, Sub, Dot:
		return true
	case Mul, Div:
		_, a := e.number(n.A)
		_, b := e.number(n.B)
		return b || a && n.Op == Mul
	default:
		return false
	}
}

func (e *Expansion) grow(f *Form) {
	if missing := len(e.Atoms) - len(f.Weights); missing > 0 {
		e.Pool.Budget.SpendProducts(2, missing)
		f.Weights = append(make([]float64, 0, len(e.Atoms)), f.Weights...)[:len(e.Atoms)]
	}
}

func (e *Expansion) add(f *Form, v Value, scale float64, inVector bool, nesting int) {
	if scale == 0 {
		return
	}
	if x, ok := e.number(v); ok {
		f.Bias += float64(scale * x)
		return
	}
	e.Pool.Budget.Spend(2)
	if nesting++; nesting > maxNesting {
		Fail(Refusal("%s ends a sum of over %d terms", e.Pool.Origin(v), maxNesting))
	}
	if slot := e.slot(v, inVector); slot >= 0 {
		e.grow(f)
		f.Weights[slot] += scale
		return
	}
	n := e.Pool.Node(v)
	switch b, knownB := e.number(n.B); {
	case n.Op == Dot && inVector:
		e.addShared(f, v, scale, nesting)
	case n.Op == Dot:
		e.addDot(f, n, scale, nesting)
	case n.Op == Div:
		e.add(f, n.A, scale/b, inVector, nesting)
	case n.Op == Mul && knownB:
		e.add(f, n.A, float64(scale*b), inVector, nesting)
	case n.Op == Mul:
		a, _ := e.number(n.A)
		e.add(f, n.B, float64(scale*a), inVector, nesting)
	case n.Last < e.Step && (n.A.Known() || n.B.Known()):
		x, sign, offset, _ := n.Scaled()
		f.EarlyBias += float64(scale * offset)
		e.add(f, x, float64(scale*sign), inVector, nesting)
	case n.Op == Sub:
		e.add(f, n.A, scale, inVector, nesting)
		e.add(f, n.B, -scale, inVector, nesting)
	default:
		e.add(f, n.A, scale, inVector, nesting)
		e.add(f, n.B, scale, inVector, nesting)
	}
}

func (e *Expansion) addDot(f *Form, n *Node, scale float64, nesting int) {
	vector := e.Pool.Blocks[n.Block].Vector
	slots, ok := e.vectors[n.Block]
	if !ok {
		e.Pool.Budget.Spend(int64(len(vector)))
		slots = make([]int32, len(vector))
		for k, v := range vector {
			slots[k] = e.slot(v, true)
		}
		e.vectors[n.Block] = slots
	}
	e.Pool.Budget.SpendProducts(1, len(vector))
	e.grow(f)
	for k, w := range e.Pool.Row(n) {
		if weight := float64(scale * w.Float()); slots[k] >= 0 {
			f.Weights[slots[k]] += weight
		} else {
			e.add(f, vector[k], weight, true, nesting)
		}
	}
}

// addShared adds a Dot that feeds another, and so is met once for each row.
func (e *Expansion) addShared(f *Form, v Value, scale float64, nesting int) {
	inner, ok := e.forms[v]
	if !ok {
		inner = &Form{}
		e.addDot(inner, e.Pool.Node(v), 1, nesting)
		e.Pool.Budget.Spend(int64(len(inner.Weights)))
		e.forms[v] = inner
	}
	e.Pool.Budget.SpendProducts(1, len(inner.Weights))
	e.grow(f)
	for k, w := range inner.Weights {
		f.Weights[k] += float64(scale * w)
	}
	f.Bias += float64(scale * inner.Bias)
	f.EarlyBias += float64(scale * inner.EarlyBias)
}
