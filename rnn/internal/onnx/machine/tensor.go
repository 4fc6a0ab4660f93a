package machine

import (
	"slices"

	"github.com/rnncheck/rnncheck/rnn/internal/onnx/expr"
	"github.com/rnncheck/rnncheck/rnn/internal/onnx/graph"
	"github.com/rnncheck/rnncheck/rnn/internal/source"
)

// Tensor is a row-major array, or a sequence of them. Its elements never
// change once an operator has returned it.
type Tensor struct {
	Type graph.Type
	Dims []int
	Data []expr.Value

	list   []*Tensor
	isList bool
	// static says that it depends on the weights alone.
	static bool
	// flipped is the tensor with its last two axes swapped, once needed.
	flipped *Tensor
}

// NewTensor returns a tensor of zeros, paid for from the budget.
func NewTensor(budget *expr.Budget, kind graph.Type, dims ...int) *Tensor {
	size := checkedSize(dims)
	budget.Spend(int64(size) + 16)
	return &Tensor{Type: kind, Dims: dims, Data: make([]expr.Value, size)}
}

func (c *call) zeros(kind graph.Type, dims ...int) *Tensor {
	return NewTensor(c.pool.Budget, kind, dims...)
}

// checkedSize bounds the product of the dimensions that are not zero, so that
// no product of some of them can overflow.
func checkedSize(dims []int) int {
	if len(dims) > graph.MaxRank {
		misfit("a tensor has over %d dimensions", graph.MaxRank)
	}
	span := int64(1)
	for _, d := range dims {
		if d < 0 {
			misfit("the shape %v is negative", dims)
		}
		if span *= int64(max(d, 1)); span > source.MaxTensorValues {
			expr.Fail(expr.ErrTooCostly)
		}
	}
	return size(dims)
}

func size(dims []int) int {
	n := 1
	for _, d := range dims {
		n *= d
	}
	return n
}

func (t *Tensor) reshaped(dims ...int) *Tensor {
	if checkedSize(dims) != len(t.Data) {
		misfit("the shape %v cannot become %v", t.Dims, dims)
	}
	return &Tensor{Type: t.Type, Dims: dims, Data: t.Data, static: t.static}
}

func constant(x float64) *Tensor {
	return &Tensor{Type: graph.Float32, Data: []expr.Value{expr.Number(x)}, static: true}
}

func (c *call) intVector(values []int) *Tensor {
	t := c.zeros(graph.Int64, len(values))
	for i, n := range values {
		t.Data[i] = expr.Int(n)
	}
	return t
}

// axisOf checks an axis, which may count from the end.
func axisOf(axis, rank int) int {
	if axis < -rank || axis >= rank {
		misfit("a tensor of %d dimensions has no axis %d", rank, axis)
	}
	return (axis + rank) % rank
}

// axisSet checks a list of axes and marks them.
func axisSet(axes []int, rank int) []bool {
	set := make([]bool, rank)
	for _, a := range axes {
		if a = axisOf(a, rank); set[a] {
			misfit("axis %d is given twice", a)
		}
		set[a] = true
	}
	return set
}

func strides(dims []int) []int {
	s, step := make([]int, len(dims)), 1
	for i := len(dims) - 1; i >= 0; i-- {
		s[i], step = step, step*dims[i]
	}
	return s
}

// view copies out the elements of t that are at offset plus multiples of steps.
func (c *call) view(t *Tensor, dims, steps []int, offset int) *Tensor {
	out := c.zeros(t.Type, dims...)
	out.static = t.static && c.static
	at := make([]int, len(dims))
	for i := range out.Data {
		out.Data[i] = t.Data[offset]
		for a := len(dims) - 1; a >= 0; a-- {
			if at[a]++; at[a] < dims[a] {
				offset += steps[a]
				break
			}
			at[a], offset = 0, offset-steps[a]*(dims[a]-1)
		}
	}
	return out
}

func (c *call) permute(t *Tensor, order ...int) *Tensor {
	if len(order) != len(t.Dims) {
		misfit("%v does not order the axes of %v", order, t.Dims)
	}
	axisSet(order, len(order))
	dims, steps, from := make([]int, len(order)), make([]int, len(order)), strides(t.Dims)
	var moved []int
	for i, a := range order {
		a = axisOf(a, len(order))
		dims[i], steps[i] = t.Dims[a], from[a]
		if dims[i] != 1 {
			moved = append(moved, a)
		}
	}
	if slices.IsSorted(moved) {
		return t.reshaped(dims...)
	}
	return c.view(t, dims, steps, 0)
}

