package family

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/rnncheck/rnncheck/dfa"
	"github.com/rnncheck/rnncheck/dfa/regex"
	"github.com/rnncheck/rnncheck/harness/config"
)

const (
	maxPeriod = 16
	// A repeat is folded from this many copies, if they span minSpan symbols.
	minCopies = 3
	minSpan   = 5
)

// run is a unit repeated count times. A count of 1 is plain symbols.
type run struct {
	unit  dfa.Word
	count int
}

// runs folds greedily from the left, taking the repeat that covers most.
func runs(w dfa.Word) []run {
	var out []run
	for at := 0; at < len(w); {
		best := run{w[at : at+1], 1}
		for period := 1; period <= maxPeriod && at+minCopies*period <= len(w); period++ {
			end := at + period
			for end < len(w) && w[end] == w[end-period] {
				end++
			}
			if count := (end - at) / period; count >= minCopies && count*period >= max(minSpan, best.count*len(best.unit)+period) {
				best = run{w[at : at+period], count}
			}
		}
		if last := len(out) - 1; best.count == 1 && last >= 0 && out[last].count == 1 {
			out[last].unit = w[at-len(out[last].unit) : at+1]
		} else {
			out = append(out, best)
		}
		at += best.count * len(best.unit)
	}
	return out
}

// Fold writes a word with its repeats folded, as in 1 (01)^37 0.
func Fold(alphabet *dfa.Alphabet, w dfa.Word) string {
	folded := runs(w)
	if len(folded) == 0 || len(folded) == 1 && folded[0].count == 1 {
		return alphabet.Format(w)
	}
	parts := make([]string, len(folded))
	for i, r := range folded {
		switch text := spell(alphabet, r.unit); {
		case r.count == 1:
			parts[i] = text
		case len(r.unit) == 1:
			parts[i] = fmt.Sprintf("%s^%d", text, r.count)
		default:
			parts[i] = fmt.Sprintf("(%s)^%d", text, r.count)
		}
	}
	return strings.Join(parts, " ")
}

// spell quotes the symbols that would read as folding.
func spell(alphabet *dfa.Alphabet, w dfa.Word) string {
	if !slices.ContainsFunc(w, func(s dfa.Symbol) bool { return strings.ContainsAny(alphabet.Name(s), "()^") }) {
		return alphabet.Format(w)
	}
	labels := make([]string, len(w))
	for i, s := range w {
		if labels[i] = alphabet.Label(s); strings.ContainsAny(labels[i], "()^") {
			labels[i] = strconv.Quote(alphabet.Name(s))
		}
	}
	return strings.Join(labels, " ")
}

const quoted = `"(?:[^"\\]|\\.)*"`

var repeat = regexp.MustCompile(`(?:\(((?:` + quoted + `|[^"()])+)\)|(` + quoted + `|[^\s"()^]+))\^(\d+)|` + quoted)

// Parse reads a word as it is typed, or as [Fold] writes it.
func Parse(alphabet *dfa.Alphabet, text string) (dfa.Word, error) {
	w, err := alphabet.Parse(text)
	if err != nil {
		if unfolded, folded, err := unfold(alphabet, text); folded {
			return unfolded, err
		}
	}
	return w, err
}

// unfold's ok is false if text has no repeat.
func unfold(alphabet *dfa.Alphabet, text string) (w dfa.Word, ok bool, err error) {
	done := 0
	for _, m := range repeat.FindAllStringSubmatchIndex(text, -1) {
		if m[6] < 0 {
			continue
		}
		start, end := max(m[2], m[4]), max(m[3], m[5])
		before, err := alphabet.Parse(text[done:m[0]])
		if err != nil {
			return nil, true, err
		}
		unit, err := alphabet.Parse(text[start:end])
		if err != nil {
			return nil, true, err
		}
		// In 10^5 only the 0 repeats.
		if m[4] >= 0 && len(unit) > 1 {
			before, unit = append(before, unit[:len(unit)-1]...), unit[len(unit)-1:]
		}
		count, err := strconv.Atoi(text[m[6]:m[7]])
		if err != nil || count > config.MaxLength || len(w)+count*len(unit) > config.MaxLength {
			return nil, true, fmt.Errorf("the word has over %d symbols", config.MaxLength)
		}
		w, done = append(append(w, before...), slices.Repeat(unit, count)...), m[1]
	}
	rest, err := alphabet.Parse(text[done:])
	return append(w, rest...), done > 0, err
}

// Pattern is a regex for the word with each repeat of any count.
func Pattern(quote regex.Quoter, w dfa.Word) string {
	var parts []string
	for _, r := range runs(w) {
		switch text := literal(quote, r.unit); {
		case r.count == 1:
			parts = append(parts, text)
		case utf8.RuneCountInString(text) == 1:
			parts = append(parts, text+"+")
		default:
			parts = append(parts, "("+text+")+")
		}
	}
	if len(parts) == 0 {
		return "()"
	}
	return strings.Join(parts, quote.Gap)
}

func literal(quote regex.Quoter, w dfa.Word) string {
	parts := make([]string, len(w))
	for i, s := range w {
		parts[i] = quote.Literal(s)
	}
	return strings.Join(parts, quote.Gap)
}
