package rnn

import "github.com/rnncheck/rnncheck/rnn/internal/kernel"

// Variants returns def on each of this machine's kernels, with its first layer
// folded into a table and, unless on the slow portable kernel, without.
func Variants(def Definition) []*Network {
	var nets []*Network
	for _, isa := range kernel.Supported() {
		nets = append(nets, pack(def, isa, maxTable))
		if isa != kernel.Portable || len(nets) == 1 {
			nets = append(nets, pack(def, isa, 0))
		}
	}
	return nets
}
