package extract

import (
	"context"
	"slices"

	"github.com/rnncheck/rnncheck/dfa"
	"github.com/rnncheck/rnncheck/fuzz"
	"github.com/rnncheck/rnncheck/lstar"
)

const (
	// ordinaryLength is how far past the domain's shortest word a drawn word goes.
	ordinaryLength = 30
	// shortLength is how far every word is taken, if the alphabet allows.
	shortLength = 8
	// A class with under fewShort short words is multiplied by edits, up to enough.
	fewShort, enough = 3, 100
)

// sample is distinct words with the model's class for each.
type sample struct {
	words   []dfa.Word
	classes []dfa.Class
	has     map[string]bool
	// counts is indexed by class plus one, to hold [dfa.Undefined].
	counts []int
}

func newSample(classes int) *sample {
	return &sample{has: map[string]bool{}, counts: make([]int, classes+1)}
}

func (s *sample) add(w dfa.Word, c dfa.Class) {
	if key := w.Key(); !s.has[key] {
		s.has[key], s.words, s.classes = true, append(s.words, w), append(s.classes, c)
		s.counts[c+1]++
	}
}

func (s *sample) misses(d *dfa.DFA) []dfa.Word {
	var words []dfa.Word
	for i, w := range s.words {
		if d.Run(w) != s.classes[i] {
			words = append(words, w)
		}
	}
	return words
}

func (s *sample) seen() []dfa.Class {
	var classes []dfa.Class
	for i, count := range s.counts {
		if count > 0 {
			classes = append(classes, dfa.Class(i-1))
		}
	}
	return classes
}

func (s *sample) of(c dfa.Class) []dfa.Word {
	var words []dfa.Word
	for i, w := range s.words {
		if s.classes[i] == c {
			words = append(words, w)
		}
	}
	return words
}

func (s *sample) shortestOfEach() []dfa.Word {
	var words []dfa.Word
	for _, c := range s.seen() {
		words = append(words, slices.MinFunc(s.of(c), dfa.Compare))
	}
	return words
}

// label adds the words of the domain among these to a sample.
func (e *extraction) label(ctx context.Context, into *sample, words []dfa.Word) error {
	words = slices.DeleteFunc(slices.Clone(words), func(w dfa.Word) bool { return !e.Domain.Contains(w) || into.has[w.Key()] })
	for part := range slices.Chunk(words, 1024) {
		if err := e.charge(0); err != nil {
			return err
		}
		answers, err := e.runner.Answers(ctx, part)
		if err != nil {
			return err
		}
		for i, w := range part {
			into.add(w, answers[i].Class)
		}
	}
	return nil
}

// sampleSize is smaller for a costlier model.
func (e *extraction) sampleSize() int { return int(min(max(e.Model.UnitSteps(1<<20)/32, 400), 2000)) }

// drawOrdinary collects the words that every hypothesis is scored on.
func (e *extraction) drawOrdinary(ctx context.Context) error {
	data := slices.Clone(e.Data)
	e.random.Shuffle(len(data), func(i, j int) { data[i], data[j] = data[j], data[i] })
	if err := e.label(ctx, e.ordinary, data[:min(len(data), 10*e.sampleSize())]); err != nil {
		return err
	}
	if len(e.ordinary.seen()) >= e.Model.Classes() {
		return nil
	}
	given := slices.Clone(e.ordinary.counts)
	short, drawn := newSample(e.Model.Classes()), newSample(e.Model.Classes())
	// Drawn words stand in only for the classes that the user's own words lack.
	defer func() {
		e.ordinary.take(short, given)
		e.core = newSample(e.Model.Classes())
		e.core.take(e.ordinary, make([]int, len(given)))
		e.ordinary.take(drawn, given)
	}()
	if err := e.label(ctx, short, e.shortWords()); err != nil {
		return err
	}
	if err := e.label(ctx, drawn, slices.Concat(short.words, e.draw(dfa.Constant(e.Model.Alphabet(), dfa.Accept), dfa.Accept, e.sampleSize()))); err != nil {
		return err
	}
	if err := e.findSecondClass(ctx, drawn); err != nil {
		return err
	}
	for _, c := range drawn.seen() {
		if short.counts[c+1] >= fewShort {
			continue
		}
		if err := e.multiply(ctx, drawn, c); err != nil {
			return err
		}
		for _, w := range drawn.of(c) {
			short.add(w, c)
		}
	}
	return nil
}

