package fuzz

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/rnncheck/rnncheck/dfa"
	"github.com/rnncheck/rnncheck/fuzz/internal/cover"
	"github.com/rnncheck/rnncheck/lstar"
	"github.com/rnncheck/rnncheck/properties"
)

// planes is how many random hyperplanes cut the hidden space into regions. More
// flood the fuzzer's queue.
const planes = 1

const shortPrefix = 8

// Target is what Go's fuzzer runs. Every byte string decodes to a word of the
// domain, and the abstract states that the word visits are reported as coverage.
// It is not safe for concurrent use.
type Target struct {
	// Blind turns the coverage off, to measure what it is worth.
	Blind bool

	model  *lstar.Model
	guide  *dfa.DFA
	domain dfa.Domain
	words  *properties.Generators
	runner *lstar.Runner
	planes [planes][]float32
	states []float32
}

// NewTarget needs a domain with a finite Max. An abstract state is a state of
// the guide with a coarse margin, or with a coarse region of the hidden space.
func NewTarget(model *lstar.Model, guide *dfa.DFA, domain dfa.Domain) (*Target, error) {
	words, err := properties.NewGenerators(guide, domain)
	if err != nil {
		return nil, err
	}
	t := &Target{model: model, guide: guide, domain: domain, words: words, runner: model.NewRunner()}
	random := rand.New(rand.NewPCG(1, 1))
	for i := range t.planes {
		for range t.runner.Width() {
			t.planes[i] = append(t.planes[i], float32(2*random.IntN(2)-1))
		}
	}
	return t, nil
}

// width is how many bytes a symbol takes. One mutates best.
func (t *Target) width() int {
	width := 1
	for 1<<(8*width) < t.model.Alphabet().Size() {
		width++
	}
	return width
}

// Encode returns bytes that decode to w, if it is a word of the domain.
func (t *Target) Encode(w dfa.Word) []byte {
	data := []byte{}
	for _, s := range w {
		for i := range t.width() {
			data = append(data, byte(s>>(8*i)))
		}
	}
	return data
}

// Decode returns the word of the domain that is nearest to what the bytes spell.
func (t *Target) Decode(data []byte) dfa.Word {
	var w dfa.Word
	for chunk := range slices.Chunk(data[:min(len(data), t.domain.Max*t.width())], t.width()) {
		n := 0
		for i, b := range chunk {
			n |= int(b) << (8 * i)
		}
		w = append(w, dfa.Symbol(n%t.model.Alphabet().Size()))
	}
	if steered, ok := t.words.Steer(w); ok {
		return steered
	}
	w, _ = t.domain.Difference(dfa.Constant(t.model.Alphabet(), dfa.Reject), dfa.Constant(t.model.Alphabet(), dfa.Accept))
	return w
}

// Run reports w's coverage, and returns the model's answers for its prefixes,
// ending with w itself. A model with no hidden state answers for w alone.
func (t *Target) Run(ctx context.Context, w dfa.Word) ([]lstar.Answer, error) {
	t.runner.Reset()
	var features cover.Set
	if !t.model.Stateful() {
		answers, err := t.runner.Answers(ctx, []dfa.Word{w})
		if err == nil && !t.Blind {
			addMargin(&features, 0, answers[0].Margin)
		}
		return answers, err
	}
	width := t.runner.Width()
	// The engine has branches for every batch size, which would be coverage too.
	const block = 64
	rows := (len(w) + block) / block * block
	t.states = slices.Grow(t.states[:0], rows*width)[:rows*width]
	clear(t.states[len(w)*width:])
	copy(t.states, t.runner.Start())
	for i := range w {
		t.runner.Step(t.states[(i+1)*width:][:width], t.states[i*width:][:width], w[i:i+1])
	}
	answers := make([]lstar.Answer, rows)
	for from := 0; from < rows; from += block {
		if err := t.runner.Read(ctx, answers[from:from+block], t.states[from*width:(from+block)*width]); err != nil {
			return nil, err
		}
	}
	if answers = answers[:len(w)+1]; t.Blind {
		return answers, nil
	}
	// Short prefixes are common to most words, and would hide a slow drift.
	path, least := t.guide.Path(w), map[dfa.State]float64{}
	for i := min(len(w), shortPrefix); i <= len(w); i++ {
		if old, seen := least[path[i]]; !seen || answers[i].Margin < old {
			least[path[i]] = answers[i].Margin
		}
	}
	for q, margin := range least {
		addMargin(&features, q, margin)
	}
	features.Add(t.regionFeature(path[len(w)], t.states[len(w)*width:][:width]))
	return answers, nil
}

// addMargin reports every level from a margin's own upwards. So only a margin
// that is the lowest yet in its state is new coverage: Go's fuzzer gives each input
// in its queue equal time, and any other input there only slows it.
func addMargin(features *cover.Set, q dfa.State, margin float64) {
	const levels, widest = 24, 24.0
	for level := int(levels * math.Sqrt(min(margin/widest, 1))); level >= 0 && level <= levels; level++ {
		features.Add(uint64(q)<<40 ^ uint64(level)<<1)
	}
}

func (t *Target) regionFeature(q dfa.State, state []float32) uint64 {
	region := uint64(0)
	for _, plane := range t.planes {
		var side float32
		for j, x := range state {
			side += plane[j] * x
		}
		region = region<<1 | uint64(math.Float32bits(side)>>31)
	}
	return uint64(q)<<40 ^ region<<1 | 1
}
