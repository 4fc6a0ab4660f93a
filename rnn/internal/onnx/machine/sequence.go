package machine

import "slices"

func (c *call) sequenceOf(parts []*Tensor) *Tensor {
	c.pool.Budget.Spend(int64(len(parts)))
	return &Tensor{list: parts, isList: true}
}

func (c *call) sequence() []*Tensor {
	if len(c.in) == 0 || c.in[0] == nil || !c.in[0].isList {
		misfit("its first input is not a sequence")
	}
	return c.in[0].list
}

func (c *call) newSequence() *Tensor {
	c.ignore("dtype")
	return c.sequenceOf(c.inputs())
}

func (c *call) sequenceInsert() *Tensor {
	parts := c.sequence()
	at := len(parts)
	if t := c.optional(2); t != nil {
		if at = c.index(c.scalar(t)); at != len(parts) {
			at = c.position(c.scalar(t), len(parts))
		}
	}
	return c.sequenceOf(slices.Concat(parts[:at], []*Tensor{c.input(1)}, parts[at:]))
}

func (c *call) sequenceAt() *Tensor {
	parts := c.sequence()
	return varying(parts[c.position(c.scalar(c.input(1)), len(parts))])
}

func (c *call) sequenceLength() *Tensor { return c.intVector([]int{len(c.sequence())}).reshaped() }

func (c *call) splitToSequence() *Tensor {
	x, keep := c.input(0), c.int("keepdims", 1) != 0
	axis, sizes := axisOf(c.int("axis", 0), len(x.Dims)), c.ints("", 1)
	switch {
	case sizes == nil && !keep:
		return c.sequenceOf(c.unstack(x, axis))
	case sizes == nil:
		sizes = c.chunks(x.Dims[axis], 1)
	case len(c.input(1).Dims) == 0:
		chunk := sizes[0]
		sizes = c.chunks(x.Dims[axis], chunk)
		c.note(fixed, float64(x.Dims[axis]%chunk))
	}
	return c.sequenceOf(c.pieces(x, axis, sizes))
}

func (c *call) concatFromSequence() *Tensor {
	if c.int("new_axis", 0) != 0 {
		return c.stack(c.sequence(), c.int("axis", 0))
	}
	return c.join(c.sequence(), c.int("axis", 0))
}
