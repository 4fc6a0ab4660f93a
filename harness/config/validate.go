package config

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"time"
)

// Limits on settings, far above real use.
const (
	// MaxLength bounds a domain's lengths, padding and truncation.
	MaxLength  = 1_000_000
	maxThreads = 4096
	minMemory  = 64_000_000
)

// Validate reports the first setting that cannot be right, whatever the model.
func (c Config) Validate() error {
	for _, check := range []func() error{c.Model.validate, c.Domain.validate, c.Budget.validate, c.Policy.validate} {
		if err := check(); err != nil {
			return err
		}
	}
	names := map[string]bool{}
	for _, p := range c.Properties {
		given := 0
		for _, text := range []string{p.NeverAccept, p.AlwaysAccept, p.Invariant} {
			if text != "" {
				given++
			}
		}
		switch {
		case given != 1:
			return fmt.Errorf("the property %q needs exactly one of never_accept, always_accept and invariant, and it cannot be empty", p.Name)
		case p.Name != "" && names[p.Name], p.Name == "spec", p.Name == "rule", p.Name == "labels":
			return fmt.Errorf("the property name %q is taken; choose another", p.Name)
		}
		names[p.Name] = true
	}
	for _, a := range c.Accepted {
		switch {
		case strings.TrimSpace(a.Reason) == "":
			return fmt.Errorf("the accepted finding %q has no reason; say why it may stand", a.Pattern)
		case a.MinLength < 0 || a.MaxLength < 0 || a.MaxLength > 0 && a.MaxLength < a.MinLength:
			return fmt.Errorf("the accepted finding %q has lengths %d to %d, which hold no word", a.Pattern, a.MinLength, a.MaxLength)
		case a.Pattern == "" && a.MinLength == 0 && a.MaxLength == 0:
			return fmt.Errorf("the accepted finding %q would accept every fault; give it a pattern or a length range", a.Reason)
		}
	}
	return nil
}

func (m Model) validate() error {
	for _, id := range []*int{m.BOS, m.EOS, m.PadID, m.UnknownID} {
		if id != nil && (*id < 0 || *id > 1<<30) {
			return fmt.Errorf("%d is not an input id; --bos, --eos, --pad-id and --unknown-id count from 0", *id)
		}
	}
	switch {
	case len(m.Alphabet) > 0 && m.Vocab != "":
		return errors.New("--alphabet and --vocab both name the symbols; give one")
	case m.PadTo < 0 || m.PadTo > MaxLength || m.Truncate < 0 || m.Truncate > MaxLength:
		return fmt.Errorf("--pad-to and --truncate take a length from 1 to %d", MaxLength)
	case m.PadTo == 0 && m.PadSide != 0:
		return errors.New("--pad-side needs --pad-to N, the length that words are padded to")
	case m.Truncate == 0 && m.TruncateSide != 0:
		return errors.New("--truncate-side needs --truncate N, the number of symbols kept")
	case m.AcceptClass != nil && *m.AcceptClass != 0 && *m.AcceptClass != 1:
		return fmt.Errorf("--accept-class is %d; give 0 or 1", *m.AcceptClass)
	case m.Threshold != nil && (math.IsNaN(*m.Threshold) || math.IsInf(*m.Threshold, 0)):
		return fmt.Errorf("--threshold is %v; give a finite number", *m.Threshold)
	}
	return tooBrief("timeout", m.Timeout)
}

// tooBrief catches a bare TOML number, which decodes as nanoseconds.
func tooBrief(name string, d Duration) error {
	if d != 0 && time.Duration(d) < time.Millisecond {
		return fmt.Errorf("the %s is %v; give at least 1ms, with its unit, such as \"10s\"", name, time.Duration(d))
	}
	return nil
}

func (d Domain) validate() error {
	least := 1
	if d.MinLength != nil {
		least = *d.MinLength
	}
	switch {
	case least < 0 || least > MaxLength:
		return fmt.Errorf("--min-length is %d; give 0 to %d", least, MaxLength)
	case d.MaxLength != nil && *d.MaxLength < least:
		return fmt.Errorf("--max-length %d is below the minimum length %d, so no word is left to check", *d.MaxLength, least)
	case d.MaxLength != nil && *d.MaxLength > MaxLength:
		return fmt.Errorf("--max-length is %d, and the limit is %d; leave it out to prove every length", *d.MaxLength, MaxLength)
	}
	return nil
}

func (b Budget) validate() error {
	switch {
	case b.Steps < 0:
		return fmt.Errorf("--steps is %d; give a count above zero", b.Steps)
	case b.Threads < 0 || b.Threads > maxThreads:
		return fmt.Errorf("--threads is %d; give 1 to %d, or 0 for every core", b.Threads, maxThreads)
	case b.Memory != 0 && b.Memory < minMemory:
		return fmt.Errorf("--memory is %d bytes; give at least \"64MB\"", b.Memory)
	case b.Shard != Shard{} && (b.Shard.Index < 1 || b.Shard.Index > b.Shard.Count):
		return fmt.Errorf("--shard is %d/%d; give I/N with I from 1 to N", b.Shard.Index, b.Shard.Count)
	}
	return tooBrief("time budget", b.Time)
}

func (p Policy) validate() error {
	switch {
	case !(p.MinAgreement >= 0 && p.MinAgreement <= 1):
		return fmt.Errorf("--min-agreement is %v; give a share from 0 to 1, such as 0.99", p.MinAgreement)
	case p.MaxRuleStates < 0 || p.RequireProof < 0:
		return errors.New("--max-rule-states and --require-proof cannot be negative")
	case p.UpdateRule && p.Rule == "":
		return errors.New("--update-rule needs the rule's file; give --rule FILE, or rule under [policy]")
	}
	return nil
}
