// Package config holds the settings of a run, and reads them from
// rnncheck.toml. The command line and the Go tests share them: each flag sets
// one field.
package config

// Config is the settings for one model. Zero values mean the defaults.
type Config struct {
	Model Model
	// Spec is regex:PATTERN, grammar:NAME, exec:COMMAND, or a file that holds an
	// automaton, labelled words or another model.
	Spec string
	// SpecWeights are for a Spec that is a model.
	SpecWeights Weights
	// Data is a file of the user's real words, labelled or not.
	Data string
	// Corpus is the folder of counterexamples and findings. Empty keeps none.
	Corpus     string
	Domain     Domain
	Budget     Budget
	Policy     Policy
	Properties []Property
	Accepted   []Accepted
}

// Model is a model's file, and how its service feeds it.
type Model struct {
	// Path is a model file, or exec:COMMAND for a black box.
	Path string `toml:"path"`
	// Dir is where an exec: command runs. Empty means the working directory.
	Dir string `toml:"-"`

	// Alphabet lists the symbols in the order of their ids. Vocab names a file
	// that maps symbols to ids. Give at most one.
	Alphabet []string `toml:"alphabet"`
	Vocab    string   `toml:"vocab"`

	BOS       *int `toml:"bos"`
	EOS       *int `toml:"eos"`
	UnknownID *int `toml:"unknown_id"`
	PadTo     int  `toml:"pad_to"`
	PadID     *int `toml:"pad_id"`
	PadSide   Side `toml:"pad_side"`
	// Truncate is how many symbols the service keeps, and TruncateSide the end
	// that it cuts off.
	Truncate     int  `toml:"truncate"`
	TruncateSide Side `toml:"truncate_side"`

	AcceptClass *int     `toml:"accept_class"`
	Threshold   *float64 `toml:"threshold"`

	Weights

	// Timeout bounds each request to an exec: model.
	Timeout Duration `toml:"timeout"`
	// Expect is a file of outputs from the user's framework, checked first.
	Expect string `toml:"expect"`
}

// Weights say what a file of bare weights, or an exec: command, cannot. Models
// that are compared are fed alike, but each has its own Weights.
type Weights struct {
	Activation     string `toml:"activation"`
	HeadActivation string `toml:"head_activation"`
	Output         string `toml:"output"`
	StateDict      string `toml:"state_dict"`
}

// Domain is the words that matter.
type Domain struct {
	// MinLength defaults to 1. Without MaxLength, searches stop at
	// [DefaultSearchLength] and proofs cover every length.
	MinLength *int `toml:"min_length"`
	MaxLength *int `toml:"max_length"`
	// Regex, if set, must match the whole word.
	Regex string `toml:"regex"`
	// Symbols restricts the run to part of the alphabet.
	Symbols []string `toml:"symbols"`
}

// DefaultSearchLength is the longest word searched when the domain has no maximum.
const DefaultSearchLength = 1000

// Budget is what a run may spend.
type Budget struct {
	// Steps alone makes a run repeat exactly on any machine. With Time too, a
	// run that meets Time first counts as cut short.
	Time  Duration `toml:"time"`
	Steps Count    `toml:"steps"`
	Seed  uint64   `toml:"seed"`
	// Threads defaults to every core.
	Threads int   `toml:"threads"`
	Memory  Bytes `toml:"memory"`
	// FailFast stops at the first finding.
	FailFast bool `toml:"fail_fast"`
	// NoSearch runs enumeration and the prover alone.
	NoSearch bool  `toml:"no_search"`
	Shard    Shard `toml:"-"`
}

// Shard is one run's share of the work: number Index of Count, from 1. The zero
// value is all of it.
type Shard struct{ Index, Count int }

// Policy is what a model must meet, beyond having no finding.
type Policy struct {
	RequireProof Length `toml:"require_proof"`
	// MinAgreement is the least share of each class's ordinary words on which
	// the rule must agree with the model.
	MinAgreement  float64 `toml:"min_agreement"`
	MaxRuleStates int     `toml:"max_rule_states"`
	// Baseline is an older model, fed in the same way. Words that it also gets
	// wrong do not fail the run.
	Baseline string `toml:"baseline"`
	// OldWeights are for the baseline, and for the older model of a diff.
	OldWeights Weights `toml:"old_weights"`
	// Rule is the committed rule's file. UpdateRule writes it.
	Rule       string `toml:"rule"`
	UpdateRule bool   `toml:"-"`
	// Certificate is a stored proof: checked if it fits, and written by a proof.
	Certificate string `toml:"certificate"`
}

// Property is a business rule. Give exactly one of NeverAccept, AlwaysAccept and Invariant.
type Property struct {
	Name         string `toml:"name"`
	NeverAccept  string `toml:"never_accept"`
	AlwaysAccept string `toml:"always_accept"`
	// Class is the class that "accept" stands for. It defaults to 1, and a model
	// with more than two classes needs it.
	Class *int `toml:"class"`
	// Invariant names a property that relates the answers for two words.
	Invariant string `toml:"invariant"`
}

// Accepted is a known fault that is listed but fails no run.
type Accepted struct {
	// Pattern is a regex over whole words. Empty matches every word.
	Pattern   string `toml:"pattern"`
	MinLength int    `toml:"min_length"`
	// MaxLength of zero means no limit.
	MaxLength int `toml:"max_length"`
	// Check limits the entry to the check of that name.
	Check  string `toml:"check"`
	Reason string `toml:"reason"`
}
