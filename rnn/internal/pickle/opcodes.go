package pickle

import (
	"errors"
	"math"
	"math/bits"
)

// The opcodes that protocols 2 to 5 write, named as in Python's pickletools.
const (
	opMark            = '('
	opEmptyTuple      = ')'
	opStop            = '.'
	opPop             = '0'
	opPopMark         = '1'
	opBinBytes        = 'B'
	opShortBinBytes   = 'C'
	opBinFloat        = 'G'
	opBinInt          = 'J'
	opBinInt1         = 'K'
	opBinInt2         = 'M'
	opNone            = 'N'
	opBinPersID       = 'Q'
	opReduce          = 'R'
	opBinString       = 'T'
	opShortBinString  = 'U'
	opBinUnicode      = 'X'
	opEmptyList       = ']'
	opAppend          = 'a'
	opBuild           = 'b'
	opGlobal          = 'c'
	opAppends         = 'e'
	opBinGet          = 'h'
	opLongBinGet      = 'j'
	opBinPut          = 'q'
	opLongBinPut      = 'r'
	opSetItem         = 's'
	opTuple           = 't'
	opSetItems        = 'u'
	opEmptyDict       = '}'
	opProto           = 0x80
	opNewObj          = 0x81
	opTuple1          = 0x85
	opTuple2          = 0x86
	opTuple3          = 0x87
	opNewTrue         = 0x88
	opNewFalse        = 0x89
	opLong1           = 0x8a
	opLong4           = 0x8b
	opShortBinUnicode = 0x8c
	opBinUnicode8     = 0x8d
	opBinBytes8       = 0x8e
	opEmptySet        = 0x8f
	opAddItems        = 0x90
	opFrozenSet       = 0x91
	opNewObjEx        = 0x92
	opStackGlobal     = 0x93
	opMemoize         = 0x94
	opFrame           = 0x95
	opByteArray8      = 0x96
)

// scalar, like the three functions after it, runs op if it is of its family.
func (d *Decoder) scalar(op byte) bool {
	switch op {
	case opNone:
		d.push(nil)
	case opNewTrue, opNewFalse:
		d.push(op == opNewTrue)
	case opBinInt1:
		d.push(int64(d.uint(1)))
	case opBinInt2:
		d.push(int64(d.uint(2)))
	case opBinInt:
		d.push(int64(int32(d.uint(4))))
	case opLong1:
		d.push(long(d.text(1)))
	case opLong4:
		d.push(long(d.text(4)))
	case opBinFloat:
		d.push(math.Float64frombits(bits.ReverseBytes64(d.uint(8))))
	case opShortBinUnicode, opShortBinString:
		d.push(d.text(1))
	case opBinUnicode, opBinString:
		d.push(d.text(4))
	case opBinUnicode8:
		d.push(d.text(8))
	case opShortBinBytes:
		d.push(Bytes(d.text(1)))
	case opBinBytes:
		d.push(Bytes(d.text(4)))
	case opBinBytes8, opByteArray8:
		d.push(Bytes(d.text(8)))
	default:
		return false
	}
	return true
}

// long decodes little-endian two's complement.
func long(data string) Value {
	if len(data) > 8 {
		return Bytes(data)
	}
	var v int64
	for i := range len(data) {
		v |= int64(data[i]) << (8 * i)
	}
	unused := 64 - 8*len(data)
	return v << unused >> unused
}

func (d *Decoder) container(op byte) bool {
	switch op {
	case opEmptyDict:
		d.pushObject(&Object{Class: Dict})
	case opEmptyList:
		d.pushObject(&Object{Class: List})
	case opEmptySet:
		d.pushObject(&Object{Class: Set})
	case opEmptyTuple:
		d.pushObject(&Object{Class: Tuple})
	case opTuple:
		d.pushObject(&Object{Class: Tuple, Elements: d.popMark()})
	case opFrozenSet:
		d.pushObject(&Object{Class: Set, Elements: d.popMark()})
	case opTuple1, opTuple2, opTuple3:
		d.pushObject(&Object{Class: Tuple, Elements: d.popFrom(len(d.stack) - 1 - int(op-opTuple1))})
	case opAppend:
		d.extend(d.popFrom(len(d.stack) - 1))
	case opAppends, opAddItems:
		d.extend(d.popMark())
	case opSetItem:
		d.update(d.popFrom(len(d.stack) - 2))
	case opSetItems:
		d.update(d.popMark())
	default:
		return false
	}
	return true
}

func (d *Decoder) extend(values []Value) {
	d.spend(valueCost * int64(len(values)))
	o := d.target()
	o.Elements = append(o.Elements, values...)
}

func (d *Decoder) update(pairs []Value) {
	d.spend(valueCost * int64(len(pairs)))
	o := d.target()
	for ; len(pairs) > 1; pairs = pairs[2:] {
		o.Items = append(o.Items, Item{pairs[0], pairs[1]})
	}
	if len(pairs) > 0 {
		d.fail(errMalformed)
	}
}

func (d *Decoder) instance(op byte) bool {
	switch op {
	case opGlobal:
		d.push(Global{d.line(), d.line()})
	case opStackGlobal:
		name, _ := d.pop().(string)
		module, _ := d.pop().(string)
		d.push(Global{module, name})
	case opNewObjEx:
		d.pop() // keyword arguments
		d.call()
	case opReduce, opNewObj:
		d.call()
	case opBuild:
		state := d.pop()
		d.target().State = state
	case opBinPersID:
		if d.Persistent == nil {
			d.fail(errors.New("it refers to data outside itself"))
			break
		}
		value, err := d.Persistent(d.pop())
		d.fail(err)
		d.spend(objectCost)
		d.push(value)
	default:
		return false
	}
	return true
}

// call records a call. What is called may be the result of another, and then
// has no name.
func (d *Decoder) call() {
	args := Elements(d.pop())
	class, _ := d.pop().(Global)
	o := &Object{Class: class, Args: args}
	if class.Name == "OrderedDict" && len(args) == 1 {
		// Python 2 passed the items as a list of pairs.
		d.spend(2 * valueCost * int64(len(Elements(args[0]))))
		for _, pair := range Elements(args[0]) {
			if kv := Elements(pair); len(kv) == 2 {
				o.Items = append(o.Items, Item{kv[0], kv[1]})
			}
		}
		o.Args = nil
	}
	d.pushObject(o)
}

func (d *Decoder) control(op byte) bool {
	switch op {
	case opProto:
		d.uint(1)
	case opFrame:
		d.uint(8)
	case opMark:
		d.marks = append(d.marks, len(d.stack))
	case opPop:
		d.pop()
	case opPopMark:
		d.popMark()
	case opBinPut:
		d.remember(d.uint(1))
	case opLongBinPut:
		d.remember(d.uint(4))
	case opMemoize:
		d.remember(uint64(len(d.memo)))
	case opBinGet:
		d.recall(d.uint(1))
	case opLongBinGet:
		d.recall(d.uint(4))
	default:
		return false
	}
	return true
}

func (d *Decoder) remember(index uint64) {
	d.spend(memoCost)
	d.memo[index] = d.top()
}

func (d *Decoder) recall(index uint64) {
	value, ok := d.memo[index]
	if !ok {
		d.fail(errMalformed)
	}
	d.push(value)
}
