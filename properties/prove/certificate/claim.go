package certificate

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"

	"github.com/rnncheck/rnncheck/dfa"
	"github.com/rnncheck/rnncheck/lstar"
	"github.com/rnncheck/rnncheck/rnn/bounds"
)

// ErrNoState is returned for a model whose hidden state does not stand for a prefix.
var ErrNoState = errors.New("the prover needs a hidden state, which a black box or a padded or truncated input does not give")

// Claim says that a model gives every word of a domain, whatever its length, a
// class that an automaton allows, by more than [lstar.RoundingMargin].
type Claim struct {
	Model   *lstar.Model
	Network *bounds.Network
	// Demand is the automaton, with class [dfa.Any] outside the domain.
	Demand *dfa.DFA
	// Open says of each of its states whether any continuation is in question.
	Open []bool
}

// NewClaim ignores the domain's Max.
func NewClaim(model *lstar.Model, want *dfa.DFA, domain dfa.Domain) (*Claim, error) {
	if !model.Stateful() {
		return nil, ErrNoState
	}
	network, err := bounds.New(model.Network())
	if err != nil {
		return nil, err
	}
	within, err := domain.Restrict(want)
	if err != nil {
		return nil, err
	}
	type place struct {
		state  dfa.State
		length int
	}
	demand, err := dfa.Build(want.Alphabet(), place{}, func(p place, s dfa.Symbol) place {
		return place{within.Next(p.state, s), min(p.length+1, domain.Min)}
	}, func(p place) dfa.Class {
		if p.length < domain.Min {
			return dfa.Any
		}
		return within.Class(p.state)
	}, 1<<16)
	if err != nil {
		return nil, err
	}
	c := &Claim{Model: model, Network: network, Demand: demand.Minimize()}
	// In a minimal automaton, the one state that demands nothing more loops on every symbol.
	for q := range dfa.State(c.Demand.States()) {
		edges := c.Demand.Edges(q)
		c.Open = append(c.Open, c.Demand.Class(q) != dfa.Any || len(edges) > 1 || edges[0].To != q)
	}
	return c, nil
}

// Digest identifies the demand, and how words are fed and answers read.
func (c *Claim) Digest() string {
	hash, b := sha256.New(), c.Model.Binding()
	fmt.Fprintf(hash, "%q %d %d %d %t\n", b.Alphabet.Names(), b.IDs, b.Feed.Prefix, b.Feed.Suffix, b.AcceptFirst)
	for q := range dfa.State(c.Demand.States()) {
		fmt.Fprintf(hash, "%d:", c.Demand.Class(q))
		for s := range dfa.Symbol(b.Alphabet.Size()) {
			fmt.Fprintf(hash, " %d", c.Demand.Next(q, s))
		}
		fmt.Fprintln(hash)
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// Judge steps sets of states and judges their class, on one goroutine.
type Judge struct {
	*bounds.Stepper
	claim   *Claim
	binding lstar.Binding
	scratch [2]bounds.Set
	// Steps counts the sets stepped.
	Steps int64
}

// NewJudge returns a Judge for c.
func (c *Claim) NewJudge() *Judge {
	return &Judge{Stepper: c.Network.NewStepper(), claim: c, binding: c.Model.Binding()}
}

// Begin sets dst to hold the state of the empty word.
func (j *Judge) Begin(dst *bounds.Set) bool {
	j.Start(dst)
	var before bounds.Set
	for _, id := range j.binding.Feed.Prefix {
		if before, *dst = *dst, before; !j.Step(dst, &before, id) {
			return false
		}
	}
	return true
}

// Advance sets dst to hold what follows src on a symbol, and reports whether it could.
func (j *Judge) Advance(dst, src *bounds.Set, s dfa.Symbol) bool {
	j.Steps++
	return j.Step(dst, src, j.binding.IDs[s])
}

// Holds reports whether a word that ends in any state of the set gets a class that q allows.
func (j *Judge) Holds(set *bounds.Set, q dfa.State) bool {
	wanted, model := j.claim.Demand.Class(q), j.claim.Model
	if wanted == dfa.Any {
		return true
	}
	for i, id := range j.binding.Feed.Suffix {
		if !j.Step(&j.scratch[i%2], set, id) {
			return false
		}
		set = &j.scratch[i%2]
	}
	if forbidden, oneSided := wanted.Excluded(); oneSided {
		_, hi := j.Margin(set, model.Decision(), int(forbidden))
		return hi < -lstar.RoundingMargin
	}
	lo, _ := j.Margin(set, model.Decision(), int(wanted))
	return lo > lstar.RoundingMargin
}
