package properties

import (
	"iter"
	"slices"

	"github.com/rnncheck/rnncheck/dfa"
)

const (
	// shortWord is the longest word that gets the passes of quadratic size.
	shortWord = 96
	// fewSymbols is how many of the alphabet's first symbols are tried as substitutes.
	fewSymbols = 4
)

// path returns the guide's states along the current word.
func (s *shrinker) path() []dfa.State {
	if s.task.Guide == nil {
		return make([]dfa.State, len(s.word())+1)
	}
	return s.task.Guide.Path(s.word())
}

// cuts deletes about size symbols at places spread over the word, fewer places
// the longer it is. Each cut is also tried as the nearest loop of the guide,
// which leaves the wanted class as it was.
func (s *shrinker) cuts(size int) iter.Seq[dfa.Word] {
	w, path := s.word(), s.path()
	last := len(w) - size
	places := min(last, max(3, min(2*len(w)/size, 16384/len(w))))
	return func(yield func(dfa.Word) bool) {
		for place := places; place >= 0; place-- {
			at := last * place / max(1, places)
			from, to := loopNear(path, at, size)
			if from < to && !yield(dfa.Concat(w[:from], w[to:])) {
				return
			}
			// On a long word, a cut that is no loop is tried only at the ends.
			plain := len(w) <= 4*shortWord || from == to || at == 0 || at == last
			if plain && !yield(dfa.Concat(w[:at], w[at+size:])) {
				return
			}
		}
	}
}

// loopNear returns a loop of the path that begins at or just before at, and is
// within a factor of two of size. It is empty if there is none.
func loopNear(path []dfa.State, at, size int) (from, to int) {
	for off := 0; off <= min(size, 64); off++ {
		switch {
		case at+size+off < len(path) && path[at] == path[at+size+off]:
			return at, at + size + off
		case off <= at && path[at-off] == path[at+size]:
			return at - off, at + size
		case 2*off < size && path[at] == path[at+size-off]:
			return at, at + size - off
		}
	}
	return 0, 0
}

// factors deletes every short factor, and every prefix and suffix.
func (s *shrinker) factors() iter.Seq[dfa.Word] {
	w := s.word()
	return func(yield func(dfa.Word) bool) {
		for size := len(w); size > 0; size-- {
			for at := len(w) - size; at >= 0; at-- {
				if (size <= 6 || at == 0 || at == len(w)-size) && !yield(dfa.Concat(w[:at], w[at+size:])) {
					return
				}
			}
		}
	}
}

// pairs deletes two symbols that are apart, as a bracket or a parity needs, where
// that leads the guide to the same state.
func (s *shrinker) pairs() iter.Seq[dfa.Word] {
	w, path, guide := s.word(), s.path(), s.task.Guide
	return func(yield func(dfa.Word) bool) {
		for i := len(w) - 3; i >= 0; i-- {
			// Deleting any symbol of a run gives the same word.
			if w[i] == w[i+1] || s.task.Want == nil && path[i] == path[i+1] {
				continue
			}
			for j, q := i+1, path[i]; j < len(w); j++ {
				if w[j] != w[j-1] && (guide == nil || q == path[j+1]) && !yield(dfa.Concat(w[:i], w[i+1:j], w[j+1:])) {
					return
				}
				if guide != nil {
					q = guide.Next(q, w[j])
				}
			}
		}
	}
}

// substitutes returns the symbols worth putting into the word.
func (s *shrinker) substitutes() []dfa.Symbol {
	var symbols []dfa.Symbol
	for symbol := range dfa.Symbol(min(fewSymbols, s.task.Model.Alphabet().Size())) {
		symbols = append(symbols, symbol)
	}
	for _, symbol := range s.word() {
		if len(symbols) < 2*fewSymbols && !slices.Contains(symbols, symbol) {
			symbols = append(symbols, symbol)
		}
	}
	return symbols
}

// merges puts one symbol in the place of two or three that take the guide to
// the same state.
func (s *shrinker) merges() iter.Seq[dfa.Word] {
	w, path, guide, symbols := s.word(), s.path(), s.task.Guide, s.substitutes()
	return func(yield func(dfa.Word) bool) {
		for size := 3; size >= 2; size-- {
			for at := len(w) - size; at >= 0; at-- {
				for _, symbol := range symbols {
					same := guide == nil || guide.Next(path[at], symbol) == path[at+size]
					if same && !yield(dfa.Concat(w[:at], dfa.Word{symbol}, w[at+size:])) {
						return
					}
				}
			}
		}
	}
}

// plainer keeps the length: it replaces a symbol everywhere or in one place,
// or swaps neighbours. Variants of one fault then tend to meet in one word.
func (s *shrinker) plainer() iter.Seq[dfa.Word] {
	w, symbols := s.word(), s.substitutes()
	return func(yield func(dfa.Word) bool) {
		offer := func(v dfa.Word) bool { return simpler(v, w) >= 0 || yield(v) }
		for _, old := range slices.Compact(slices.Sorted(slices.Values(w))) {
			for _, symbol := range symbols {
				v := slices.Clone(w)
				for i := range v {
					if v[i] == old {
						v[i] = symbol
					}
				}
				if !offer(v) {
					return
				}
			}
		}
		for at := len(w) - 1; at >= 0; at-- {
			for _, symbol := range slices.Concat(w[max(0, at-1):min(len(w), at+2)], symbols[:min(2, len(symbols))]) {
				if symbol != w[at] && !offer(dfa.Concat(w[:at], dfa.Word{symbol}, w[at+1:])) {
					return
				}
			}
			if at > 0 && w[at] != w[at-1] && !offer(dfa.Concat(w[:at-1], dfa.Word{w[at], w[at-1]}, w[at+1:])) {
				return
			}
		}
	}
}
