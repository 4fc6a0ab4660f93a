package lstar

import (
	"hash/fnv"

	"github.com/rnncheck/rnncheck/dfa"
)

// maxExcused bounds the memory of an [Excused], and so its count.
const maxExcused = 100_000

// Excused is the wrong words that [Task.Excuse] let pass, kept only to be
// counted: it holds their hashes, up to 100,000. The zero value is empty.
type Excused map[uint64]struct{}

// Join adds another's words.
func (e *Excused) Join(other Excused) {
	for hash := range other {
		e.put(hash)
	}
}

func (e *Excused) add(w dfa.Word) {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(w.Key()))
	e.put(hash.Sum64())
}

func (e *Excused) put(hash uint64) {
	if *e == nil {
		*e = Excused{}
	}
	if len(*e) < maxExcused {
		(*e)[hash] = struct{}{}
	}
}
