package rnn

import "sync"

// Network is a validated, immutable network, safe to share.
type Network struct {
	def       Definition
	reference func() *Reference
}

// New validates def and packs its weights. The network keeps def's slices:
// the caller must not change them afterwards.
func New(def Definition) (*Network, error) {
	if err := def.Validate(); err != nil {
		return nil, err
	}
	return &Network{def: def, reference: sync.OnceValue(func() *Reference { return newReference(def) })}, nil
}

// Definition returns the network's description. Its slices are read-only.
func (n *Network) Definition() Definition { return n.def }

// Reference returns the float64 implementation of the network.
func (n *Network) Reference() *Reference { return n.reference() }

// Kernel names the instruction set that steps this network.
func (n *Network) Kernel() string { return "portable" }

// Stepper runs batches of states in float32. A batch is its states end to
// end. A Stepper holds scratch space, so each goroutine needs its own.
type Stepper struct{ net *Network }

// NewStepper returns a Stepper for n.
func (n *Network) NewStepper() *Stepper { return &Stepper{net: n} }

// Step writes to row i of dst the state that follows row i of src on ids[i].
// dst is src itself or does not overlap it.
func (s *Stepper) Step(dst, src []float32, ids []int32) {
	size := s.net.def.StateSize()
	for i, id := range ids {
		for j, v := range s.net.Reference().Step(widen(src[i*size:(i+1)*size]), id) {
			dst[i*size+j] = float32(v)
		}
	}
}

// Scores writes the head's scores on each state to the rows of dst.
func (s *Stepper) Scores(dst, states []float32) {
	size, outputs := s.net.def.StateSize(), s.net.def.Outputs()
	for i := range len(states) / size {
		for j, v := range s.net.Reference().Scores(widen(states[i*size : (i+1)*size])) {
			dst[i*outputs+j] = float32(v)
		}
	}
}
