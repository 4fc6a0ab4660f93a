package hdf5

import (
	"encoding/binary"
	"fmt"

	"github.com/rnncheck/rnncheck/rnn/internal/weights"
)

// The classes of datatype (IV.A.2.d) that matter here.
const (
	classFloat    = 1
	classString   = 3
	classVariable = 9
)

type datatype struct {
	class, size uint64
	float       weights.Float
	order       binary.ByteOrder
	text        bool
}

type dataset struct {
	datatype
	shape  []int
	layout *cursor
}

// ieee maps a float's size and the bits of its mantissa to its type.
var ieee = map[[2]uint64]weights.Float{
	{2, 10}: weights.Float16, {2, 7}: weights.BFloat16, {4, 23}: weights.Float32, {8, 52}: weights.Float64,
}

func (c *cursor) datatype() datatype {
	t := datatype{class: c.uint(1) & 0x0f, order: binary.LittleEndian}
	bits := c.uint(3)
	t.size = c.uint(4)
	t.text = t.class == classString || t.class == classVariable && bits&0x0f == 1
	if t.class == classFloat {
		c.skip(7)
		t.float = ieee[[2]uint64{t.size, c.uint(1)}]
		if bits&1 != 0 {
			t.order = binary.BigEndian
		}
	}
	return t
}

// dataspace (IV.A.2.b) returns a shape.
func (c *cursor) dataspace() []int {
	const null = 2
	version, rank, _, kind := c.uint(1), c.uint(1), c.uint(1), c.uint(1)
	if version == 1 {
		c.skip(4)
	} else if kind == null {
		return []int{0}
	}
	shape := make([]int, rank)
	for i := range shape {
		shape[i] = c.dimension()
	}
	return shape
}

// dataset records a dataset. A fault in its layout (IV.A.2.i) is an error only
// when it is read, since it may be an optimiser's.
func (p *parser) dataset(name string, d dataset) {
	const contiguous = 1
	version, class := d.layout.uint(1), d.layout.uint(1)
	var address, size uint64
	if class == contiguous {
		address, size = d.layout.uint(8), d.layout.uint(8)
	}
	p.file.Datasets[name] = weights.Tensor{Name: name, Shape: d.shape, Type: d.float, Read: func() ([]float32, error) {
		count, err := weights.Count(d.shape)
		switch {
		case err != nil:
			return nil, err
		case version != 3 || class != contiguous:
			p.unsupported("chunked, compressed or compact storage")
		case size != uint64(count)*d.size || size > p.data:
			p.damaged(fmt.Sprintf("a dataset of shape %v has %d bytes", d.shape, size))
		}
		if !p.within(address, size) {
			return nil, p.err
		}
		p.data -= size
		data := make([]byte, size)
		if _, err := p.r.ReadAt(data, int64(address)); err != nil {
			return nil, err
		}
		return d.float.Decode(data, d.order), nil
	}}
}

// attribute (IV.A.2.m) records an attribute, if it is text.
func (p *parser) attribute(path string, c *cursor) {
	const stringCost = 16
	version, _ := c.uint(1), c.uint(1)
	nameSize, typeSize, spaceSize := c.uint(2), c.uint(2), c.uint(2)
	field := c.padded
	if version > 1 {
		field = c.sub
	}
	if version > 2 {
		c.skip(1)
	}
	name, t, shape := cString(field(nameSize).data), field(typeSize).datatype(), field(spaceSize).dataspace()
	count, err := weights.Count(shape)
	if err != nil || !t.text {
		return
	}
	var texts []string
	for i := 0; i < count && p.spend(stringCost); i++ {
		if value := c.sub(t.size); t.class == classString {
			texts = append(texts, cString(value.data))
		} else {
			texts = append(texts, p.variable(value))
		}
	}
	p.file.Strings[Attribute{path, name}] = texts
}

// variable follows a reference to a string in the global heap.
func (p *parser) variable(c *cursor) string {
	length, address, index := c.uint(4), c.uint(8), c.uint(4)
	if length == 0 || !p.spend(length) {
		return ""
	}
	object := &cursor{p, p.collection(address)[index]}
	return string(object.bytes(length))
}

// collection returns the objects of a global heap collection (III.E).
func (p *parser) collection(address uint64) map[uint64][]byte {
	const headerSize = 16
	if objects := p.collections[address]; objects != nil {
		return objects
	}
	c := p.at(address, headerSize)
	c.expect("GCOL")
	c.skip(4)
	objects := map[uint64][]byte{}
	for c = p.at(address+headerSize, c.uint(8)-headerSize); len(c.data) >= headerSize && p.spend(headerSize); {
		index := c.uint(2)
		if index == 0 {
			break // the free space
		}
		c.skip(6)
		objects[index] = c.padded(c.uint(8)).data
	}
	p.collections[address] = objects
	return objects
}
