package properties

import (
	"slices"

	"pgregory.net/rapid"

	"github.com/rnncheck/rnncheck/dfa"
)

// Generators draw words by following an automaton. Each word is built from a
// list of small choices, so rapid shrinks it by dropping and lowering those, and
// it stays a word of its kind while it shrinks.
//
// Words have at most the domain's Max symbols, and all but near misses lie in the
// domain whenever a word of their kind does.
type Generators struct {
	domain dfa.Domain
	// guide has class [dfa.Any] outside the domain's regex.
	guide  *dfa.DFA
	access []dfa.Word
	inside []int
}

// unreachable is the distance from a state that leads to no goal.
const unreachable = dfa.Unbounded

// NewGenerators needs a domain with a finite Max.
func NewGenerators(guide *dfa.DFA, domain dfa.Domain) (*Generators, error) {
	// A one-sided rule has no opinion of many words that are still in the domain.
	within, err := domain.Restrict(guide.Map(func(c dfa.Class) dfa.Class {
		if c == dfa.Any {
			return dfa.Undefined
		}
		return c
	}))
	if err != nil {
		return nil, err
	}
	g := &Generators{domain: domain, guide: within, access: within.Access()}
	g.inside = g.distances(func(c dfa.Class) bool { return c != dfa.Any })
	return g, nil
}

