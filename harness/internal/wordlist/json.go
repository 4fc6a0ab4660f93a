package wordlist

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/rnncheck/rnncheck/dfa"
)

var (
	wordKeys  = []string{"word", "words", "sequence", "seq", "input", "string", "text", "tokens", "symbols", "events", "trace", "x"}
	labelKeys = []string{"label", "labels", "class", "expected", "target", "accept", "accepted", "accepts", "y"}
	jsonStart = regexp.MustCompile(`^\s*(\{\s*"|\[\s*[\[\]{"\d])`)
)

func (r *reader) isJSON(text string) bool {
	if !jsonStart.MatchString(text) {
		return false
	}
	// Brackets may be the symbols themselves, and a list may be a table's first cell.
	first, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	if _, err := r.alphabet.Word(strings.Split(first, "")...); err == nil && !strings.Contains(text, `"`) {
		return false
	}
	return first[0] == '{' || json.Valid([]byte(first)) || json.Valid([]byte(text)) || !strings.Contains(first, "]")
}

// jsonNames reads a list of strings and numbers.
func jsonNames(data []byte) ([]string, bool) {
	var items []json.RawMessage
	if json.Unmarshal(data, &items) != nil || items == nil {
		return nil, false
	}
	names := make([]string, len(items))
	for i, item := range items {
		if strings.ContainsAny(string(item[:1]), "[{tfn") {
			return nil, false
		}
		names[i] = jsonText(item)
	}
	return names, true
}

func jsonText(raw json.RawMessage) string {
	text := string(raw)
	if raw[0] == '"' {
		_ = json.Unmarshal(raw, &text)
	}
	return text
}

func (r *reader) readJSON(text string) error {
	decoder := json.NewDecoder(strings.NewReader(text))
	if json.Valid([]byte(text)) && r.isListOfWords(text) {
		_, _ = decoder.Token()
	}
	line, counted := 1, int64(0)
	for decoder.More() {
		var raw json.RawMessage
		err := decoder.Decode(&raw)
		line, counted = line+strings.Count(text[counted:decoder.InputOffset()], "\n"), decoder.InputOffset()
		if err != nil {
			return fmt.Errorf("it is not valid JSON after line %d: %w", line, err)
		}
		if err := r.addJSON(raw, line); err != nil {
			return err
		}
	}
	if _, err := decoder.Token(); err != nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("it is not valid JSON after line %d: %w", line, err)
	}
	return nil
}

// isListOfWords tells a file that is one list of words from one that is one word.
func (r *reader) isListOfWords(text string) bool {
	names, flat := jsonNames([]byte(text))
	return strings.TrimSpace(text)[0] == '[' && (!flat || slices.ContainsFunc(names, func(name string) bool { return !r.has(name) }))
}

func (r *reader) addJSON(raw json.RawMessage, line int) (err error) {
	var label json.RawMessage
	var pair []json.RawMessage
	if raw[0] == '{' {
		if raw, label, err = fields(raw); err != nil {
			return fmt.Errorf("line %d: %w", line, err)
		}
	} else if json.Unmarshal(raw, &pair) == nil && len(pair) == 2 && (pair[0][0] == '[' || pair[0][0] == '"' && pair[1][0] != '"') {
		raw, label = pair[0], pair[1]
	}
	e := Entry{Class: dfa.Any, Line: line}
	if label != nil {
		var ok bool
		if e.Class, ok = r.label(jsonText(label)); !ok {
			return r.badLabel(line, jsonText(label))
		}
	}
	if names, isList := jsonNames(raw); isList {
		e.Word, err = r.symbols(names)
	} else if raw[0] == '"' {
		e.Word, err = r.word(jsonText(raw))
	} else {
		err = errors.New("a word is a string or a list of symbols; a bare number would lose its leading zeros")
	}
	if err != nil {
		return fmt.Errorf("line %d: %w", line, err)
	}
	r.Entries = append(r.Entries, e)
	return nil
}

func fields(raw json.RawMessage) (word, label json.RawMessage, err error) {
	var object map[string]json.RawMessage
	if err := json.Unmarshal(raw, &object); err != nil {
		return nil, nil, err
	}
	keys := slices.Sorted(maps.Keys(object))
	at := column(keys, wordKeys)
	if at < 0 {
		return nil, nil, errors.New(`it has no "word"; write {"word": ["0", "1"], "label": 1}`)
	}
	if i := column(keys, labelKeys); i >= 0 {
		label = object[keys[i]]
	}
	return object[keys[at]], label, nil
}

// column returns the position of the heading that comes first among names, or -1.
func column(headings, names []string) int {
	for _, name := range names {
		if at := slices.IndexFunc(headings, func(h string) bool { return strings.EqualFold(strings.TrimSpace(h), name) }); at >= 0 {
			return at
		}
	}
	return -1
}
