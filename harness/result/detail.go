package result

import "github.com/rnncheck/rnncheck/dfa"

// Detail is the measurements behind a report's charts.
type Detail struct {
	ByLength []LengthAgreement `json:"by_length,omitempty"`
	// States are hidden states on their first two principal axes.
	States []Projection `json:"states,omitempty"`
}

// LengthAgreement is how often the model follows its rule on words of one length.
type LengthAgreement struct {
	Length    int     `json:"length"`
	Words     int     `json:"words"`
	Agreement float64 `json:"agreement"`
}

// Projection is a hidden state, with the rule's state for the word that reached it.
type Projection struct {
	X     float32   `json:"x"`
	Y     float32   `json:"y"`
	State dfa.State `json:"state"`
}

// Step is one prefix of a finding's word.
type Step struct {
	Length int `json:"length"`
	// State is in the check's automaton, or else in the rule.
	State  dfa.State `json:"state"`
	Model  dfa.Class `json:"model"`
	Wanted dfa.Class `json:"wanted"`
	// Margin is negative where the model is wrong.
	Margin float64 `json:"margin"`
}
