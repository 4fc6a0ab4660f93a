package rnn

import "context"

// Input is one word, as symbols and as the ids that a [Feed] made of them.
type Input struct {
	Symbols []string
	IDs     []int32
}

// BlackBox is any model that answers whole words: a bidirectional network, a
// transformer, a service. It must give a word the same answer every time, and
// be safe for concurrent use.
type BlackBox interface {
	// Scores returns one row for each input, all of one length.
	Scores(ctx context.Context, inputs []Input) ([][]float64, error)
	// Link is LinkLogits, LinkProbability or LinkScore. It is asked only after
	// Scores has succeeded once.
	Link() Link
}
