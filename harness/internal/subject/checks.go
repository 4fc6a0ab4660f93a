package subject

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/rnncheck/rnncheck/dfa"
	"github.com/rnncheck/rnncheck/dfa/format"
	"github.com/rnncheck/rnncheck/dfa/grammar"
	"github.com/rnncheck/rnncheck/harness/internal/wordlist"
	"github.com/rnncheck/rnncheck/harness/result"
	"github.com/rnncheck/rnncheck/properties"
	"github.com/rnncheck/rnncheck/rnn/load"
)

// Check is one thing that the model is held to. It takes one of three forms: a
// DFA alone; Want, with DFA as an optional hint; or Want with a finite List.
type Check struct {
	Name   string
	Kind   result.Kind
	Source string
	SHA256 string
	DFA    *dfa.DFA
	Want   dfa.Classifier
	// List is every word about which Want says anything.
	List []dfa.Word
}

// Exact reports whether DFA is the check itself, so that the prover applies.
func (c *Check) Exact() bool { return c.Want == nil }

// Wanted returns the classifier that the model is held to.
func (c *Check) Wanted() dfa.Classifier {
	if c.Exact() {
		return c.DFA
	}
	return c.Want
}

// ExactCheck returns the check that the model gives the classes that d wants.
func ExactCheck(name string, kind result.Kind, source string, d *dfa.DFA) *Check {
	d = d.Minimize()
	hash := sha256.New()
	fmt.Fprintf(hash, "%q", d.Alphabet().Names())
	for q := range dfa.State(d.States()) {
		row := binary.AppendVarint(nil, int64(d.Class(q)))
		for s := range dfa.Symbol(d.Alphabet().Size()) {
			row = binary.AppendUvarint(row, uint64(d.Next(q, s)))
		}
		hash.Write(row)
	}
	return &Check{Name: name, Kind: kind, Source: source, DFA: d, SHA256: hex.EncodeToString(hash.Sum(nil))}
}

// ListCheck returns the check that the model gives each word its label.
func ListCheck(name string, kind result.Kind, source string, words []dfa.Word, labels map[string]dfa.Class) *Check {
	hash := sha256.New()
	for _, w := range words {
		fmt.Fprintln(hash, w, labels[w.Key()])
	}
	want := dfa.Func(func(w dfa.Word) dfa.Class {
		if class, ok := labels[w.Key()]; ok {
			return class
		}
		return dfa.Any
	})
	return &Check{Name: name, Kind: kind, Source: source, Want: want, List: words, SHA256: hex.EncodeToString(hash.Sum(nil))}
}

func (s *Subject) readSpec(ctx context.Context, specFunc func([]string) dfa.Class) error {
	var check *Check
	var err error
	switch {
	case specFunc != nil:
		// Users' functions need not be safe for concurrent use.
		var mu sync.Mutex
		check = &Check{Name: "spec", Kind: result.KindSpec, Source: "a Go function", Want: dfa.Func(func(w dfa.Word) dfa.Class {
			mu.Lock()
			defer mu.Unlock()
			return specFunc(s.Alphabet.Spell(w))
		})}
	case s.Config.Spec == "":
		return nil
	default:
		if check, err = s.spec(ctx, s.Config.Spec); err != nil && s.specFlags == oldFlags {
			return err
		} else if err != nil {
			return fmt.Errorf("--spec: %w", err)
		}
	}
	if check.DFA != nil {
		if top := slices.Max(check.DFA.Classes()); int(top) >= s.Model.Classes() {
			return fmt.Errorf("--spec: %s has the class %d, but the model's classes are 0 to %d", check.Source, top, s.Model.Classes()-1)
		} else if s.Model.Classes() > 2 && top <= dfa.Accept {
			s.notef("the model has %d classes, and the spec wants class 1 of the words that it accepts and class 0 of the rest; a property can speak of one class alone", s.Model.Classes())
		}
	}
	s.Checks = append(s.Checks, check)
	return nil
}

func (s *Subject) spec(ctx context.Context, spec string) (*Check, error) {
	if pattern, ok := strings.CutPrefix(spec, "regex:"); ok {
		d, err := s.compile(pattern)
		if err != nil {
			return nil, err
		}
		return ExactCheck("spec", result.KindSpec, spec, d), nil
	}
	if name, ok := strings.CutPrefix(spec, "grammar:"); ok {
		return s.grammar(name)
	}
	if strings.HasPrefix(spec, "exec:") || load.IsModel(spec) {
		other, info, err := s.sibling(ctx, spec, s.Config.SpecWeights, s.specFlags)
		return &Check{Name: "spec", Kind: result.KindSpec, Source: spec, SHA256: info.SHA256, Want: other}, err
	}
	d, err := s.ReadAutomaton(spec)
	if errors.Is(err, format.ErrNotAutomaton) {
		return s.labelledSpec(spec)
	}
	if err != nil {
		return nil, withSpecHint(err)
	}
	return ExactCheck("spec", result.KindSpec, spec, d), nil
}

func (s *Subject) grammar(name string) (*Check, error) {
	g, err := grammar.Lookup(name, s.Source.Alphabet())
	if err != nil {
		return nil, err
	}
	check := ExactCheck("spec", result.KindSpec, "grammar:"+name, g.DFA.Over(s.Alphabet, dfa.Reject))
	if check.Want = g.Exact; g.Exact != nil && s.kept != nil {
		if g, err = grammar.Lookup(name, s.Alphabet); err != nil {
			return nil, err
		}
		check.Want = g.Exact
	}
	return check, nil
}