// take adds another sample's words, but for the classes with a count in skip.
func (s *sample) take(from *sample, skip []int) {
	for i, w := range from.words {
		if skip[from.classes[i]+1] == 0 {
			s.add(w, from.classes[i])
		}
	}
}

// shortWords returns every word of as many lengths as fit the sample.
func (e *extraction) shortWords() []dfa.Word {
	words, size := []dfa.Word{{}}, e.Model.Alphabet().Size()
	for level := words; len(level[0]) < min(e.Domain.Max, shortLength) && len(level)*size <= 2*e.sampleSize(); {
		var next []dfa.Word
		for _, w := range level {
			for s := range dfa.Symbol(size) {
				next = append(next, dfa.Concat(w, dfa.Word{s}))
			}
		}
		words, level = append(words, next...), next
	}
	return words
}

// draw returns words of the domain to which d gives a class, evenly by length.
func (e *extraction) draw(d *dfa.DFA, c dfa.Class, count int) []dfa.Word {
	within, err := e.Domain.Restrict(d)
	if err != nil {
		return nil
	}
	first, ok := e.Domain.First(within, func(q dfa.State) bool { return within.Class(q) == c })
	if !ok {
		return nil
	}
	longest := ordinaryLength
	if len(first) > ordinaryLength/2 {
		longest += len(first)
	}
	sampler := within.NewSampler(c, min(e.Domain.Max, longest))
	lengths := slices.DeleteFunc(slices.Clone(sampler.Lengths()), func(n int) bool { return n < e.Domain.Min })
	var words []dfa.Word
	for i := 0; i < count && len(lengths) > 0; i++ {
		if w, ok := sampler.Draw(e.random, lengths[i%len(lengths)]); ok {
			words = append(words, w)
		}
	}
	return words
}

// findSecondClass searches when every word so far has one class, so that a
// constant automaton does not win on a sparse language.
func (e *extraction) findSecondClass(ctx context.Context, s *sample) error {
	seen := s.seen()
	if len(seen) != 1 {
		return nil
	}
	task := &lstar.Task{Model: e.Model, Guide: dfa.Constant(e.Model.Alphabet(), seen[0]), Domain: e.Domain}
	task.Domain.Max = min(e.Domain.Max, e.Domain.Min+2*ordinaryLength)
	shares := append([]lstar.Share{{Oracle: lstar.Replay("corpus", e.Corpus), Weight: 1}}, e.Shares...)
	left := 16 * e.Model.UnitSteps(1<<20)
	for r, err := range (lstar.Schedule{Tasks: []*lstar.Task{task}, Shares: shares, Seed: e.Seed, Threads: e.Threads, Left: e.left, After: fuzz.Shrunk}).Results(ctx) {
		if err == nil {
			err = e.charge(r.Steps)
		}
		if left -= max(r.Steps, 1024); err != nil || left < 0 {
			return err
		}
		if len(r.Words) > 0 {
			return e.label(ctx, s, r.Words)
		}
	}
	return nil
}

// multiply finds more words of a rare class by editing the ones that it has.
func (e *extraction) multiply(ctx context.Context, s *sample, c dfa.Class) error {
	for round := 0; round < 12 && s.counts[c+1] < enough; round++ {
		members, edited := s.of(c), newSample(e.Model.Classes())
		words := make([]dfa.Word, e.sampleSize()/8)
		for i := range words {
			words[i] = e.edit(members[e.random.IntN(len(members))])
		}
		if err := e.label(ctx, edited, words); err != nil {
			return err
		}
		for _, w := range edited.of(c) {
			s.add(w, c)
		}
	}
	return nil
}

func (e *extraction) edit(w dfa.Word) dfa.Word {
	at, symbol := e.random.IntN(len(w)+1), dfa.Word{dfa.Symbol(e.random.IntN(e.Model.Alphabet().Size()))}
	switch choice := e.random.IntN(4); {
	case choice == 0 && at < len(w):
		return dfa.Concat(w[:at], w[at+1:])
	case at < len(w) && (choice == 1 || len(w) >= ordinaryLength):
		return dfa.Concat(w[:at], symbol, w[at+1:])
	case len(w) >= ordinaryLength:
		return w
	}
	return dfa.Concat(w[:at], symbol, w[at:])
}
