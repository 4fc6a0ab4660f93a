package graph

import (
	"errors"
	"fmt"
	"iter"
	"math"

	"google.golang.org/protobuf/encoding/protowire"
)

// maxFields bounds a file's messages and strings, each of which takes far more
// memory than the two bytes that can declare it.
const maxFields = 1 << 20

var errDamaged = errors.New("the file is truncated, damaged or not ONNX; copy or export it again")

// decoder keeps the first error, after which every message reads as empty.
type decoder struct {
	model    *Model
	external *externalData
	fields   int
	err      error
}

func (d *decoder) fail(err error) {
	if d.err == nil {
		d.err = err
	}
}

// field is one protobuf field: bytes if it is length-delimited, otherwise bits.
type field struct {
	wire  protowire.Type
	bits  uint64
	bytes []byte
}

func (f field) text() string { return string(f.bytes) }

// message yields the fields of an encoded message with their numbers.
func (d *decoder) message(b []byte) iter.Seq2[protowire.Number, field] {
	return func(yield func(protowire.Number, field) bool) {
		for len(b) > 0 && d.err == nil {
			number, wire, n := protowire.ConsumeTag(b)
			if n < 0 {
				d.fail(errDamaged)
				return
			}
			f, size := consume(wire, b[n:])
			if size < 0 {
				d.fail(errDamaged)
				return
			}
			b = b[n+size:]
			if wire == protowire.BytesType {
				d.fields++
			}
			if d.fields > maxFields {
				d.fail(fmt.Errorf("the graph has over %d parts; export it with a shorter example or a dynamic length", maxFields))
				return
			}
			if !yield(number, f) {
				return
			}
		}
	}
}

// consume reads one value. Its size is negative if the value is malformed.
func consume(wire protowire.Type, b []byte) (f field, size int) {
	f.wire, size = wire, -1
	switch wire {
	case protowire.VarintType:
		f.bits, size = protowire.ConsumeVarint(b)
	case protowire.Fixed64Type:
		f.bits, size = protowire.ConsumeFixed64(b)
	case protowire.Fixed32Type:
		var bits uint32
		bits, size = protowire.ConsumeFixed32(b)
		f.bits = uint64(bits)
	case protowire.BytesType:
		f.bytes, size = protowire.ConsumeBytes(b)
	}
	return f, size
}

// numbers appends a repeated field's values, packed or not. Varints are signed
// integers, and fixed-width values are floats.
func (d *decoder) numbers(dst []float64, f field, wire protowire.Type) []float64 {
	if f.wire == wire {
		return append(dst, f.number())
	}
	if f.wire != protowire.BytesType {
		d.fail(errDamaged)
	}
	for b := f.bytes; len(b) > 0; {
		item, size := consume(wire, b)
		if size < 0 {
			d.fail(errDamaged)
			break
		}
		dst, b = append(dst, item.number()), b[size:]
	}
	return dst
}

func (f field) number() float64 {
	switch f.wire {
	case protowire.Fixed32Type:
		return float64(math.Float32frombits(uint32(f.bits)))
	case protowire.Fixed64Type:
		return math.Float64frombits(f.bits)
	default:
		return float64(int64(f.bits))
	}
}

// small returns a varint that is meant to be a modest count or code.
func (f field) small() int { return int(max(min(int64(f.bits), math.MaxInt32), -1)) }
