package train

import (
	"math"
	"slices"

	"github.com/rnncheck/rnncheck/rnn"
)

// head scores the states that have a target, and measures the loss.
type head struct {
	reads  []rnn.Span
	stages []stage
	// values[i] is the input of stage i, and the last is the scores. gradients
	// has the gradient at each.
	values, gradients []buffer
	widths            []int
	loss              loss
}

type stage struct {
	rnn.Stage
	grad  rnn.Stage
	dense *linear
}

func newHead(def, grad rnn.Definition, opts Options, connect connector) *head {
	h := &head{reads: def.HeadInput(), loss: newLoss(def, opts)}
	width := 0
	for _, span := range h.reads {
		width += span.Size
	}
	h.widths = []int{width}
	for i, s := range def.Head {
		st := stage{Stage: s, grad: grad.Head[i]}
		if s.Kind == rnn.Dense {
			st.dense, width = connect(s.Weights, st.grad.Weights, s.Bias, st.grad.Bias), s.Weights.Rows
		}
		h.stages, h.widths = append(h.stages, st), append(h.widths, width)
	}
	h.values, h.gradients = make([]buffer, len(h.widths)), make([]buffer, len(h.widths))
	return h
}

// run returns the targets' loss, times scale. To learn, it adds the gradient
// to dState and to the head's weights.
func (h *head) run(targets []target, state, dState *buffer, scale float64, learn bool) Stats {
	n, last := len(targets), len(h.stages)
	for i, width := range h.widths {
		h.values[i].reserve(n, width)
		h.gradients[i].reserve(n, width)
	}
	for i, t := range targets {
		x, from := h.values[0].row(i), state.row(int(t.row))
		for _, span := range h.reads {
			x = x[copy(x, from[span.Offset:][:span.Size]):]
		}
	}
	for i, s := range h.stages {
		s.forward(&h.values[i+1], &h.values[i], n)
	}
	var stats Stats
	counted := int32(-1)
	for i, t := range targets {
		value, right := h.loss.measure(h.values[last].row(i), h.gradients[last].row(i), int(t.class), scale*float64(t.weight))
		stats.Loss += value
		if !right && t.example != counted {
			stats.Wrong, counted = stats.Wrong+1, t.example
		}
	}
	if !learn {
		return stats
	}
	for i, s := range slices.Backward(h.stages) {
		s.backward(&h.gradients[i], &h.gradients[i+1], &h.values[i], n)
	}
	for i, t := range targets {
		dx, to := h.gradients[0].row(i), dState.row(int(t.row))
		for _, span := range h.reads {
			add(to[span.Offset:][:span.Size], dx)
			dx = dx[span.Size:]
		}
	}
	return stats
}

func (s *stage) forward(y, x *buffer, n int) {
	if s.Kind == rnn.Dense {
		s.dense.forward.Product(y.Rows, x.Rows, n)
		return
	}
	for i := range n {
		out := y.row(i)
		if s.Kind == rnn.LayerNorm {
			s.normalize(out, x.row(i))
			continue
		}
		for j, v := range x.row(i) {
			value, _ := activate(s.Activation, float64(v))
			out[j] = float32(value)
		}
	}
}

func (s *stage) backward(dx, dy, x *buffer, n int) {
	if s.Kind == rnn.Dense {
		s.dense.transposed.Product(dx.Rows, dy.Rows, n)
		s.dense.accumulate(x.Rows, dy.Rows, n)
		return
	}
	for i := range n {
		out, d := dx.row(i), dy.row(i)
		if s.Kind == rnn.LayerNorm {
			s.unnormalize(out, d, x.row(i))
			continue
		}
		for j, v := range x.row(i) {
			_, slope := activate(s.Activation, float64(v))
			out[j] = flush(d[j] * float32(slope))
		}
	}
}

// moments returns x's mean, and the factor that gives it a variance of one.
func (s *stage) moments(x []float32) (mean, factor float64) {
	for _, v := range x {
		mean += float64(v)
	}
	mean /= float64(len(x))
	var squares float64
	for _, v := range x {
		squares += float64((float64(v) - mean) * (float64(v) - mean))
	}
	return mean, 1 / math.Sqrt(squares/float64(len(x))+float64(s.Epsilon))
}

func (s *stage) normalize(y, x []float32) {
	mean, factor := s.moments(x)
	for j, v := range x {
		y[j] = float32((float64(v) - mean) * factor)
		if s.Scale != nil {
			y[j] = float32(y[j] * s.Scale[j])
		}
		if s.Bias != nil {
			y[j] += s.Bias[j]
		}
	}
}

func (s *stage) unnormalize(dx, dy, x []float32) {
	mean, factor := s.moments(x)
	add(s.grad.Bias, dy)
	var sum, dot float64
	for j, v := range x {
		unit := (float64(v) - mean) * factor
		if dx[j] = dy[j]; s.Scale != nil {
			s.grad.Scale[j] += float32(float64(dy[j]) * unit)
			dx[j] *= s.Scale[j]
		}
		sum, dot = sum+float64(dx[j]), dot+float64(float64(dx[j])*unit)
	}
	for j, v := range x {
		along := float64((float64(v) - mean) * factor * dot)
		dx[j] = float32((float64(dx[j]) - (sum+along)/float64(len(x))) * factor)
	}
}
