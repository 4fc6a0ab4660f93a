package novelty

import (
	"math/rand/v2"
	"testing"
)

func TestCoarsestIsTheFirstGridNotSeen(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	var m Map
	m.Reset(r, 20, 1<<20)
	centre := make([]float32, 20)
	m.Visit(m.Sketch(centre, 0), 0)
	// States at every distance from the one visited, and then with another tag.
	var sketches []Sketch
	for i := range 1000 {
		state := make([]float32, len(centre))
		for j := range state {
			state[j] = (r.Float32() - 0.5) * 16 / float32(int(1)<<(i%20))
		}
		sketches = append(sketches, m.Sketch(state, uint64(i/980)))
	}
	levels, met := make([]byte, len(sketches)), map[byte]bool{}
	m.Coarsest(levels, sketches)
	for i, s := range sketches {
		want := 0
		for want < Levels && m.Seen(s, want) {
			want++
		}
		if met[levels[i]] = true; int(levels[i]) != want || i >= 980 && want != 0 {
			t.Fatalf("state %d is new from grid %d by bisection, and from %d by a scan", i, levels[i], want)
		}
	}
	if len(met) != Levels+1 {
		t.Errorf("the states met only the levels %v", met)
	}
	if m.Reset(r, 20, 1<<20); m.Seen(sketches[19], 0) {
		t.Error("a reset map remembers a cell")
	}
}

func TestAFullMapSeldomTakesANewCellForSeen(t *testing.T) {
	const states = 20_000
	r := rand.New(rand.NewPCG(2, 2))
	var m Map
	m.Reset(r, 8, states)
	// States that differ in one coordinate and in a small tag are the hardest to hash apart.
	sketch := func(i int) Sketch {
		state := make([]float32, 8)
		state[i%8] = float32(1 + i/8%100)
		return m.Sketch(state, uint64(i/800))
	}
	for i := range states {
		m.Visit(sketch(i), Levels-7)
	}
	mistaken := 0
	for i := range states {
		if !m.Seen(sketch(i), Levels-1-i%7) {
			t.Fatalf("state %d was forgotten", i)
		}
		if m.Seen(sketch(states+i), Levels-1) {
			mistaken++
		}
	}
	if mistaken > states/10 {
		t.Errorf("%d of %d new states were taken for seen", mistaken, states)
	}
}

func TestEveryCoordinateMovesSomeSketch(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	for _, width := range []int{8, 64, 65, 71, 100, 200} {
		moved := map[int]bool{}
		for range 100 {
			var m Map
			m.Reset(r, width, 1)
			count := 0
			for i := range width {
				state := make([]float32, width)
				still := m.Sketch(state, 0)
				if state[i] = 1; m.Sketch(state, 0) != still {
					moved[i], count = true, count+1
				}
			}
			if count != min(width, mostTerms) {
				t.Fatalf("a sketch read %d of %d coordinates", count, width)
			}
		}
		if len(moved) != width {
			t.Errorf("only %d of %d coordinates were ever read", len(moved), width)
		}
	}
}
