// Package wordlist reads lists of words, labelled or not: one word a line, TSV,
// CSV, word:True, JSON, JSON lines and Abbadingo.
package wordlist

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rnncheck/rnncheck/dfa"
	"github.com/rnncheck/rnncheck/harness/internal/textfile"
)

// Entry is a word, and its label or [dfa.Any].
type Entry struct {
	Word  dfa.Word
	Class dfa.Class
	Line  int
}

// List is a file's words, and what had to be assumed to read them.
type List struct {
	Entries []Entry
	Notices []string
}

// Options describe the model that the words are for.
type Options struct {
	// Unknown, if set, stands for any symbol outside the alphabet.
	Unknown *dfa.Symbol
	// Classes bounds the labels. It is at least 2 in effect.
	Classes int
}

// ReadFile is [Parse] on a file.
func ReadFile(path string, alphabet *dfa.Alphabet, opts Options) (List, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return List{}, err
	}
	list, err := Parse(text, alphabet, opts)
	if err != nil {
		return list, fmt.Errorf("%s: %w", path, err)
	}
	for i := range list.Notices {
		list.Notices[i] = path + ": " + list.Notices[i]
	}
	return list, nil
}

// Parse reads a list, choosing its layout by its content.
func Parse(text string, alphabet *dfa.Alphabet, opts Options) (List, error) {
	r := &reader{alphabet: alphabet, Options: opts, characters: true}
	for s, name := range alphabet.Names() {
		if opts.Unknown == nil || dfa.Symbol(s) != *opts.Unknown {
			r.characters = r.characters && utf8.RuneCountInString(name) == 1
		}
	}
	lines := strings.Split(strings.TrimRight(text, "\n"), "\n")
	var err error
	switch {
	case strings.TrimSpace(text) == "":
	case r.isJSON(text):
		err = r.readJSON(text)
	case isAbbadingo(lines):
		err = r.readAbbadingo(lines)
	default:
		err = r.readRows(lines)
	}
	if err == nil && len(r.Entries) == 0 {
		err = errors.New("it holds no word")
	}
	if r.unknowns > 0 {
		r.notef("%d symbols outside the vocabulary are read as the unknown symbol", r.unknowns)
	}
	r.settleMinusOne()
	return r.List, err
}

type reader struct {
	List
	Options
	alphabet *dfa.Alphabet
	// characters says that every symbol is one character.
	characters bool
	unknowns   int
}

func (r *reader) notef(format string, args ...any) {
	r.Notices = append(r.Notices, fmt.Sprintf(format, args...))
}

func (r *reader) has(name string) bool {
	_, ok := r.alphabet.Lookup(name)
	return ok
}

// minusOne stands for the label -1 until the whole list shows what it means.
const minusOne = dfa.Undefined

// settleMinusOne reads -1 as reject among labels of 1 and -1, and else as no label.
func (r *reader) settleMinusOne() {
	count, signed := 0, true
	for _, e := range r.Entries {
		signed = signed && e.Class != dfa.Reject && e.Class <= dfa.Accept
		if e.Class == minusOne {
			count++
		}
	}
	class, meaning := dfa.Any, "no label"
	if signed && count < len(r.Entries) {
		class, meaning = dfa.Reject, "reject"
	}
	for i, e := range r.Entries {
		if e.Class == minusOne {
			r.Entries[i].Class = class
		}
	}
	if count > 0 {
		r.notef("the label -1 is read as %s", meaning)
	}
}

func (r *reader) label(text string) (dfa.Class, bool) {
	text = strings.ToLower(strings.TrimSpace(text))
	switch text {
	case "true", "t", "yes", "y", "accept", "accepted", "+", "pos", "positive":
		return dfa.Accept, true
	case "false", "f", "no", "n", "reject", "rejected", "-", "neg", "negative":
		return dfa.Reject, true
	case "", "?", "null", "none", "na", "n/a":
		return dfa.Any, true
	}
	// 01 is a word, and no label.
	if len(text) > 1 && text[0] == '0' && text[1] != '.' && text[1] != 'e' {
		return dfa.Any, false
	}
	n, err := strconv.ParseFloat(text, 64)
	return dfa.Class(n), err == nil && n == math.Trunc(n) && n >= -1 && n < float64(max(2, r.Classes))
}

func (r *reader) badLabel(line int, text string) error {
	return fmt.Errorf("line %d: %q is not a label; use true or false, or a class from 0 to %d", line, text, max(2, r.Classes)-1)
}

func (r *reader) symbols(names []string) (dfa.Word, error) {
	if r.Unknown == nil {
		return r.alphabet.Word(names...)
	}
	w := make(dfa.Word, len(names))
	for i, name := range names {
		var known bool
		if w[i], known = r.alphabet.Lookup(name); !known {
			w[i] = *r.Unknown
			r.unknowns++
		}
	}
	return w, nil
}

func isGap(c rune) bool { return c == ',' || unicode.IsSpace(c) }

// knownWord reads a word whose symbols are all in the alphabet.
func (r *reader) knownWord(text string) (dfa.Word, error) {
	if w, err := r.alphabet.Word(strings.Split(text, "")...); r.characters && err == nil {
		return w, nil
	}
	if s, ok := r.alphabet.Lookup(text); ok {
		return dfa.Word{s}, nil
	}
	text = strings.TrimSpace(text)
	if names, ok := listCell(text); ok && !r.has("[") {
		return r.alphabet.Word(names...)
	}
	// In "0110,1" the comma cannot be a gap between symbols.
	fields := strings.FieldsFunc(text, isGap)
	if r.characters && len(fields) > 1 && !strings.Contains(text, `"`) {
		return r.alphabet.Word(fields...)
	}
	return r.alphabet.Parse(text)
}

func (r *reader) word(text string) (dfa.Word, error) {
	w, err := r.knownWord(text)
	if err == nil || r.Unknown == nil {
		return w, err
	}
	names, isList := listCell(strings.TrimSpace(text))
	if !isList {
		names = strings.FieldsFunc(text, isGap)
	}
	if r.characters && !isList && (r.has(" ") || utf8.RuneCountInString(strings.Join(names, "")) > len(names)) {
		names = strings.Split(text, "")
	}
	return r.symbols(names)
}

// listCell reads ['a', 'b'], as pandas writes a list into a cell.
func listCell(text string) ([]string, bool) {
	if len(text) < 2 || text[0] != '[' || text[len(text)-1] != ']' {
		return nil, false
	}
	if names, ok := jsonNames([]byte(text)); ok {
		return names, true
	}
	if strings.Contains(text, `"`) {
		return nil, false
	}
	return jsonNames([]byte(strings.ReplaceAll(text, "'", `"`)))
}
