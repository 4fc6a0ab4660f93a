// Package vocab reads the files that give each symbol its input id.
package vocab

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/rnncheck/rnncheck/harness/internal/textfile"
)

// Vocabulary is symbols in the order of their ids.
type Vocabulary struct {
	Names []string
	IDs   []int32
	// Positional says that the ids were not written, but counted from zero.
	Positional bool
	Notices    []string
}

// ReadFile is [Parse] on a file.
func ReadFile(path string) (Vocabulary, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return Vocabulary{}, err
	}
	v, err := Parse(text)
	if err != nil {
		return v, fmt.Errorf("%s: %w", path, err)
	}
	for i := range v.Notices {
		v.Notices[i] = path + ": " + v.Notices[i]
	}
	return v, nil
}

var jsonStart = regexp.MustCompile(`^\s*(\{\s*["'}]|\[\s*["'\]]|\[\s*\d+\s*[,\]])`)

// Parse reads a JSON object, a JSON list, one symbol a line, or a table of
// symbols and ids.
func Parse(text string) (v Vocabulary, err error) {
	if jsonStart.MatchString(text) {
		err = v.readJSON([]byte(text), 0)
	} else {
		err = v.readLines(text)
	}
	if err != nil {
		return v, err
	}
	order := make([]int, len(v.Names))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int {
		return cmp.Or(cmp.Compare(v.IDs[a], v.IDs[b]), cmp.Compare(v.Names[a], v.Names[b]))
	})
	names, ids, seen := v.Names, v.IDs, map[string]bool{}
	v.Names, v.IDs = nil, nil
	for _, i := range order {
		switch {
		case names[i] == "":
			v.Notices = append(v.Notices, fmt.Sprintf("id %d has an empty name, so it is taken for padding and left out", ids[i]))
			v.Positional = false
		case seen[names[i]]:
			return v, fmt.Errorf("it names %q twice; give each symbol one id", names[i])
		default:
			seen[names[i]], v.Names, v.IDs = true, append(v.Names, names[i]), append(v.IDs, ids[i])
		}
	}
	if len(v.Names) == 0 {
		return v, errors.New("it names no symbol")
	}
	return v, nil
}

func (v *Vocabulary) add(name string, id int32) {
	v.Names, v.IDs = append(v.Names, name), append(v.IDs, id)
}

func parseID(text string) (int32, bool) {
	id, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	return int32(id), err == nil && id >= 0 && id <= math.MaxInt32 && id == math.Trunc(id)
}

// scalar returns a JSON string's text, or a number as it was written.
func scalar(raw json.RawMessage) (text string, isString, ok bool) {
	if raw[0] == '"' {
		return text, true, json.Unmarshal(raw, &text) == nil
	}
	return string(raw), false, raw[0] == '-' || raw[0] >= '0' && raw[0] <= '9'
}

// wrappers are the keys under which tokenisers keep the table itself.
var wrappers = []string{"model", "vocab", "vocabulary", "stoi", "word_index", "token_to_id", "token2id", "itos", "alphabet", "symbols", "tokens"}

func (v *Vocabulary) readJSON(data []byte, depth int) error {
	var list []json.RawMessage
	if json.Unmarshal(data, &list) == nil {
		v.Positional = true
		for id, raw := range list {
			name, _, ok := scalar(raw)
			if !ok {
				return fmt.Errorf("item %d is not a symbol; give a list of strings", id)
			}
			v.add(name, int32(id))
		}
		return nil
	}
	var object map[string]json.RawMessage
	if err := json.Unmarshal(data, &object); err != nil {
		return fmt.Errorf(`it is not valid JSON: %w; write {"login": 0, "read": 1} or ["login", "read"]`, err)
	}
	for _, key := range wrappers {
		if inner, ok := object[key]; ok && depth < 3 && (inner[0] == '{' || inner[0] == '[') {
			return v.readJSON(inner, depth+1)
		}
	}
	return v.readObject(data)
}

