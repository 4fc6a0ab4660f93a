package expr

import (
	"hash/maphash"
	"math"
)

// Evaluator gives per-symbol values their numbers, one id at a time.
type Evaluator struct {
	pool *Pool
	id   int
	// values holds the nodes met so far, and vectors the blocks.
	values  map[Value]float64
	vectors map[int32][]float64
}

// At returns an evaluator that takes every step's id to be id.
func (p *Pool) At(id int) *Evaluator {
	p.Budget.Spend(4)
	return &Evaluator{pool: p, id: id, values: map[Value]float64{}, vectors: map[int32][]float64{}}
}

// Value returns the number of a known or per-symbol value. It is NaN if a
// table has no row for the id.
func (e *Evaluator) Value(v Value) float64 {
	n := e.pool.Node(v)
	switch n.Op {
	case Constant:
		return v.Float()
	case Token:
		return float64(e.id)
	case Lookup:
		e.pool.Budget.Spend(1)
		b, row := &e.pool.Blocks[n.Block], e.Value(n.A)
		if !(row >= 0 && row < float64(b.Rows)) {
			return math.NaN()
		}
		return b.Matrix[int(row)*b.Stride+int(n.Index)].Float()
	}
	x, ok := e.values[v]
	if !ok {
		e.pool.Budget.Spend(4)
		x = e.compute(n)
		e.values[v] = x
	}
	return x
}

func (e *Evaluator) compute(n *Node) float64 {
	switch n.Op {
	case Dot:
		sum, x := 0.0, e.vector(n)
		e.pool.Budget.SpendProducts(1, len(x))
		for k, w := range e.pool.Row(n) {
			sum += float64(w.Float() * x[k])
		}
		return sum
	case Softmax, LogSoftmax, Rank:
		return e.vector(n)[n.Index]
	case Select:
		if e.Value(n.A) != 0 {
			return e.Value(n.B)
		}
		return e.Value(n.C)
	default:
		return n.Op.Compute(e.Value(n.A), e.Value(n.B))
	}
}

// vector returns a Dot's operand, or the whole result of another block.
func (e *Evaluator) vector(n *Node) []float64 {
	x, ok := e.vectors[n.Block]
	if !ok {
		operand := e.pool.Blocks[n.Block].Vector
		e.pool.Budget.Spend(int64(len(operand)))
		x = make([]float64, len(operand))
		for i, v := range operand {
			x[i] = e.Value(v)
		}
		if n.Op != Dot {
			x = n.Op.across(x)
		}
		e.vectors[n.Block] = x
	}
	return x
}

// Signature identifies a function of one id, whatever its step or pool.
type Signature uint64

// The seed is random so that no file can be made to collide. Only the
// equality of signatures is ever used.
var seed = maphash.MakeSeed()

// Mix returns the signature of s followed by next.
func (s Signature) Mix(next Signature) Signature {
	return Signature(maphash.Comparable(seed, [2]Signature{s, next}))
}

// Signer computes the signatures of one pool's per-symbol values.
type Signer struct {
	pool   *Pool
	nodes  map[Value]Signature
	blocks map[int32]Signature
	tables map[table]Signature
}

type table struct {
	first *Value
	size  int
}

// NewSigner returns a signer for p.
func (p *Pool) NewSigner() *Signer {
	return &Signer{p, map[Value]Signature{}, map[int32]Signature{}, map[table]Signature{}}
}

// Sign returns the signature of a known or per-symbol value.
func (s *Signer) Sign(v Value) Signature {
	if v.Known() {
		return Signature(v)
	}
	sig, ok := s.nodes[v]
	if !ok {
		s.pool.Budget.Spend(8)
		n := s.pool.Node(v)
		sig = Signature(n.Op).Mix(Signature(n.Index)).Mix(s.Sign(n.A)).Mix(s.Sign(n.B)).Mix(s.Sign(n.C))
		if n.Op >= Lookup && n.Op <= Rank {
			sig = sig.Mix(s.block(n.Block))
		}
		s.nodes[v] = sig
	}
	return sig
}

func (s *Signer) block(index int32) Signature {
	sig, ok := s.blocks[index]
	if !ok {
		b := &s.pool.Blocks[index]
		s.pool.Budget.Spend(int64(len(b.Vector)))
		sig = s.table(b.Matrix).Mix(Signature(b.Stride))
		for _, v := range b.Vector {
			sig = sig.Mix(s.Sign(v))
		}
		s.blocks[index] = sig
	}
	return sig
}

func (s *Signer) table(values []Value) Signature {
	if len(values) == 0 {
		return 0
	}
	key := table{&values[0], len(values)}
	sig, ok := s.tables[key]
	if !ok {
		s.pool.Budget.Spend(int64(len(values)) / 2)
		for len(values) > 0 {
			var chunk [32]Value
			values = values[copy(chunk[:], values):]
			sig = sig.Mix(Signature(maphash.Comparable(seed, chunk)))
		}
		sig = sig.Mix(Signature(key.size))
		s.tables[key] = sig
	}
	return sig
}
