package train_test

import (
	"context"
	"fmt"
	"log"

	"github.com/rnncheck/rnncheck/rnn"
	"github.com/rnncheck/rnncheck/rnn/train"
)

func Example() {
	// The class is the first id.
	examples := []train.Example{
		{IDs: []int32{0, 0, 1}, Class: 0}, {IDs: []int32{0, 1}, Class: 0},
		{IDs: []int32{1, 0, 1}, Class: 1}, {IDs: []int32{1, 0}, Class: 1},
	}
	def, err := train.Initial(train.Shape{Cell: rnn.GRU, Inputs: 2, Units: []int{4}, Outputs: 2}, 1)
	if err != nil {
		log.Fatal(err)
	}
	trainer, err := train.New(def, train.Options{})
	if err != nil {
		log.Fatal(err)
	}
	var stats train.Stats
	for range 100 {
		if stats, err = trainer.Epoch(context.Background(), examples); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Println(stats.Wrong, "wrong")
	// Output: 0 wrong
}
