// Package rnn runs recurrent networks as a start state, a batched step and a
// readout. A word's scores have the same bits whatever the batch size, the
// thread count and the instruction set.
//
// A [Definition] is plain data, as a loader or a trainer produces it. [New]
// validates one and packs it into an immutable [Network], which a [Stepper]
// runs in float32 and a [Reference] in float64.
package rnn
