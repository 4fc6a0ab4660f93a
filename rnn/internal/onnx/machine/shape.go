package machine

import (
	"math"
	"slices"

	"github.com/rnncheck/rnncheck/rnn/internal/onnx/expr"
	"github.com/rnncheck/rnncheck/rnn/internal/onnx/graph"
)

// noInput is an input number for lists that are only ever attributes.
const noInput = math.MaxInt

func (c *call) constant() *Tensor {
	if t := c.attribute("value").Tensor; t != nil {
		return c.load(t)
	}
	for _, form := range []struct {
		name string
		kind graph.Type
	}{{"value_int", graph.Int64}, {"value_float", graph.Float32}, {"value_ints", graph.Int64}, {"value_floats", graph.Float32}} {
		if a := c.attribute(form.name); a != noAttribute {
			t := c.zeros(form.kind, len(a.Numbers))
			for i, x := range a.Numbers {
				t.Data[i] = expr.Number(x)
			}
			if form.name[len(form.name)-1] != 's' {
				return t.reshaped()
			}
			return t
		}
	}
	refuse("it holds no plain numbers")
	return nil
}

// sizes returns input i as a shape.
func (c *call) sizes(i int) []int {
	c.input(i)
	dims := c.ints("", i)
	c.noteMargins(dims...)
	if len(dims) > graph.MaxRank {
		misfit("a shape has over %d dimensions", graph.MaxRank)
	}
	return dims
}

func (c *call) constantOfShape() *Tensor {
	fill := constant(0)
	if t := c.attribute("value").Tensor; t != nil {
		fill = c.load(t).reshaped()
	}
	out := c.broadcast(fill, c.sizes(0))
	out.static = false
	return out
}

func (c *call) arange() *Tensor {
	var x [3]float64
	for i := range x {
		if v := c.scalar(c.input(i)); v.Known() {
			x[i] = v.Float()
		} else {
			x[i] = float64(c.index(v))
		}
	}
	start, steps := x[0], (x[1]-x[0])/x[2]
	c.note(margin, steps)
	c.note(fixed, x[2])
	c.note(fixed, steps-math.Floor(steps))
	out := c.zeros(c.in[0].Type, max(toInt(math.Ceil(steps)), 0))
	for i := range out.Data {
		out.Data[i] = expr.Number(start + float64(float64(i)*x[2]))
	}
	return out
}

func (c *call) eye() *Tensor {
	x, shift := c.input(0), c.int("k", 0)
	if len(x.Dims) != 2 {
		misfit("the shape %v is not a matrix's", x.Dims)
	}
	c.note(fixed, float64(len(x.Data)))
	out := c.zeros(graph.Type(c.int("dtype", int(x.Type))), x.Dims...)
	for i := range out.Data {
		if i%x.Dims[1] == i/x.Dims[1]+shift {
			out.Data[i] = expr.One
		}
	}
	return out
}

func (c *call) identity() *Tensor {
	if len(c.in) == 1 && c.in[0] != nil {
		return c.in[0]
	}
	return c.input(0)
}

// clampPosition brings a position that may count from the end into [low, high].
func clampPosition(position, size, low, high int) int {
	if position < 0 {
		position += size
	}
	return max(min(position, high), low)
}

func (c *call) shape() *Tensor {
	dims := c.input(0).Dims
	start := clampPosition(c.int("start", 0), len(dims), 0, len(dims))
	return c.intVector(dims[start:clampPosition(c.int("end", len(dims)), len(dims), start, len(dims))])
}

func (c *call) elements() *Tensor { return c.intVector([]int{len(c.input(0).Data)}).reshaped() }

func (c *call) reshape() *Tensor {
	x, dims, literalZero := c.input(0), c.sizes(1), c.int("allowzero", 0) != 0
	for i, d := range dims {
		if d == 0 && !literalZero && i < len(x.Dims) {
			dims[i] = x.Dims[i]
		}
	}
	if i := slices.Index(dims, -1); i >= 0 {
		dims[i] = 1
		dims[i] = len(x.Data) / max(checkedSize(dims), 1)
	}
	return x.reshaped(dims...)
}

func (c *call) flatten() *Tensor {
	x, axis := c.input(0), c.int("axis", 1)
	if axis != len(x.Dims) {
		axis = axisOf(axis, len(x.Dims))
	}
	return x.reshaped(size(x.Dims[:axis]), size(x.Dims[axis:]))
}

func (c *call) squeeze() *Tensor {
	x, axes := c.input(0), c.ints("axes", 1)
	var dims []int
	for i, chosen := range axisSet(axes, len(x.Dims)) {
		if chosen && x.Dims[i] != 1 {
			misfit("axis %d of %v is not of size 1", i, x.Dims)
		}
		if !chosen && (len(axes) > 0 || x.Dims[i] != 1) {
			dims = append(dims, x.Dims[i])
		}
	}
	return x.reshaped(dims...)
}

