package wordlist

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/rnncheck/rnncheck/dfa"
)

const (
	// preamble is how many lines may be titles and headers.
	preamble = 5
	// sampleRows is how many rows choose the layout.
	sampleRows = 2000
)

var separators = []rune{'\t', ',', ';', '|', ':', ' '}

// layout is a way to read a row. With no separator, the row is a word.
type layout struct {
	separator rune
	// label is -1 if there is none.
	word, label, columns int
	// first is the first line after the header, or 0 if there is no header.
	first int
}

func (l layout) cells(line string) []string {
	if l.separator == 0 {
		return []string{line}
	}
	separator := string(l.separator)
	if at := strings.LastIndex(line, separator); at >= 0 && (l.separator == ':' || l.separator == ' ') && l.first == 0 && l.word == 0 && line[0] != '"' {
		return []string{line[:at], line[at+1:]}
	}
	if strings.Contains(line, `"`) {
		quoted := csv.NewReader(strings.NewReader(line))
		quoted.Comma, quoted.TrimLeadingSpace = l.separator, l.separator != '\t' && l.separator != ' '
		if cells, err := quoted.Read(); err == nil {
			return cells
		}
	}
	return strings.Split(line, separator)
}

// split returns a row's word and label, if it has the layout's shape.
func (l layout) split(line string) (word, label string, ok bool) {
	cells := l.cells(line)
	// Spreadsheets pad a row with empty cells, and drop empty ones at its end.
	for len(cells) > l.columns && strings.TrimSpace(cells[len(cells)-1]) == "" {
		cells = cells[:len(cells)-1]
	}
	if len(cells) > l.columns || len(cells) <= max(l.word, l.label) {
		return "", "", false
	}
	if l.label >= 0 {
		label = cells[l.label]
	}
	return cells[l.word], label, true
}

func (r *reader) skips(line string, l layout) bool {
	if strings.HasPrefix(line, "#") && !r.has("#") && r.Unknown == nil {
		return true
	}
	// In a bare list, a blank line is the empty word.
	return l.separator != 0 && strings.Trim(line, " "+string(l.separator)) == ""
}

func (r *reader) header(lines []string) (layout, bool) {
	for i, line := range lines[:min(len(lines), preamble)] {
		for _, separator := range separators {
			l := layout{separator: separator, first: i + 1}
			cells := l.cells(line)
			l.word, l.label, l.columns = column(cells, wordKeys), column(cells, labelKeys), len(cells)
			if l.word < 0 || len(cells) < 2 || l.label < 0 && (separator == ' ' || separator == ':') {
				continue
			}
			// "text,true" is a row if text is a word.
			if _, err := r.knownWord(cells[l.word]); err == nil && l.label < 0 {
				continue
			} else if _, isLabel := r.label(cells[max(0, l.label)]); err == nil && (isLabel || r.has(cells[l.label])) {
				continue
			}
			if l.label < 0 && len(cells) == 2 && r.fit(lines[i+1:], layout{separator, l.word, 1 - l.word, 2, 1}) > 0.9 {
				l.label = 1 - l.word
				r.notef("the column %q is read as the label", cells[l.label])
			} else if l.label < 0 {
				r.notef("no column is named label, so the words are read as unlabelled")
			}
			return l, true
		}
	}
	return layout{}, false
}

// fit is the share of the first rows that have a word and a label.
func (r *reader) fit(lines []string, l layout) float64 {
	rows, good := 0, 0
	for _, line := range lines[:min(len(lines), sampleRows)] {
		if r.skips(line, l) {
			continue
		}
		rows++
		word, label, ok := l.split(line)
		if class, isLabel := r.label(label); !ok || !isLabel || class == dfa.Any {
			continue
		}
		// A spaced word that ends in 0 or 1 is not a word and its label.
		if _, err := r.knownWord(line); err == nil && (l.separator == ' ' || r.has(string(l.separator))) {
			continue
		}
		if _, err := r.knownWord(word); err == nil || r.Unknown != nil {
			good++
		}
	}
	return float64(good) / float64(max(1, rows))
}

