package load

import (
	"fmt"
	"math"
	"slices"

	"github.com/rnncheck/rnncheck/rnn"
)

// span is an interval of the reals. Either end may be infinite.
type span struct{ low, high float64 }

var everything = span{math.Inf(-1), math.Inf(1)}

func (s span) String() string { return fmt.Sprintf("[%.3g, %.3g]", s.low, s.high) }

func (s span) join(t span) span { return span{min(s.low, t.low), max(s.high, t.high)} }

// scoreSpan holds every score that a valid network gives, apart from rounding.
func scoreSpan(def rnn.Definition) span {
	var state, x []span
	for _, l := range def.Layers {
		state = append(state, stateSpans(l)...)
	}
	for _, read := range def.HeadInput() {
		x = append(x, state[read.Offset:][:read.Size]...)
	}
	for _, s := range def.Head {
		x = stageSpans(s, x)
	}
	all := x[0]
	for _, s := range x {
		all = all.join(s)
	}
	return all
}

// stateSpans bounds a layer's share of the state after one step or more.
func stateSpans(l rnn.Layer) []span {
	h := everything.through(l.Activation)
	spans := slices.Repeat([]span{h}, l.Units)
	switch l.Cell {
	case rnn.GRU:
		for i, start := range l.StartH {
			spans[i] = h.join(span{float64(start), float64(start)})
		}
	case rnn.LSTM:
		c := everything
		if h.low >= 0 && !slices.ContainsFunc(l.StartC, func(x float32) bool { return x < 0 }) {
			c.low = 0
		}
		spans = append(spans, slices.Repeat([]span{c}, l.Units)...)
	}
	return spans
}

func stageSpans(s rnn.Stage, x []span) []span {
	width := len(x)
	if s.Kind == rnn.Dense {
		width = s.Weights.Rows
	}
	y := make([]span, width)
	for i := range y {
		if s.Bias != nil && s.Kind != rnn.Activate {
			y[i] = span{float64(s.Bias[i]), float64(s.Bias[i])}
		}
		switch s.Kind {
		case rnn.Dense:
			for j, w := range s.Weights.Row(i) {
				y[i] = y[i].plus(w, x[j])
			}
		case rnn.Activate:
			y[i] = x[i].through(s.Activation)
		case rnn.LayerNorm:
			reach, scale := math.Sqrt(float64(width-1)), float32(1)
			if s.Scale != nil {
				scale = s.Scale[i]
			}
			y[i] = y[i].plus(scale, span{-reach, reach})
		}
	}
	return y
}

// plus returns s + weight*t.
func (s span) plus(weight float32, t span) span {
	if weight == 0 {
		return s
	}
	a, b := float64(float64(weight)*t.low), float64(float64(weight)*t.high)
	return span{s.low + min(a, b), s.high + max(a, b)}
}

// through returns the values that a takes on s.
func (s span) through(a rnn.Activation) span {
	// far stands in for infinity, at which some activations give NaN.
	const far = 1e100
	out := span{math.Inf(1), math.Inf(-1)}
	// The extremes are at the ends, at a kink, or in the trough of GELU or SiLU.
	for _, x := range []float64{-far, far, 0, -0.7518, -1.2785} {
		y := a.Apply(min(max(x, s.low), s.high))
		out = out.join(span{y, y})
	}
	if out.low < -math.MaxFloat32 {
		out.low = math.Inf(-1)
	}
	if out.high > math.MaxFloat32 {
		out.high = math.Inf(1)
	}
	return out
}
