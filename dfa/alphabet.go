package dfa

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// emptyWord is how the empty word is shown and typed.
const emptyWord = "ε"

// Alphabet is an ordered set of named symbols.
type Alphabet struct {
	names []string
	index map[string]Symbol
	// compact is set when every name is one visible character, so that words
	// need no separators.
	compact bool
}

// NewAlphabet numbers the names from zero. They must be distinct, non-empty UTF-8.
func NewAlphabet(names ...string) (*Alphabet, error) {
	if len(names) == 0 {
		return nil, errors.New("the alphabet is empty; name at least one symbol")
	}
	a := &Alphabet{names: slices.Clone(names), index: make(map[string]Symbol, len(names)), compact: true}
	for i, name := range names {
		if name == "" || !utf8.ValidString(name) {
			return nil, fmt.Errorf("symbol %d of the alphabet is %q; every symbol must be non-empty UTF-8 text", i+1, name)
		}
		if _, twice := a.index[name]; twice {
			return nil, fmt.Errorf("the alphabet names %q twice; name each symbol once", name)
		}
		a.index[name] = Symbol(i)
		a.compact = a.compact && utf8.RuneCountInString(name) == 1 && plain(name)
	}
	return a, nil
}

// plain reports whether a name can be shown without quotes.
func plain(name string) bool {
	return name != emptyWord && !strings.ContainsFunc(name, func(r rune) bool {
		return r == '"' || unicode.IsSpace(r) || !unicode.IsPrint(r)
	})
}

// Size is the number of symbols.
func (a *Alphabet) Size() int { return len(a.names) }

// Name returns a symbol's name.
func (a *Alphabet) Name(s Symbol) string { return a.names[s] }

// Names returns every name, in order.
func (a *Alphabet) Names() []string { return slices.Clone(a.names) }

// Lookup finds a symbol by name.
func (a *Alphabet) Lookup(name string) (Symbol, bool) {
	s, ok := a.index[name]
	return s, ok
}

// Equal reports whether b has the same names in the same order.
func (a *Alphabet) Equal(b *Alphabet) bool { return a == b || slices.Equal(a.names, b.names) }

// Spell returns the names of a word's symbols. The result is never nil.
func (a *Alphabet) Spell(w Word) []string {
	names := make([]string, len(w))
	for i, s := range w {
		names[i] = a.names[s]
	}
	return names
}

// Word is the inverse of [Alphabet.Spell].
func (a *Alphabet) Word(names ...string) (Word, error) {
	w := make(Word, len(names))
	for i, name := range names {
		s, ok := a.index[name]
		if !ok {
			return nil, fmt.Errorf("%q is not in the alphabet; use %s", name, a)
		}
		w[i] = s
	}
	return w, nil
}

// Label returns a symbol's name, quoted if it has spaces, quotes or characters
// that a terminal would act on.
func (a *Alphabet) Label(s Symbol) string {
	if plain(a.names[s]) {
		return a.names[s]
	}
	return strconv.Quote(a.names[s])
}

// Format writes a word on one line, as [Alphabet.Parse] reads it: 0110, or
// login read "log out". The empty word is ε.
func (a *Alphabet) Format(w Word) string {
	if len(w) == 0 {
		return emptyWord
	}
	var text strings.Builder
	for i, s := range w {
		if i > 0 && !a.compact {
			text.WriteByte(' ')
		}
		text.WriteString(a.Label(s))
	}
	return text.String()
}

// Parse reads a word as people type it: symbols separated by spaces or commas,
// in double quotes if need be, or one-character symbols run together.
func (a *Alphabet) Parse(text string) (Word, error) {
	w := Word{}
	if strings.TrimSpace(text) == emptyWord {
		return w, nil
	}
	for rest := strings.TrimLeftFunc(text, unicode.IsSpace); rest != ""; rest = strings.TrimLeftFunc(rest, unicode.IsSpace) {
		field := rest
		if end := strings.IndexFunc(rest, unicode.IsSpace); end >= 0 {
			field = rest[:end]
		}
		names := a.split(field)
		if quoted, err := strconv.QuotedPrefix(rest); err == nil && rest[0] == '"' {
			name, _ := strconv.Unquote(quoted)
			field, names = quoted, []string{name}
		}
		part, err := a.Word(names...)
		if err != nil {
			return nil, err
		}
		w, rest = append(w, part...), rest[len(field):]
	}
	return w, nil
}

// split cuts a field that has no spaces into names.
func (a *Alphabet) split(field string) []string {
	known := func(name string) bool { _, ok := a.index[name]; return ok }
	if known(field) {
		return []string{field}
	}
	if strings.Contains(field, ",") && !known(",") {
		var names []string
		for part := range strings.SplitSeq(field, ",") {
			names = append(names, a.split(part)...)
		}
		return names
	}
	characters := strings.Split(field, "")
	if a.compact || !slices.ContainsFunc(characters, func(c string) bool { return !known(c) }) {
		return characters
	}
	return []string{field}
}

// String lists the first few symbols.
func (a *Alphabet) String() string {
	const shown = 32
	var labels []string
	for s := range min(len(a.names), shown) {
		labels = append(labels, a.Label(Symbol(s)))
	}
	if len(a.names) > shown {
		labels = append(labels, fmt.Sprintf("and %d more", len(a.names)-shown))
	}
	return strings.Join(labels, " ")
}