// distances returns how many symbols each state is from a class that meets goal.
func (g *Generators) distances(goal func(dfa.Class) bool) []int {
	distance, before := slices.Repeat([]int{unreachable}, g.guide.States()), make([][]dfa.State, g.guide.States())
	var queue []dfa.State
	for q := range dfa.State(g.guide.States()) {
		for _, e := range g.guide.Edges(q) {
			before[e.To] = append(before[e.To], q)
		}
		if goal(g.guide.Class(q)) {
			distance[q], queue = 0, append(queue, q)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, p := range before[queue[0]] {
			if distance[p] == unreachable {
				distance[p], queue = distance[queue[0]]+1, append(queue, p)
			}
		}
	}
	return distance
}

// choices draws a list whose length is drawn first, since rapid's own slices
// average five items.
func (g *Generators) choices(t *rapid.T, longest int) dfa.Word {
	symbol := rapid.Map(rapid.IntRange(0, g.guide.Alphabet().Size()-1), func(s int) dfa.Symbol { return dfa.Symbol(s) })
	least := rapid.IntRange(0, max(0, longest)/2).Draw(t, "length")
	return rapid.SliceOfN(symbol, least, max(0, longest)).Draw(t, "symbols")
}

// Steer returns the word of the domain that is most like w: w itself, if it is one.
// ok is false in the rare case that the domain's regex and Min defeat it.
func (g *Generators) Steer(w dfa.Word) (steered dfa.Word, ok bool) {
	steered = g.steer(w, g.inside)
	return steered, g.domain.Contains(steered)
}

// steer follows w, taking the next symbol in the alphabet wherever w's own would
// put the goal out of reach, and then goes to the goal by a shortest way.
func (g *Generators) steer(w dfa.Word, distance []int) dfa.Word {
	out, q, size := dfa.Word{}, dfa.Start, dfa.Symbol(g.guide.Alphabet().Size())
	step := func(first dfa.Symbol, within int) bool {
		for i := range size {
			if s := (first + i) % size; distance[g.guide.Next(q, s)] <= within {
				out, q = append(out, s), g.guide.Next(q, s)
				return true
			}
		}
		return false
	}
	for i := 0; i < max(len(w), g.domain.Min); i++ {
		first := dfa.Symbol(0)
		if i < len(w) {
			first = w[i]
		}
		if !step(first, g.domain.Max-len(out)-1) {
			break
		}
	}
	for distance[q] > 0 && len(out) < g.domain.Max && step(0, distance[q]-1) {
	}
	return out
}

// Any draws any word of the domain.
func (g *Generators) Any() *rapid.Generator[dfa.Word] {
	return rapid.Custom(func(t *rapid.T) dfa.Word { return g.steer(g.choices(t, g.domain.Max), g.inside) })
}

// Class draws words to which the automaton gives class c: [dfa.Accept] for the
// accepted words. If it has none, they are any words.
func (g *Generators) Class(c dfa.Class) *rapid.Generator[dfa.Word] {
	distance := g.distances(func(got dfa.Class) bool { return got == c })
	if distance[dfa.Start] > g.domain.Max {
		return g.Any()
	}
	return rapid.Custom(func(t *rapid.T) dfa.Word { return g.steer(g.choices(t, g.domain.Max), distance) })
}

// NearMiss draws words that are one insertion, deletion or change from class c.
func (g *Generators) NearMiss(c dfa.Class) *rapid.Generator[dfa.Word] {
	words := g.Class(c)
	return rapid.Custom(func(t *rapid.T) dfa.Word {
		w := words.Draw(t, "word")
		// Counting from the end keeps the edit in place as the word's start shrinks.
		at := max(0, len(w)-rapid.IntRange(0, g.domain.Max).Draw(t, "from the end")%(len(w)+1))
		symbol := dfa.Word{dfa.Symbol(rapid.IntRange(0, g.guide.Alphabet().Size()-1).Draw(t, "symbol"))}
		switch edit := rapid.IntRange(0, 2).Draw(t, "edit"); {
		case edit == 0 && at < len(w) && len(w) > g.domain.Min:
			return dfa.Concat(w[:at], w[at+1:])
		case at < len(w) && (edit == 1 || len(w) == g.domain.Max):
			return dfa.Concat(w[:at], symbol, w[at+1:])
		case len(w) == g.domain.Max:
			return w
		}
		return dfa.Concat(w[:at], symbol, w[at:])
	})
}

// Transition draws a word that takes one of the automaton's transitions, and
// then a short suffix.
func (g *Generators) Transition() *rapid.Generator[dfa.Word] {
	return rapid.Custom(func(t *rapid.T) dfa.Word {
		prefix := g.access[rapid.IntRange(0, len(g.access)-1).Draw(t, "state")]
		symbol := dfa.Symbol(rapid.IntRange(0, g.guide.Alphabet().Size()-1).Draw(t, "symbol"))
		return g.steer(dfa.Concat(prefix, dfa.Word{symbol}, g.choices(t, 8)), g.inside)
	})
}

// Pumped draws u v^k w, where v is a loop of the automaton if u's state has one.
func (g *Generators) Pumped() *rapid.Generator[dfa.Word] {
	return rapid.Custom(func(t *rapid.T) dfa.Word {
		q := dfa.State(rapid.IntRange(0, len(g.access)-1).Draw(t, "state"))
		loop := append(g.choices(t, 3), dfa.Symbol(rapid.IntRange(0, g.guide.Alphabet().Size()-1).Draw(t, "symbol")))
		back, _ := g.guide.Shortest(g.guide.Walk(q, loop), func(p dfa.State) bool { return p == q })
		loop, suffix := append(loop, back...), g.choices(t, 6)
		room := max(0, g.domain.Max-len(g.access[q])-len(suffix)) / len(loop)
		count := rapid.IntRange(0, g.domain.Max).Draw(t, "repeats")
		return g.steer(dfa.Concat(g.access[q], slices.Repeat(loop, min(count, room)), suffix), g.inside)
	})
}

// Mixed draws from all the others.
func (g *Generators) Mixed() *rapid.Generator[dfa.Word] {
	pumped := g.Pumped()
	all := []*rapid.Generator[dfa.Word]{g.Any(), pumped, g.Transition(), pumped}
	for _, c := range g.guide.Classes() {
		if c != dfa.Any && c != dfa.Undefined {
			all = append(all, g.Class(c), g.NearMiss(c))
		}
	}
	return rapid.OneOf(all...)
}
