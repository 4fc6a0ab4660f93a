package regex

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rnncheck/rnncheck/dfa"
)

// Quoter writes the parts of a pattern over one alphabet.
type Quoter struct {
	alphabet *dfa.Alphabet
	// Gap stands between the parts of a sequence.
	Gap                 string
	characters, spelled bool
}

// NewQuoter returns a Quoter whose output [Compile] reads back.
func NewQuoter(alphabet *dfa.Alphabet) Quoter {
	q := Quoter{alphabet: alphabet, Gap: " "}
	if c, err := newCode(alphabet); err == nil {
		if q.characters, q.spelled = c.characters, c.spelled; c.characters || c.spelled && c.has(' ') {
			q.Gap = ""
		}
	}
	return q
}

// Literal matches the symbol s alone.
func (q Quoter) Literal(s dfa.Symbol) string {
	name := q.alphabet.Name(s)
	r, size := utf8.DecodeRuneInString(name)
	switch {
	case !strings.ContainsFunc(name, func(r rune) bool { return !inWord(r) }) && (size == len(name) || q.Gap != ""):
		return name
	case size < len(name) && q.spelled && q.has(`"`):
		// A quotation mark is a symbol here, so the name goes bare.
		return name
	case size < len(name):
		return strconv.Quote(name)
	case strings.ContainsRune(`\.+*?()|[]{}^$-`, r), !q.characters && strings.ContainsRune(`"',`, r):
		return `\` + name
	case !unicode.IsPrint(r) || r == ' ':
		return fmt.Sprintf(`\x{%x}`, r)
	}
	return name
}

func (q Quoter) has(name string) bool {
	_, ok := q.alphabet.Lookup(name)
	return ok
}

// Any matches any one symbol.
func (q Quoter) Any() string {
	if q.has("\n") {
		return "(?s:.)"
	}
	return "."
}

// Set matches any one of the symbols, which must be distinct.
func (q Quoter) Set(symbols []dfa.Symbol) string {
	switch size := q.alphabet.Size(); {
	case len(symbols) == 1:
		return q.Literal(symbols[0])
	case len(symbols) == size:
		return q.Any()
	case len(symbols) > 0 && 3*len(symbols) <= 2*size:
		return "[" + q.members(symbols) + "]"
	}
	in := make([]bool, q.alphabet.Size())
	for _, s := range symbols {
		in[s] = true
	}
	var others []dfa.Symbol
	for s := range in {
		if !in[s] {
			others = append(others, dfa.Symbol(s))
		}
	}
	return "[^" + q.members(others) + "]"
}

// members writes runs of four or more letters or digits as ranges.
func (q Quoter) members(symbols []dfa.Symbol) string {
	var parts []string
	for _, s := range symbols {
		parts = append(parts, q.Literal(s))
	}
	if !q.characters {
		return strings.Join(parts, q.Gap)
	}
	slices.Sort(parts)
	var b strings.Builder
	for i := 0; i < len(parts); i++ {
		last := i
		for last+1 < len(parts) && len(parts[last]) == 1 && len(parts[last+1]) == 1 && parts[last+1][0] == parts[last][0]+1 {
			last++
		}
		if b.WriteString(parts[i]); last-i >= 3 {
			b.WriteString("-" + parts[last])
			i = last
		}
	}
	return b.String()
}
