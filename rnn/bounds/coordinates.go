package bounds

import (
	"math"
	"slices"

	"github.com/rnncheck/rnncheck/rnn"
)

// layOut places each layer's output among a set's values. An LSTM's comes after
// the coordinates, in which its output gate stands for it.
func (n *Network) layOut() {
	n.width = n.size
	for i := range n.layers {
		l := &n.layers[i]
		if l.output = l.offset; l.Cell == rnn.LSTM {
			l.output, n.width = n.width, n.width+l.Units
		}
	}
	for _, span := range n.def.HeadInput() {
		for j := span.Offset; j < span.Offset+span.Size; j++ {
			if last := len(n.reads) - 1; last >= 0 && n.reads[last].Offset+n.reads[last].Size == n.column(j) {
				n.reads[last].Size++
			} else {
				n.reads = append(n.reads, rnn.Span{Offset: n.column(j), Size: 1})
			}
		}
	}
}

// column is where a set has an entry of the hidden state.
func (n *Network) column(j int) int {
	for i := range n.layers {
		if l := &n.layers[i]; l.offset <= j && j < l.offset+l.Units {
			return l.output + j - l.offset
		}
	}
	return j
}

// Point returns the coordinates of a hidden state. They are a guide: an output
// gate cannot be told from a cell value near zero.
func (n *Network) Point(state []float32) []float32 {
	point := slices.Clone(state)
	n.eachGate(point, func(h *float32, squashed float64) {
		gate := 0.5
		if math.Abs(squashed) > 1e-6 {
			gate = float64(*h) / squashed
		}
		*h = float32(min(max(gate, 0), 1))
	})
	return point
}

// State turns coordinates into the hidden state that they stand for, in place.
func (n *Network) State(point []float32) {
	n.eachGate(point, func(gate *float32, squashed float64) { *gate *= float32(squashed) })
}

func (n *Network) eachGate(x []float32, visit func(entry *float32, squashed float64)) {
	for i := range n.layers {
		l := &n.layers[i]
		for j := l.offset; j < l.offset+l.Units && l.Cell == rnn.LSTM; j++ {
			switch c := float64(x[j+l.Units]); {
			case math.IsNaN(c):
			case l.Activation.Func == rnn.Tanh:
				visit(&x[j], tanh(c))
			default:
				visit(&x[j], relax(l.Activation, interval{c, c}).image.middle())
			}
		}
	}
}
