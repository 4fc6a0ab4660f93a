package rnn_test

import (
	"fmt"
	"log"
	"slices"

	"github.com/rnncheck/rnncheck/rnn"
	"github.com/rnncheck/rnncheck/rnn/rnntest"
)

// Step the words 110 and 010 together through a network that accepts an even
// number of ones.
func Example() {
	def := rnntest.Automaton([][]int{{0, 1}, {1, 0}}, []bool{true, false})
	net, err := rnn.New(def)
	if err != nil {
		log.Fatal(err)
	}
	stepper, states := net.NewStepper(), slices.Repeat(def.Start(), 2)
	for _, ids := range [][]int32{{1, 0}, {1, 1}, {0, 0}} {
		stepper.Step(states, states, ids)
	}
	scores := make([]float32, 2*def.Outputs())
	stepper.Scores(scores, states)
	fmt.Printf("%.2f\n", scores)
	// Output: [4.00 -4.00]
}
