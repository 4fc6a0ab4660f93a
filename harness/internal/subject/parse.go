package subject

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rnncheck/rnncheck/dfa"
	"github.com/rnncheck/rnncheck/harness/internal/family"
)

// Parse reads a word as a person types it, or with its repeats folded.
func (m *Model) Parse(text string) (dfa.Word, error) {
	w, err := family.Parse(m.Alphabet(), text)
	if err == nil || m.Unknown == nil {
		return m.fits(w, err)
	}
	names := strings.FieldsFunc(text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
	if m.spelledInCharacters() {
		names = strings.Split(text, "")
	}
	return m.fits(m.Word(names))
}

func (m *Model) spelledInCharacters() bool {
	for s, name := range m.Info.Alphabet {
		if dfa.Symbol(s) != *m.Unknown && utf8.RuneCountInString(name) > 1 {
			return false
		}
	}
	return true
}

func (m *Model) fits(w dfa.Word, err error) (dfa.Word, error) {
	if err == nil && len(w) > m.Longest {
		return nil, fmt.Errorf("the word has %d symbols, and --pad-to leaves room for %d; if the service cuts longer words, give --truncate %[2]d", len(w), m.Longest)
	}
	return w, err
}
