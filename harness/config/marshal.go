package config

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"
)

// writer writes the settings that are not at their defaults.
type writer struct {
	bytes.Buffer
	// table is a header that waits for its first key.
	table string
}

func set[T comparable](w *writer, key string, value T) {
	var zero T
	if value != zero {
		put(w, key, value)
	}
}

func setList(w *writer, key string, values []string) {
	if len(values) > 0 {
		put(w, key, values)
	}
}

func put[T any](w *writer, key string, value T) {
	if w.table != "" {
		fmt.Fprintf(w, "\n%s\n", w.table)
		w.table = ""
	}
	// Strings, numbers and lists of strings always encode.
	line, _ := toml.Marshal(map[string]T{key: value})
	w.Write(line)
}

// path writes slashes, so that the file works on every system.
func (w *writer) path(key, value string) {
	if scheme, _, _ := strings.Cut(value, ":"); scheme != "regex" && scheme != "exec" {
		value = filepath.ToSlash(value)
	}
	set(w, key, value)
}

func (w *writer) model(m Model) {
	w.table = "[model]"
	w.path("path", m.Path)
	setList(w, "alphabet", m.Alphabet)
	w.path("vocab", m.Vocab)
	set(w, "bos", m.BOS)
	set(w, "eos", m.EOS)
	set(w, "unknown_id", m.UnknownID)
	set(w, "pad_to", m.PadTo)
	set(w, "pad_id", m.PadID)
	if m.PadSide != 0 {
		set(w, "pad_side", m.PadSide.String())
	}
	set(w, "truncate", m.Truncate)
	if m.TruncateSide != 0 {
		set(w, "truncate_side", m.TruncateSide.String())
	}
	set(w, "accept_class", m.AcceptClass)
	set(w, "threshold", m.Threshold)
	w.weights(m.Weights)
	w.duration("timeout", m.Timeout)
	w.path("expect", m.Expect)
}

func (w *writer) weights(s Weights) {
	set(w, "activation", s.Activation)
	set(w, "head_activation", s.HeadActivation)
	set(w, "output", s.Output)
	set(w, "state_dict", s.StateDict)
}

func (w *writer) duration(key string, d Duration) {
	if d != 0 {
		set(w, key, time.Duration(d).String())
	}
}

func (w *writer) policy(p Policy) {
	if w.table = "[policy]"; p.RequireProof == All {
		set(w, "require_proof", "all")
	} else {
		set(w, "require_proof", int(p.RequireProof))
	}
	set(w, "min_agreement", p.MinAgreement)
	set(w, "max_rule_states", p.MaxRuleStates)
	w.path("baseline", p.Baseline)
	w.path("rule", p.Rule)
	w.path("certificate", p.Certificate)
	w.table = "[policy.old_weights]"
	w.weights(p.OldWeights)
}

// Marshal returns c as a config file for the working directory.
func Marshal(c Config) []byte {
	w := &writer{}
	set(w, "version", Version)
	w.path("spec", c.Spec)
	w.path("data", c.Data)
	w.path("corpus", c.Corpus)
	w.model(c.Model)
	w.table = "[spec_weights]"
	w.weights(c.SpecWeights)
	w.table = "[domain]"
	set(w, "min_length", c.Domain.MinLength)
	set(w, "max_length", c.Domain.MaxLength)
	set(w, "regex", c.Domain.Regex)
	setList(w, "symbols", c.Domain.Symbols)
	w.table = "[budget]"
	w.duration("time", c.Budget.Time)
	set(w, "steps", int64(c.Budget.Steps))
	set(w, "seed", c.Budget.Seed)
	set(w, "threads", c.Budget.Threads)
	set(w, "memory", int64(c.Budget.Memory))
	set(w, "fail_fast", c.Budget.FailFast)
	set(w, "no_search", c.Budget.NoSearch)
	w.policy(c.Policy)
	for _, p := range c.Properties {
		w.table = "[[property]]"
		set(w, "name", p.Name)
		set(w, "never_accept", p.NeverAccept)
		set(w, "always_accept", p.AlwaysAccept)
		set(w, "class", p.Class)
		set(w, "invariant", p.Invariant)
	}
	for _, a := range c.Accepted {
		w.WriteString("\n" + string(MarshalAccepted(a)))
	}
	return w.Bytes()
}

// MarshalAccepted returns one [[accept]] table.
func MarshalAccepted(a Accepted) []byte {
	w := &writer{}
	w.WriteString("[[accept]]\n")
	set(w, "pattern", a.Pattern)
	set(w, "min_length", a.MinLength)
	set(w, "max_length", a.MaxLength)
	set(w, "check", a.Check)
	set(w, "reason", a.Reason)
	return w.Bytes()
}
