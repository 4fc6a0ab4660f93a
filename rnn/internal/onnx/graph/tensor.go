package graph

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/x448/float16"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/rnncheck/rnncheck/rnn/internal/source"
)

// DecodeTensor decodes a TensorProto that holds its own data.
func DecodeTensor(b []byte) (*Tensor, error) {
	d := &decoder{model: &Model{}, external: &externalData{}}
	t := d.tensor(b)
	return t, d.err
}

// storage is how a tensor's values are kept, when not in Data itself.
type storage struct {
	dims     []float64
	raw      []byte
	external bool
	where    map[string]string
}

func (d *decoder) tensor(b []byte) *Tensor {
	t, s := &Tensor{}, storage{where: map[string]string{}}
	for number, f := range d.message(b) {
		switch number {
		case 1:
			s.dims = d.numbers(s.dims, f, protowire.VarintType)
		case 2:
			t.Type = Type(f.small())
		case 4:
			t.Data = d.numbers(t.Data, f, protowire.Fixed32Type)
		case 5, 7, 11:
			t.Data = d.numbers(t.Data, f, protowire.VarintType)
		case 8:
			t.Name = f.text()
		case 9:
			s.raw = f.bytes
		case 10:
			t.Data = d.numbers(t.Data, f, protowire.Fixed64Type)
		case 13:
			key, value := d.entry(f.bytes)
			s.where[key] = value
		case 14:
			s.external = f.bits == 1
		}
	}
	if d.err == nil {
		if err := d.fill(t, s); err != nil {
			d.fail(fmt.Errorf("tensor %.120q: %w", t.Name, err))
		}
	}
	d.model.Tensors = append(d.model.Tensors, t)
	return t
}

func (d *decoder) fill(t *Tensor, s storage) (err error) {
	width := t.Type.Bytes()
	if width == 0 {
		return fmt.Errorf("its element type (%d) is not a plain number, so the model is %w", t.Type, source.ErrNotRecurrent)
	}
	count, err := t.setDims(s.dims)
	if err != nil {
		return err
	}
	size := int64(count) * int64(width)
	if s.external {
		if s.raw, err = d.external.read(s.where, size); err != nil {
			return err
		}
	}
	switch {
	case len(s.raw) > 0 && int64(len(s.raw)) == size:
		t.Data = make([]float64, count)
		for i := range t.Data {
			t.Data[i] = t.Type.decode(s.raw[i*width:])
		}
	case len(s.raw) > 0 || len(t.Data) != count:
		return fmt.Errorf("it declares %d values but holds %d: %w", count, len(t.Data)+len(s.raw)/width, errDamaged)
	case t.Type == Float16 || t.Type == BFloat16:
		// Outside raw data, these are stored as integers that hold their bits.
		for i, bits := range t.Data {
			t.Data[i] = t.Type.half(uint16(int64(bits)))
		}
	}
	return nil
}

func (t *Tensor) setDims(dims []float64) (count int, err error) {
	if len(dims) > MaxRank {
		return 0, fmt.Errorf("it has over %d dimensions", MaxRank)
	}
	count = 1
	span := 1.0
	for _, dim := range dims {
		if dim < 0 {
			return 0, errors.New("it has a negative dimension")
		}
		if span *= max(dim, 1); span > source.MaxTensorValues {
			return 0, fmt.Errorf("it declares the shape %.0f, and the limit is %d values", dims, source.MaxTensorValues)
		}
		t.Dims, count = append(t.Dims, int(dim)), count*int(dim)
	}
	return count, nil
}

func (t Type) decode(b []byte) float64 {
	le := binary.LittleEndian
	switch t {
	case Float32:
		return float64(math.Float32frombits(le.Uint32(b)))
	case Float64:
		return math.Float64frombits(le.Uint64(b))
	case Float16, BFloat16:
		return t.half(le.Uint16(b))
	case Int8:
		return float64(int8(b[0]))
	case Int16:
		return float64(int16(le.Uint16(b)))
	case Int32:
		return float64(int32(le.Uint32(b)))
	case Int64:
		return float64(int64(le.Uint64(b)))
	case Uint16:
		return float64(le.Uint16(b))
	case Uint32:
		return float64(le.Uint32(b))
	case Uint64:
		return float64(le.Uint64(b))
	case Bool:
		return float64(min(b[0], 1))
	default:
		return float64(b[0])
	}
}

func (t Type) half(bits uint16) float64 {
	if t == BFloat16 {
		return float64(math.Float32frombits(uint32(bits) << 16))
	}
	return float64(float16.Frombits(bits).Float32())
}

// Round returns the value of the floating-point type t that is nearest to x.
func (t Type) Round(x float64) float64 {
	switch t {
	case Float32:
		return float64(float32(x))
	case Float16:
		return float64(float16.Fromfloat32(float32(x)).Float32())
	case BFloat16:
		bits := math.Float32bits(float32(x))
		return t.half(uint16((bits + 0x7fff + bits>>16&1) >> 16))
	default:
		return x
	}
}