func (r *reader) choose(lines []string) layout {
	if l, ok := r.header(lines); ok {
		return l
	}
	best, most := layout{label: -1, columns: 1}, 0.49
	for _, separator := range separators {
		for word := range 2 {
			l := layout{separator: separator, word: word, label: 1 - word, columns: 2}
			if fit := r.fit(lines, l); fit > most {
				best, most = l, fit
			}
		}
	}
	if best.separator == 0 {
		return r.wide(lines, best)
	}
	return best
}

// wide looks for a table with more columns and no header. It takes one only if
// just one pair of columns can be the word and the label.
func (r *reader) wide(lines []string, otherwise layout) layout {
	const maxColumns = 6
	var fits []layout
	for _, separator := range separators[:4] {
		columns := len(layout{separator: separator}.cells(lines[len(lines)-1]))
		for pair := 0; columns > 2 && columns <= maxColumns && pair < columns*columns; pair++ {
			l := layout{separator: separator, word: pair / columns, label: pair % columns, columns: columns}
			if l.word != l.label && r.fit(lines, l) > 0.9 {
				fits = append(fits, l)
			}
		}
	}
	// Rows that are words as they stand have symbols between their separators.
	if _, err := r.knownWord(lines[len(lines)-1]); len(fits) != 1 || err == nil || r.Unknown != nil {
		return otherwise
	}
	r.notef("column %d is read as the word, and column %d as its label", fits[0].word+1, fits[0].label+1)
	return fits[0]
}

func (r *reader) readRows(lines []string) error {
	l, lettered, lastLettered := r.choose(lines), 0, 0
	for i := l.first; i < len(lines); i++ {
		if r.skips(lines[i], l) {
			continue
		}
		if l.first == 0 && len(r.Entries) == 0 && i < min(preamble, len(lines)-1) && r.isTitle(lines[i], l) {
			r.notef("line %d, %q, is skipped as a heading", i+1, lines[i])
			continue
		}
		word, label, ok := l.split(lines[i])
		if !ok {
			return fmt.Errorf("line %d does not have the %d columns, parted by %q, that the other lines have; quote a word that holds %[3]q", i+1, l.columns, l.separator)
		}
		class, ok := r.label(label)
		if !ok {
			return r.badLabel(i+1, label)
		}
		// A row of units, such as N or -, must not pass for a label among numbers.
		if text := strings.TrimSpace(label); len(text) == 1 && text != "?" && !unicode.IsDigit(rune(text[0])) {
			lettered, lastLettered = lettered+1, i+1
		}
		w, err := r.word(word)
		if err != nil && l.first > 0 {
			return fmt.Errorf("line %d: %w; if your service feeds an unknown id for it, give --unknown-id", i+1, err)
		} else if err != nil {
			return fmt.Errorf("line %d: %w; a table of more than a word and a label needs a header that names them", i+1, err)
		}
		r.Entries = append(r.Entries, Entry{w, class, i + 1})
	}
	if lettered > 0 && 2*lettered < len(r.Entries) {
		return fmt.Errorf("line %d has a letter or a sign as its label, and most lines do not; remove it, or label it as they are", lastLettered)
	}
	return nil
}

// isTitle reports whether a line ahead of the words has neither a word nor a label.
func (r *reader) isTitle(line string, l layout) bool {
	word, label, ok := l.split(line)
	if class, isLabel := r.label(label); !ok {
		word = line
	} else if isLabel && class != dfa.Any {
		return false
	}
	_, err := r.knownWord(word)
	if l.separator != 0 || column([]string{line}, wordKeys) >= 0 && !r.has(line) {
		return err != nil || len(word) > 1 && column([]string{word}, wordKeys) >= 0
	}
	parts := strings.FieldsFunc(line, isGap)
	if r.characters {
		parts = strings.Split(line, "")
	}
	return err != nil && r.Unknown == nil && 2*len(slices.DeleteFunc(slices.Clone(parts), r.has)) > len(parts)
}