func (c *call) unsqueeze() *Tensor {
	x, axes := c.input(0), c.ints("axes", 1)
	dims, rest := []int{}, x.Dims
	for _, added := range axisSet(axes, len(x.Dims)+len(axes)) {
		if added {
			dims = append(dims, 1)
		} else {
			dims, rest = append(dims, rest[0]), rest[1:]
		}
	}
	return x.reshaped(dims...)
}

func (c *call) transpose() *Tensor {
	x, order := c.input(0), c.ints("perm", noInput)
	if order == nil {
		order = count(len(x.Dims))
		slices.Reverse(order)
	}
	return c.permute(x, order...)
}

func (c *call) expand() *Tensor {
	out := c.broadcast(c.input(0), commonShape(c.input(0).Dims, c.sizes(1)))
	out.static = false
	return out
}

func (c *call) tile() *Tensor {
	out, repeats := c.input(0), c.sizes(1)
	if len(repeats) != len(out.Dims) {
		misfit("%v does not repeat the axes of %v", repeats, out.Dims)
	}
	checkedSize(repeats)
	for axis, n := range repeats {
		c.note(left, float64(n))
		c.note(right, float64(out.Dims[axis]))
		dims := slices.Clone(out.Dims)
		out = c.broadcast(out.reshaped(size(dims[:axis]), 1, size(dims[axis:])), []int{size(dims[:axis]), n, size(dims[axis:])})
		dims[axis] *= n
		out = out.reshaped(dims...)
	}
	out.static = false
	return out
}

func (c *call) inputs() []*Tensor {
	for i := range c.in {
		c.input(i)
	}
	return c.in
}

func (c *call) concat() *Tensor { return c.join(c.inputs(), c.int("axis", 0)) }

func (c *call) split() []*Tensor {
	x := c.input(0)
	axis, sizes := axisOf(c.int("axis", 0), len(x.Dims)), c.ints("split", 1)
	if parts := c.int("num_outputs", len(c.node.Outputs)); len(sizes) == 0 && parts > 0 {
		sizes = c.chunks(x.Dims[axis], (x.Dims[axis]+parts-1)/parts)
		c.note(fixed, float64(x.Dims[axis]%parts))
	}
	if len(sizes) != len(c.node.Outputs) {
		misfit("axis %d of %v does not split into %d", axis, x.Dims, len(c.node.Outputs))
	}
	return c.pieces(x, axis, sizes)
}

// chunks cuts total into sizes of chunk, and what is left over.
func (c *call) chunks(total, chunk int) []int {
	if chunk < 1 {
		misfit("it splits into empty parts")
	}
	c.pool.Budget.Spend(2 * int64(total/chunk))
	var sizes []int
	for ; total > 0; total -= chunk {
		sizes = append(sizes, min(chunk, total))
	}
	return sizes
}

func (c *call) pieces(x *Tensor, axis int, sizes []int) []*Tensor {
	c.pool.Budget.Spend(48 * int64(len(sizes)))
	c.noteMargins(sizes...)
	parts, start := make([]*Tensor, len(sizes)), 0
	for i, n := range sizes {
		if n < 0 || n > x.Dims[axis]-start || i == len(sizes)-1 && start+n != x.Dims[axis] {
			misfit("the parts do not add up to axis %d of %v", axis, x.Dims)
		}
		parts[i], start = c.cut(x, axis, start, n), start+n
	}
	return parts
}

func (c *call) slice() *Tensor {
	x := c.input(0)
	starts, ends, axes, steps := c.ints("starts", 1), c.ints("ends", 2), c.ints("axes", 3), c.ints("", 4)
	if axes == nil {
		axes = count(len(starts))
	}
	if steps == nil {
		steps = slices.Repeat([]int{1}, len(starts))
	}
	if len(ends) != len(starts) || len(axes) != len(starts) || len(steps) != len(starts) || slices.Contains(steps, 0) {
		misfit("its starts, ends, axes and steps do not match")
	}
	axisSet(axes, len(x.Dims))
	dims, moves, offset := slices.Clone(x.Dims), strides(x.Dims), 0
	for i, axis := range axes {
		axis = axisOf(axis, len(dims))
		start, length := c.sliceAxis(dims[axis], starts[i], ends[i], steps[i])
		dims[axis], offset = length, offset+start*moves[axis]
		if length > 1 {
			moves[axis] *= steps[i]
		}
	}
	return c.view(x, dims, moves, offset)
}

func (c *call) sliceAxis(size, start, end, step int) (first, length int) {
	// Each bound is compared with zero, then clamped at one end of the axis.
	for _, bound := range []int{start, end} {
		c.noteMargins(bound, size-max(bound, -bound))
	}
	c.note(fixed, float64(step))
	if step > 0 {
		start, end = clampPosition(start, size, 0, size), clampPosition(end, size, 0, size)
		length = end - start
	} else {
		start, end = clampPosition(start, size, 0, size-1), clampPosition(end, size, -1, size-1)
		length, step = min(start-end, size), -step
	}
	c.noteMargins(length)
	c.note(fixed, float64(length%step))
	return start, (max(length, 0) + step - 1) / step
}
