// Package demo embeds a small network that passes its test set and is still wrong.
package demo

import (
	_ "embed" // for the model

	"github.com/rnncheck/rnncheck/harness/config"
)

// Model is a GRU of 8 units that PyTorch trained on Tomita's fourth grammar.
//
//go:embed model.safetensors
var Model []byte

// FileName is what the model is called when it is saved.
const FileName = "demo.safetensors"

// Story introduces the model.
const Story = `This GRU was trained to accept the binary words that never have 000 in them.
It scores 100% on its training set and on its test set.
`

// Config is the model's alphabet and spec.
func Config() config.Config {
	return config.Config{Model: config.Model{Path: FileName, Alphabet: []string{"0", "1"}}, Spec: "grammar:tomita4"}
}
