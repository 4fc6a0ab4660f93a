package save

import (
	"encoding/binary"
	"fmt"
	"math"

	"google.golang.org/protobuf/encoding/protowire"
)

// message is an encoded protobuf message. Field numbers are those of onnx.proto.
type message []byte

func (m message) bytes(field protowire.Number, b []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), b)
}

func (m message) text(field protowire.Number, values ...string) message {
	for _, s := range values {
		m = m.bytes(field, []byte(s))
	}
	return m
}

func (m message) ints(field protowire.Number, values ...int) message {
	for _, v := range values {
		m = protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(v))
	}
	return m
}

func (m message) floats(field protowire.Number, values ...float32) message {
	for _, v := range values {
		m = protowire.AppendFixed32(protowire.AppendTag(m, field, protowire.Fixed32Type), math.Float32bits(v))
	}
	return m
}

// ONNX's element types.
const (
	typeFloat = 1
	typeInt64 = 7
)

// attribute is an AttributeProto.
type attribute message

func newAttribute(name string, kind int) message { return message{}.text(1, name).ints(20, kind) }

func floatAttr(name string, v float32) attribute {
	return attribute(newAttribute(name, 1).floats(2, v))
}
func intAttr(name string, v int) attribute       { return attribute(newAttribute(name, 2).ints(3, v)) }
func textAttr(name, v string) attribute          { return attribute(newAttribute(name, 3).text(4, v)) }
func graphAttr(name string, v message) attribute { return attribute(newAttribute(name, 5).bytes(6, v)) }
func intsAttr(name string, v ...int) attribute   { return attribute(newAttribute(name, 7).ints(8, v...)) }

func floatsAttr(name string, v ...float32) attribute {
	return attribute(newAttribute(name, 6).floats(7, v...))
}

func textsAttr(name string, v ...string) attribute {
	return attribute(newAttribute(name, 8).text(9, v...))
}

func namedDim(name string) message { return message{}.text(2, name) }
func fixedDim(size int) message    { return message{}.ints(1, size) }

// port is a ValueInfoProto.
func port(name string, element int, dims ...message) message {
	var shape message
	for _, dim := range dims {
		shape = shape.bytes(1, dim)
	}
	return message{}.text(1, name).bytes(2, message{}.bytes(1, message{}.ints(1, element).bytes(2, shape)))
}

func littleEndian(values []float32) []byte {
	raw := make([]byte, 0, 4*len(values))
	for _, v := range values {
		raw = binary.LittleEndian.AppendUint32(raw, math.Float32bits(v))
	}
	return raw
}

// builder collects the nodes of one graph.
type builder struct {
	*scope
	nodes message
}

// scope is what a graph shares with the graphs inside it.
type scope struct {
	initializers message
	names        int
	opset        int
}

func (s *scope) fresh(stem string) string {
	s.names++
	return fmt.Sprintf("%s_%d", stem, s.names)
}

func (s *scope) tensor(stem string, element int, dims []int, raw []byte) string {
	name := s.fresh(stem)
	s.initializers = s.initializers.bytes(5, message{}.ints(1, dims...).ints(2, element).text(8, name).bytes(9, raw))
	return name
}

func (s *scope) floats(stem string, values []float32, dims ...int) string {
	return s.tensor(stem, typeFloat, dims, littleEndian(values))
}

func (s *scope) scalar(v int) string {
	return s.tensor("index", typeInt64, nil, binary.LittleEndian.AppendUint64(nil, uint64(v)))
}

func (s *scope) list(values ...int) string {
	var raw []byte
	for _, v := range values {
		raw = binary.LittleEndian.AppendUint64(raw, uint64(v))
	}
	return s.tensor("list", typeInt64, []int{len(values)}, raw)
}

func (b *builder) node(op string, inputs, outputs []string, attributes ...attribute) {
	n := message{}.text(1, inputs...).text(2, outputs...).text(3, b.fresh(op)).text(4, op)
	for _, a := range attributes {
		n = n.bytes(5, a)
	}
	b.nodes = b.nodes.bytes(1, n)
}

// with adds a node that has one output, and returns the output's name.
func (b *builder) with(op string, inputs []string, attributes ...attribute) string {
	out := b.fresh("value")
	b.node(op, inputs, []string{out}, attributes...)
	return out
}

func (b *builder) op(op string, inputs ...string) string { return b.with(op, inputs) }

// columns takes size columns of a matrix, from offset on.
func (b *builder) columns(x string, offset, size int) string {
	return b.op("Slice", x, b.list(offset), b.list(offset+size), b.list(1))
}