// ReadAutomaton reads a file, matching its symbols to the model's by name.
func (s *Subject) ReadAutomaton(path string) (*dfa.DFA, error) {
	d, notices, err := format.ReadFile(path, s.Source.Alphabet())
	if err != nil {
		return nil, err
	}
	s.Notices = append(s.Notices, notices...)
	absent := func(names []string, from *dfa.Alphabet) []string {
		return slices.DeleteFunc(names, func(name string) bool { _, ok := from.Lookup(name); return ok })
	}
	if extra := absent(d.Alphabet().Names(), s.Source.Alphabet()); len(extra) > 0 {
		return nil, fmt.Errorf("%s has the symbol %q, which the model lacks; the model's symbols are %v", path, extra[0], s.Source.Alphabet())
	}
	if missing := absent(s.Alphabet.Names(), d.Alphabet()); len(missing) > 0 {
		s.notef("%s has no edge for %d of the model's symbols, such as %q, so it rejects every word that has one", path, len(missing), missing[0])
	}
	return d.Over(s.Alphabet, dfa.Reject), nil
}

func (s *Subject) labelledSpec(path string) (*Check, error) {
	entries, err := s.readWords(path)
	if err != nil {
		return nil, err
	}
	var words []dfa.Word
	labels := map[string]dfa.Class{}
	for _, e := range entries {
		if e.Class == dfa.Any || !s.Domain.Contains(e.Word) {
			continue
		}
		if old, seen := labels[e.Word.Key()]; !seen {
			labels[e.Word.Key()], words = e.Class, append(words, e.Word)
		} else if old != e.Class {
			return nil, fmt.Errorf("%s: line %d gives %s a second, different label; a spec must agree with itself, so give noisy labels to --data", path, e.Line, s.Alphabet.Format(e.Word))
		}
	}
	if len(words) == 0 {
		return nil, fmt.Errorf("%s has no labelled word of the domain; give unlabelled words to --data", path)
	}
	if left := len(slices.DeleteFunc(entries, func(e wordlist.Entry) bool { return e.Class != dfa.Any && s.Domain.Contains(e.Word) })); left > 0 {
		s.notef("%s: %d of its words have no label or are outside the domain, and are not checked", path, left)
	}
	return ListCheck("spec", result.KindSpec, path, words, labels), nil
}

func (s *Subject) readProperties() error {
	for _, p := range s.Config.Properties {
		if p.Invariant != "" {
			invariant, err := properties.ParseInvariant(p.Invariant, s.Alphabet)
			if err != nil {
				return fmt.Errorf("--invariant: %w", err)
			}
			invariant.Name = cmp.Or(p.Name, invariant.Name)
			s.Invariants = append(s.Invariants, invariant)
			continue
		}
		class := dfa.Accept
		switch {
		case p.Class != nil && (*p.Class < 0 || *p.Class >= s.Model.Classes()):
			return fmt.Errorf("a property has class %d, but the model's classes are 0 to %d", *p.Class, s.Model.Classes()-1)
		case p.Class != nil:
			class = dfa.Class(*p.Class)
		case s.Model.Classes() > 2:
			return fmt.Errorf("the model has %d classes, so a property must say which one \"accept\" means; give --class N, or class in the config", s.Model.Classes())
		}
		flag, pattern, demand := "always-accept", p.AlwaysAccept, properties.AlwaysAccepts
		if p.NeverAccept != "" {
			flag, pattern, demand = "never-accept", p.NeverAccept, properties.NeverAccepts
		}
		matches, err := s.compile(strings.TrimPrefix(pattern, "regex:"))
		if err != nil {
			return fmt.Errorf("--%s: %w", flag, err)
		}
		if _, ok := s.firstOf(matches); !ok {
			return fmt.Errorf("--%s %s matches no word of the domain, so it could never fail; a pattern must match whole words", flag, pattern)
		}
		source := flag + " " + pattern
		if p.Class != nil {
			source += fmt.Sprintf(" (class %d)", class)
		}
		name := cmp.Or(p.Name, source)
		if !slices.ContainsFunc(s.Checks, func(c *Check) bool { return c.Name == name }) {
			s.Checks = append(s.Checks, ExactCheck(name, result.KindProperty, source, demand(matches, class)))
		}
	}
	return nil
}

func withSpecHint(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w; a spec is regex:PATTERN, grammar:NAME or a file", err)
	}
	return err
}

// Labels returns the one class that the checks leave each word, or [dfa.Any].
// The spec goes before the properties.
func (s *Subject) Labels(ctx context.Context, words []dfa.Word) ([]dfa.Class, error) {
	labels := slices.Repeat([]dfa.Class{dfa.Any}, len(words))
	for _, c := range s.Checks {
		wanted, err := c.Wanted().Classify(ctx, words)
		if err != nil {
			return nil, err
		}
		for i, class := range wanted {
			if forbidden, oneSided := class.Excluded(); oneSided && s.Model.Classes() == 2 {
				class = 1 - forbidden
			}
			if labels[i] == dfa.Any && class >= 0 {
				labels[i] = class
			}
		}
	}
	return labels, nil
}
