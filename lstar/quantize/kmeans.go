package quantize

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/rnncheck/rnncheck/dfa"
)

const lloydRounds = 25

// KMeans clusters the vectors into at most k groups, from k-means++ centres,
// and returns the minimal automaton of the most frequent transitions.
func (t *Trace) KMeans(ctx context.Context, r *rand.Rand, k int) (*dfa.DFA, error) {
	centres := t.spreadCentres(r, max(1, k))
	cluster := make([]int, t.Len())
	for round := 0; round < lloydRounds; round++ {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if !t.assign(cluster, centres) && round > 0 {
			break
		}
		t.recentre(cluster, centres)
	}
	return t.automaton(cluster, len(centres))
}

func distance(a, b []float32) float64 {
	var sum float32
	for i, x := range a {
		d := x - b[i]
		// The conversion forbids a fused multiply-add, which only some CPUs would use.
		sum += float32(d * d)
	}
	return float64(sum)
}

// spreadCentres draws each centre with odds of its squared distance from the
// others (Arthur and Vassilvitskii, 2007).
func (t *Trace) spreadCentres(r *rand.Rand, k int) [][]float32 {
	centres := [][]float32{slices.Clone(t.vector(r.IntN(t.Len())))}
	nearest := slices.Repeat([]float64{math.Inf(1)}, t.Len())
	for len(centres) < k {
		total := 0.0
		for i := range nearest {
			nearest[i] = min(nearest[i], distance(t.vector(i), centres[len(centres)-1]))
			total += nearest[i]
		}
		if !(total > 0) {
			break
		}
		pick, left := 0, float64(r.Float64()*total)
		for ; pick < len(nearest)-1 && left >= nearest[pick]; pick++ {
			left -= nearest[pick]
		}
		centres = append(centres, slices.Clone(t.vector(pick)))
	}
	return centres
}

func (t *Trace) assign(cluster []int, centres [][]float32) (moved bool) {
	for i := range cluster {
		best, least := 0, math.Inf(1)
		for c, centre := range centres {
			if d := distance(t.vector(i), centre); d < least {
				best, least = c, d
			}
		}
		moved, cluster[i] = moved || best != cluster[i], best
	}
	return moved
}

func (t *Trace) recentre(cluster []int, centres [][]float32) {
	sums, sizes := make([]float64, len(centres)*t.width), make([]float64, len(centres))
	for i, c := range cluster {
		sizes[c]++
		for j, x := range t.vector(i) {
			sums[c*t.width+j] += float64(x)
		}
	}
	for c, centre := range centres {
		for j := 0; j < t.width && sizes[c] > 0; j++ {
			centre[j] = float32(sums[c*t.width+j] / sizes[c])
		}
	}
}
