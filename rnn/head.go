package rnn

import (
	"fmt"
	"math"

	"github.com/rnncheck/rnncheck/rnn/internal/kernel"
)

// head is a definition's head, packed for a kernel.
type head struct {
	reads           []Span
	stages          []stage
	outputs, widest int
	// settle copies the scores out.
	settle kernel.Pass
}

type stage struct {
	Stage
	// width is the size of the stage's input.
	width   int
	weights *kernel.Weights
	pass    kernel.Pass
}

func packHead(def Definition, isa kernel.ISA) head {
	h := head{reads: def.HeadInput()}
	for _, span := range h.reads {
		h.outputs += span.Size
	}
	h.widest = h.outputs
	for _, s := range def.Head {
		packed := stage{Stage: s, width: h.outputs}
		switch s.Kind {
		case Dense:
			packed.weights, h.outputs = isa.Pack(s.Weights.rows(), s.Bias), s.Weights.Rows
		case Activate:
			base := s.Activation
			switch base.Func {
			case ELU:
				base.Func = Tanh
			case SiLU, GELU, GELUTanh:
				base.Func = Sigmoid
			}
			packed.pass = newPass(isa, base, h.outputs)
		}
		h.stages, h.widest = append(h.stages, packed), max(h.widest, h.outputs)
	}
	h.settle = kernel.Pass{ISA: isa, Func: kernel.Identity, Cols: h.outputs}
	return h
}

// Scores writes the head's scores on each state to the rows of dst. It panics
// if dst is too short.
func (s *Stepper) Scores(dst, states []float32) {
	n := s.net
	words, outputs := len(states)/n.stateSize, n.head.outputs
	if len(dst) < words*outputs {
		panic(fmt.Sprintf("rnn: %d states have %d scores, but dst holds %d", words, words*outputs, len(dst)))
	}
	for at := 0; at < words; at += n.block {
		count := n.count[:min(n.block, words-at)]
		x := s.read(kernel.Rows{Data: states[at*n.stateSize:], Stride: n.stateSize}, len(count))
		for i := range n.head.stages {
			out := s.stages[i%2]
			s.runStage(&n.head.stages[i], out, x, count)
			x = out
		}
		n.head.settle.Scale(count, kernel.Rows{Data: dst[at*outputs:], Stride: outputs}, x, n.ones)
	}
}

// read returns the head's input, copying it only if it is in several parts.
func (s *Stepper) read(states kernel.Rows, words int) kernel.Rows {
	reads := s.net.head.reads
	if len(reads) == 1 {
		return states.From(reads[0].Offset)
	}
	for i := range words {
		row := s.stages[1].Below(i).Data
		for _, span := range reads {
			row = row[copy(row, states.From(span.Offset).Row(i, span.Size)):]
		}
	}
	return s.stages[1]
}

func (s *Stepper) runStage(st *stage, out, x kernel.Rows, count []int32) {
	switch st.Kind {
	case Dense:
		st.weights.Product(out, x, len(count))
	case Activate:
		s.activate(st, out, x, count)
	case LayerNorm:
		for i := range count {
			st.normalize(out.Row(i, st.width), x.Row(i, st.width))
		}
	}
}

// activate builds the functions that the kernels lack from those they have.
func (s *Stepper) activate(st *stage, out, x kernel.Rows, count []int32) {
	each := func(f func(out, x []float32, alpha float32)) {
		for i := range count {
			f(out.Row(i, st.width), x.Row(i, st.width), st.Activation.Alpha)
		}
	}
	switch st.Activation.Func {
	case LeakyReLU:
		each(leakyReLU)
	case ELU:
		each(halveNegatives)
		st.pass.Activate(count, out, out, s.net.zeros)
		each(eluFromTanh)
	case SiLU:
		st.pass.Scale(count, out, x, x)
	case GELU:
		each(normalLogit)
		st.pass.Scale(count, out, out, x)
	case GELUTanh:
		each(cubicLogit)
		st.pass.Scale(count, out, out, x)
	default:
		st.pass.Activate(count, out, x, s.net.zeros)
	}
}

func leakyReLU(out, x []float32, alpha float32) {
	for j, v := range x {
		out[j] = max(v, 0) + float32(alpha*min(v, 0))
	}
}

func halveNegatives(out, x []float32, _ float32) {
	for j, v := range x {
		out[j] = min(v, 0) / 2
	}
}

// eluFromTanh uses exp(x) - 1 = 2t/(1-t), where t is tanh(x/2).
func eluFromTanh(out, x []float32, alpha float32) {
	for j, v := range x {
		out[j] = max(v, 0) + float32(alpha*((out[j]+out[j])/(1-out[j])))
	}
}

// normalLogitFit is an odd polynomial, highest power first, whose sigmoid is
// within 1.5e-7 of the normal distribution function.
var normalLogitFit = [...]float64{
	3.01259330774e-9, -2.42685526716e-7, 7.58819455569e-6, -1.08234897101e-4, -7.26661166833e-5, 0.0726755283011, 1.59576681219,
}

func normalLogit(out, x []float32, _ float32) {
	for j, v := range x {
		square, sum := float64(v)*float64(v), normalLogitFit[0]
		for _, c := range normalLogitFit[1:] {
			sum = float64(sum*square) + c
		}
		out[j] = float32(sum * float64(v))
	}
}

func cubicLogit(out, x []float32, _ float32) {
	const scale = 2 * math.Sqrt2 / math.SqrtPi
	for j, v := range x {
		out[j] = scale * v * (1 + float32(0.044715*v*v))
	}
}

func (st *stage) normalize(out, x []float32) {
	var mean, variance float64
	for _, v := range x {
		mean += float64(v)
	}
	mean /= float64(len(x))
	for _, v := range x {
		variance += float64((float64(v) - mean) * (float64(v) - mean))
	}
	factor := 1 / math.Sqrt(variance/float64(len(x))+float64(st.Epsilon))
	for j, v := range x {
		out[j] = float32((float64(v) - mean) * factor)
		if st.Scale != nil {
			out[j] = float32(out[j] * st.Scale[j])
		}
		if st.Bias != nil {
			out[j] += st.Bias[j]
		}
	}
}