// readObject goes token by token, since a map would hide a repeated key.
func (v *Vocabulary) readObject(data []byte) error {
	decoder := json.NewDecoder(strings.NewReader(string(data)))
	_, _ = decoder.Token()
	var keys, values []string
	texts := 0
	for decoder.More() {
		key, _ := decoder.Token()
		var raw json.RawMessage
		if err := decoder.Decode(&raw); err != nil {
			return err
		}
		value, isString, ok := scalar(raw)
		if !ok {
			return fmt.Errorf("%q has no id; give each symbol a whole number", key)
		}
		if isString {
			texts++
		}
		keys, values = append(keys, fmt.Sprint(key)), append(values, value)
	}
	if texts == len(keys) && allIDs(keys) {
		if allIDs(values) && !slices.Equal(keys, values) {
			return errors.New("both its keys and its values could be the ids; write the ids as numbers, without quotes")
		}
		keys, values = values, keys
	}
	for i, name := range keys {
		id, ok := parseID(values[i])
		if !ok {
			return fmt.Errorf("%q has the id %q; an id is a whole number from 0", name, values[i])
		}
		v.add(name, id)
	}
	return nil
}

func isCharacter(text string) bool { return utf8.RuneCountInString(text) == 1 }

func allIDs(texts []string) bool {
	return !slices.ContainsFunc(texts, func(t string) bool { _, ok := parseID(t); return !ok })
}

func (v *Vocabulary) readLines(text string) error {
	lines := strings.Split(strings.TrimRight(text, "\n"), "\n")
	// A space is a symbol among characters, and a stray line after longer names.
	for len(lines) > 1 && strings.TrimSpace(lines[len(lines)-1]) == "" && (len(lines[len(lines)-1]) != 1 || !slices.ContainsFunc(lines[:len(lines)-1], isCharacter)) {
		lines = lines[:len(lines)-1]
	}
	for _, separator := range []string{"\t", ",", ";", " "} {
		if done, err := v.readTable(lines, separator); done {
			return err
		}
	}
	v.Positional = true
	for id, line := range lines {
		if line == "" && len(lines) > 1 {
			return fmt.Errorf("line %d is blank, so the ids after it are in doubt; remove it, or give a JSON object of symbols and ids", id+1)
		}
		// A line of spaces alone is that symbol.
		v.add(cmp.Or(strings.TrimSpace(line), line), int32(id))
	}
	return nil
}

// readTable reads rows of a symbol and its id, if every row is one.
func (v *Vocabulary) readTable(lines []string, separator string) (done bool, err error) {
	var left, right []string
	for _, line := range lines {
		at := strings.LastIndex(strings.TrimRight(line, " "), separator)
		if line == "" {
			continue
		} else if at <= 0 {
			return false, nil
		}
		left, right = append(left, cmp.Or(strings.TrimSpace(line[:at]), line[:at])), append(right, strings.TrimSpace(line[at+1:]))
	}
	if len(left) < 2 {
		return false, nil
	}
	isHeading := func(text string) bool { return slices.Contains([]string{"id", "index", "idx"}, strings.ToLower(text)) }
	switch {
	case isHeading(right[0]):
		left, right = left[1:], right[1:]
	case isHeading(left[0]):
		left, right = right[1:], left[1:]
	case allIDs(left) && allIDs(right) && !slices.Equal(left, right):
		return true, errors.New("either column could be the ids; add the header symbol,id")
	case allIDs(left):
		left, right = right, left
	}
	if !allIDs(right) {
		return false, nil
	}
	for i, name := range left {
		id, _ := parseID(right[i])
		if unquoted, err := strconv.Unquote(name); err == nil && name[0] == '"' {
			name = unquoted
		}
		v.add(name, id)
	}
	v.Notices = append(v.Notices, "it is read as a table of symbols and their ids")
	return true, nil
}
