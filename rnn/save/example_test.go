package save_test

import (
	"fmt"
	"log"

	"github.com/rnncheck/rnncheck/rnn"
	"github.com/rnncheck/rnncheck/rnn/load"
	"github.com/rnncheck/rnncheck/rnn/rnntest"
	"github.com/rnncheck/rnncheck/rnn/save"
)

func Example() {
	def := rnntest.Random(1, rnntest.Shape{Cell: rnn.GRU, Inputs: 2, Units: []int{4}, Outputs: 2})
	data, err := save.Safetensors(def, []string{"login", "read"})
	if err != nil {
		log.Fatal(err)
	}
	model, err := load.Bytes("monitor.safetensors", data, load.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(model.Symbols)
	// Output: [login read]
}
