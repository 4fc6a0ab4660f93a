package wordlist

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rnncheck/rnncheck/dfa"
)

func filled(lines []string) []int {
	var at []int
	for i, line := range lines {
		if strings.TrimSpace(line) != "" {
			at = append(at, i)
		}
	}
	return at
}

func isAbbadingoRow(fields []string) bool {
	return len(fields) >= 2 && fields[1] == strconv.Itoa(len(fields)-2)
}

// isAbbadingo looks for a header of two counts, then rows that state their own length.
func isAbbadingo(lines []string) bool {
	at := filled(lines[:min(len(lines), 40)])
	if len(at) < 2 {
		return false
	}
	header := strings.Fields(lines[at[0]])
	if len(header) != 2 || slices.ContainsFunc(header, func(f string) bool { n, err := strconv.Atoi(f); return err != nil || n < 1 }) {
		return false
	}
	rows := 0
	for _, i := range at[1:] {
		if isAbbadingoRow(strings.Fields(lines[i])) {
			rows++
		}
	}
	return 4*rows >= 3*(len(at)-1)
}

func (r *reader) readAbbadingo(lines []string) error {
	at := filled(lines)
	if count := strings.Fields(lines[at[0]])[0]; count != strconv.Itoa(len(at)-1) {
		return fmt.Errorf("its Abbadingo header promises %s words and it has %d; it may be cut short", count, len(at)-1)
	}
	for _, i := range at[1:] {
		fields := strings.Fields(lines[i])
		if !isAbbadingoRow(fields) {
			return fmt.Errorf("line %d: an Abbadingo row is a label, a length and that many symbols", i+1)
		}
		class, ok := r.label(fields[0])
		if !ok {
			return r.badLabel(i+1, fields[0])
		} else if class == minusOne {
			class = dfa.Any
		}
		w, err := r.symbols(fields[2:])
		if err != nil {
			return fmt.Errorf("line %d: %w", i+1, err)
		}
		r.Entries = append(r.Entries, Entry{w, class, i + 1})
	}
	return nil
}
