package save

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rnncheck/rnncheck/rnn"
	"github.com/rnncheck/rnncheck/rnn/internal/source"
)

type tensorEntry struct {
	DType   string `json:"dtype"`
	Shape   []int  `json:"shape"`
	Offsets [2]int `json:"data_offsets"`
}

// Safetensors encodes def as the state dict of a PyTorch module with members
// embedding, rnn and fc. Its layers must be alike and its head one linear
// layer, since weights alone cannot describe more. symbols is as for [ONNX].
func Safetensors(def rnn.Definition, symbols []string) ([]byte, error) {
	list, err := symbolList(def, symbols)
	if err != nil {
		return nil, err
	}
	if err := fitsStateDict(def); err != nil {
		return nil, fmt.Errorf("safetensors cannot describe %w; write ONNX", err)
	}
	metadata := map[string]string{"rnncheck.activation": def.Layers[0].Activation.Func.String(), source.LinkKey: def.Link.String()}
	if symbols != nil {
		metadata[source.SymbolsKey] = list
	}
	entries := map[string]tensorEntry{}
	var data []byte
	add := func(name string, values []float32, shape ...int) {
		if values != nil {
			entries[name] = tensorEntry{"F32", shape, [2]int{len(data), len(data) + 4*len(values)}}
			data = append(data, littleEndian(values)...)
		}
	}
	add("embedding.weight", def.Embedding.Data, def.Embedding.Rows, def.Embedding.Cols)
	for i, l := range def.Layers {
		name := func(stem string) string { return fmt.Sprintf("rnn.%s_l%d", stem, i) }
		rows := l.Cell.Gates() * l.Units
		add(name("weight_ih"), l.W.Data, rows, l.W.Cols)
		add(name("start_h"), l.StartH, l.Units)
		add(name("start_c"), l.StartC, l.Units)
		if l.Cell == rnn.SecondOrder {
			add(name("weight_xhh"), l.R.Data, l.R.Rows/rows, rows, rows)
			add(name("bias"), l.BiasW, rows)
			continue
		}
		add(name("weight_hh"), l.R.Data, rows, l.Units)
		if l.BiasW != nil || l.BiasR != nil {
			add(name("bias_ih"), orZeros(l.BiasW, rows), rows)
			add(name("bias_hh"), orZeros(l.BiasR, rows), rows)
		}
	}
	fc := def.Head[0]
	add("fc.weight", fc.Weights.Data, fc.Weights.Rows, fc.Weights.Cols)
	add("fc.bias", fc.Bias, fc.Weights.Rows)

	header, err := json.Marshal(map[string]map[string]string{"__metadata__": metadata})
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		entry, err := json.Marshal(entries[name])
		if err != nil {
			return nil, err
		}
		header = fmt.Appendf(header[:len(header)-1], ",%q:%s}", name, entry)
	}
	header = append(header, strings.Repeat(" ", -len(header)&7)...)
	return slices.Concat(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header, data), nil
}

func fitsStateDict(def rnn.Definition) error {
	plain := def
	plain.Reads = nil
	switch {
	case len(def.Masked) > 0:
		return errors.New("masked ids")
	case !slices.Equal(def.HeadInput(), plain.HeadInput()):
		return errors.New("a head that reads more than the last layer's h")
	case len(def.Head) != 1 || def.Head[0].Kind != rnn.Dense:
		return errors.New("a head that is not one linear layer")
	}
	first := def.Layers[0]
	for _, l := range def.Layers {
		gated := l.Cell == rnn.GRU || l.Cell == rnn.LSTM
		switch {
		case l.Cell != first.Cell || l.Activation != first.Activation:
			return errors.New("layers of different kinds")
		case l.Cell == rnn.GRU && l.ResetBefore:
			return errors.New("a GRU that resets before its recurrent product")
		case gated && l.Gate.Func != rnn.Sigmoid:
			return errors.New("hard-sigmoid gates")
		case l.Cell == rnn.SecondOrder && l.BiasR != nil:
			return errors.New("a second-order layer with two biases")
		}
	}
	return nil
}
