package format

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/rnncheck/rnncheck/dfa"
)

const (
	jsonFormat  = "rnncheck-dfa"
	jsonVersion = 1
)

type jsonHeader struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
}

// jsonState is a state. The start is the first.
type jsonState struct {
	Class *dfa.Class   `json:"class"`
	Next  []*dfa.State `json:"next"`
}

func isOurJSON(data []byte) bool {
	return bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")) && bytes.Contains(data, []byte(`"`+jsonFormat+`"`))
}

// marshalJSON writes a state a line, so that a change makes a small diff.
func marshalJSON(d *dfa.DFA) []byte {
	names, _ := json.Marshal(d.Alphabet().Names())
	rows := make([]string, d.States())
	for q := range rows {
		next := make([]dfa.State, d.Alphabet().Size())
		for s := range next {
			next[s] = d.Next(dfa.State(q), dfa.Symbol(s))
		}
		targets, _ := json.Marshal(next)
		rows[q] = fmt.Sprintf(`    {"class": %d, "next": %s}`, d.Class(dfa.State(q)), targets)
	}
	return fmt.Appendf(nil, "{\n  \"format\": %q,\n  \"version\": %d,\n  \"alphabet\": %s,\n  \"states\": [\n%s\n  ]\n}\n",
		jsonFormat, jsonVersion, names, strings.Join(rows, ",\n"))
}

func unmarshalJSON(data []byte) (*dfa.DFA, error) {
	var file struct {
		jsonHeader
		Alphabet []string    `json:"alphabet"`
		States   []jsonState `json:"states"`
	}
	if err := json.Unmarshal(data, &file.jsonHeader); err == nil && file.Version != jsonVersion {
		return nil, fmt.Errorf("it has format version %d, and this release reads %d; upgrade rnncheck", file.Version, jsonVersion)
	}
	if err := json.Unmarshal(data, &file); err != nil {
		return nil, fmt.Errorf("it is not a whole automaton in JSON: %w", err)
	}
	alphabet, err := dfa.NewAlphabet(file.Alphabet...)
	if err != nil {
		return nil, err
	}
	var next []dfa.State
	var classes []dfa.Class
	for q, state := range file.States {
		if state.Class == nil || *state.Class < dfa.Undefined || len(state.Next) != alphabet.Size() {
			return nil, fmt.Errorf("state %d needs a class, and one next state for each of the %d symbols", q, alphabet.Size())
		}
		for _, to := range state.Next {
			if to == nil {
				return nil, fmt.Errorf("state %d has a next state of null; send the edge to a rejecting sink", q)
			}
			next = append(next, *to)
		}
		classes = append(classes, *state.Class)
	}
	d, err := dfa.New(alphabet, next, classes)
	if err != nil {
		return nil, err
	}
	return d.Minimize(), nil
}
