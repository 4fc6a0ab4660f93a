package keras

import (
	"encoding/json"
	"slices"

	"github.com/rnncheck/rnncheck/rnn"
)

// concatenate joins final states of one stack of layers.
func concatenate(l *layer, inputs []value) (value, error) {
	out := slices.MaxFunc(inputs, func(a, b value) int { return len(a.Layers) - len(b.Layers) })
	out.Reads, out.width = nil, 0
	for _, v := range inputs {
		if v.kind != final || len(v.Head) > 0 || v.Link != rnn.LinkLogits || !l.lastAxis(2) || len(out.Reads) > maxLayers {
			return out, l.refuse("joins something other than the final states of recurrent layers")
		}
		if last := len(v.Layers) - 1; &v.Layers[last].R.Data[0] != &out.Layers[last].R.Data[0] {
			return out, l.refuse("joins recurrent layers that run side by side")
		}
		out.Reads, out.width = append(out.Reads, v.HeadInput()...), out.width+v.width
	}
	return out, nil
}

func lastStep(l *layer, in value, c call) (value, error) {
	subscript := c.keywords["slice_spec"]
	if len(c.constants) == 1 {
		subscript = c.constants[0]
	}
	if in.kind != sequence || !takesLastStep(subscript) {
		return in, l.refuse("takes something other than a sequence's last step")
	}
	in.kind, in.skips = final, nil
	return in, nil
}

// masking runs a Masking layer, or the operations by which Keras 3 spells out
// a mask in a Functional model: NotEqual and, over features, Any.
func masking(l *layer, in value, c call) (value, error) {
	masked := l.Config.MaskValue
	switch {
	case l.Class == "Any" && in.kind == mask && l.lastAxis(3):
		return in, nil
	case l.Class == "Any" || in.kind != ids && in.kind != table:
		return in, l.refuse("makes a mask of something other than the input")
	case l.Class == "NotEqual":
		if len(c.constants) != 1 || json.Unmarshal(c.constants[0], &masked) != nil {
			return in, l.refuse("compares with something other than a number")
		}
		if in.kind == ids {
			return value{kind: mask, skips: []int32{int32(masked)}}, nil
		}
		in.kind = mask
	case in.kind == ids:
		return in, l.refuse("masks whole words")
	}
	in.skips = nil
	for id := range in.Embedding.Rows {
		if !slices.ContainsFunc(in.Embedding.Row(id), func(x float32) bool { return x != masked }) {
			in.skips = append(in.skips, int32(id))
		}
	}
	return in, nil
}
