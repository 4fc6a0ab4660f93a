package weights

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rnncheck/rnncheck/rnn/internal/source"
)

// anyWidth lets a chain start with any module.
const anyWidth = -1

// chain orders modules so that each feeds the next, starting from width.
// Shapes, sequences and numbered names (fc1, fc2) decide. Only where they leave
// a choice does the order of definition count, in a file that keeps it.
func (b *builder) chain(modules []*module, width int) ([]*module, error) {
	s := chainSearch{steps: 1 << 12}
	s.extend(nil, modules, width)
	switch {
	case len(s.found) == 1 && s.steps > 0:
		return s.found[0], nil
	case len(s.found) == 0 && s.steps > 0:
		from := ""
		if width != anyWidth {
			from = fmt.Sprintf(" from a state of %d values", width)
		}
		return nil, fmt.Errorf("%s cannot run as one chain%s, so the model joins, pools or branches; %s. As far as this file shows, it is %w",
			describe(modules), from, exportONNX, source.ErrNotRecurrent)
	case b.ordered && len(s.found) > 0 && slices.Equal(s.found[0], modules):
		return modules, nil
	}
	return nil, fmt.Errorf("%s fit together in more than one order; %s", describe(modules), exportONNX)
}

type chainSearch struct {
	found [][]*module
	steps int
}

func (s *chainSearch) extend(done, rest []*module, width int) {
	if len(rest) == 0 {
		if last := done[len(done)-1].Kind; last == Linear || last == Recurrent || done[len(done)-1].Sequence != 0 {
			s.found = append(s.found, slices.Clone(done))
		}
		return
	}
	for i, m := range rest {
		if s.steps--; s.steps <= 0 || len(s.found) > 1 {
			return
		}
		if (width == anyWidth || m.in == width) && !slices.ContainsFunc(rest, m.follows) {
			s.extend(append(done, m), slices.Concat(rest[:i], rest[i+1:]), m.out)
		}
	}
}

var digits = regexp.MustCompile(`\d+`)

// numbering splits a name into its text and its numbers.
func numbering(name string) (stem string, numbers []int) {
	for _, run := range digits.FindAllString(name, -1) {
		n, _ := strconv.Atoi(run) // too long a run saturates, which still sorts last
		numbers = append(numbers, n)
	}
	return digits.ReplaceAllString(name, "#"), numbers
}

// follows reports whether m is known to run after other.
func (m *module) follows(other *module) bool {
	if m.Sequence != 0 && m.Sequence == other.Sequence {
		return other.rank < m.rank
	}
	if m.Kind == Recurrent && (m.Name == other.Name+"2" || m.Name == other.Name+"_2") {
		return true
	}
	return m.stem == other.stem && slices.Compare(other.numbers, m.numbers) < 0
}

// distance is how many places after before m stands in one numbered container,
// or zero if they are not in one.
func (m *module) distance(before *module) int {
	parent, leaf := split(m.Name)
	otherParent, otherLeaf := split(before.Name)
	i, err := strconv.Atoi(leaf)
	j, otherErr := strconv.Atoi(otherLeaf)
	if parent != otherParent || err != nil || otherErr != nil {
		return 0
	}
	return i - j
}

func describe(modules []*module) string {
	var parts []string
	for _, m := range modules[:min(len(modules), 8)] {
		parts = append(parts, fmt.Sprintf("%q (%d to %d)", m.Name, m.in, m.out))
	}
	if len(parts) < len(modules) {
		parts = append(parts, "...")
	}
	return strings.Join(parts, ", ")
}