func (c *call) moveAxis(t *Tensor, from, to int) *Tensor {
	order := slices.Delete(count(len(t.Dims)), from, from+1)
	return c.permute(t, slices.Insert(order, to, from)...)
}

// flip swaps the last two axes.
func (c *call) flip(t *Tensor) *Tensor {
	if len(t.Dims) < 2 {
		misfit("the shape %v is not a matrix's", t.Dims)
	}
	if t.flipped == nil {
		t.flipped = c.moveAxis(t, len(t.Dims)-1, len(t.Dims)-2)
		t.flipped.flipped, t.flipped.static = t, t.static
	}
	return t.flipped
}

// count returns 0, 1, ..., n-1.
func count(n int) []int {
	list := make([]int, n)
	for i := range list {
		list[i] = i
	}
	return list
}

// cut returns length positions of an axis, from start.
func (c *call) cut(t *Tensor, axis, start, length int) *Tensor {
	dims, steps := slices.Clone(t.Dims), strides(t.Dims)
	dims[axis] = length
	if size(dims[:axis]) == 1 {
		return &Tensor{Type: t.Type, Dims: dims, Data: t.Data[start*steps[axis]:][:size(dims)]}
	}
	return c.view(t, dims, steps, start*steps[axis])
}

// at returns one position of an axis, without that axis.
func (c *call) at(t *Tensor, axis, position int) *Tensor {
	return c.cut(t, axis, position, 1).reshaped(without(t.Dims, axis)...)
}

func without(dims []int, axis int) []int { return slices.Delete(slices.Clone(dims), axis, axis+1) }

func commonShape(a, b []int) []int {
	if len(a) < len(b) {
		a, b = b, a
	}
	dims := slices.Clone(a)
	tail := dims[len(a)-len(b):]
	for i, d := range b {
		if tail[i] == 1 {
			tail[i] = d
		} else if d != 1 && d != tail[i] {
			misfit("the shapes %v and %v do not broadcast", a, b)
		}
	}
	return dims
}

// broadcast stretches t to dims, which come from commonShape.
func (c *call) broadcast(t *Tensor, dims []int) *Tensor {
	if checkedSize(dims) == len(t.Data) {
		return t.reshaped(dims...)
	}
	steps := make([]int, len(dims))
	for i, step := range strides(t.Dims) {
		if t.Dims[i] != 1 {
			steps[len(dims)-len(t.Dims)+i] = step
		}
	}
	return c.view(t, dims, steps, 0)
}

func (c *call) join(parts []*Tensor, axis int) *Tensor {
	if len(parts) == 0 {
		misfit("there is nothing to join")
	}
	axis = axisOf(axis, len(parts[0].Dims))
	dims := slices.Clone(parts[0].Dims)
	dims[axis] = 0
	for _, p := range parts {
		if len(p.Dims) != len(dims) || !slices.Equal(p.Dims[:axis], dims[:axis]) || !slices.Equal(p.Dims[axis+1:], dims[axis+1:]) {
			misfit("the shapes %v and %v cannot be joined", parts[0].Dims, p.Dims)
		}
		dims[axis] = min(dims[axis]+p.Dims[axis], endless)
	}
	out, outer := c.zeros(parts[0].Type, dims...), size(dims[:axis])
	c.pool.Budget.Spend(int64(outer) * int64(len(parts)))
	rest := out.Data
	for i := range outer {
		for _, p := range parts {
			run := len(p.Data) / outer
			rest = rest[copy(rest, p.Data[i*run:][:run]):]
		}
	}
	return out
}

func (c *call) stack(parts []*Tensor, axis int) *Tensor {
	c.pool.Budget.Spend(24 * int64(len(parts)))
	raised := make([]*Tensor, len(parts))
	for i, p := range parts {
		raised[i] = p.reshaped(slices.Insert(slices.Clone(p.Dims), axisOf(axis, len(p.Dims)+1), 1)...)
	}
	return c.join(raised, axis)
}

// alongAxis calls f on each run of t along an axis, to fill a run of length
// elements in the result.
func (c *call) alongAxis(t *Tensor, axis, length int, f func(dst, src []expr.Value)) *Tensor {
	last, n := len(t.Dims)-1, t.Dims[axis]
	src := c.moveAxis(t, axis, last)
	out := c.zeros(t.Type, append(without(t.Dims, axis), length)...)
	c.pool.Budget.Spend(int64(len(t.Data)))
	for i := 0; i*length < len(out.Data); i++ {
		f(out.Data[i*length:][:length], src.Data[i*n:][:n])
	}
	return c.moveAxis(out, last, axis)
}
