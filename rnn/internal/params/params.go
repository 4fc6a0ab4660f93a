// Package params lists the trainable values of a network, in one fixed order.
package params

import (
	"slices"

	"github.com/rnncheck/rnncheck/rnn"
)

// Each visits every vector of weights that def has. Start states are not
// weights: a user's own code usually supplies them.
func Each(def *rnn.Definition, visit func(values *[]float32)) {
	all := []*[]float32{&def.Embedding.Data}
	for i := range def.Layers {
		l := &def.Layers[i]
		all = append(all, &l.W.Data, &l.R.Data, &l.BiasW, &l.BiasR)
	}
	for i := range def.Head {
		s := &def.Head[i]
		all = append(all, &s.Weights.Data, &s.Bias, &s.Scale)
	}
	for _, values := range all {
		if *values != nil {
			visit(values)
		}
	}
}

// Flatten returns a copy of def's weights as one vector.
func Flatten(def rnn.Definition) []float32 {
	var flat []float32
	Each(&def, func(values *[]float32) { flat = append(flat, *values...) })
	return flat
}

// Over returns a network of def's architecture whose weights are stored in
// flat, in the order of [Flatten].
func Over(def rnn.Definition, flat []float32) rnn.Definition {
	def.Layers, def.Head = slices.Clone(def.Layers), slices.Clone(def.Head)
	Each(&def, func(values *[]float32) {
		n := len(*values)
		*values, flat = flat[:n:n], flat[n:]
	})
	return def
}
