// Package train fits recurrent networks to labelled sequences of ids, by
// backpropagation through time. It starts from [Initial] weights, or from any
// [rnn.Definition], whose architecture it keeps.
//
// The same definition, options and examples give the same weights, bit for
// bit, on every CPU. A [Trainer] uses one thread.
package train
