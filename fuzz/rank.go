package fuzz

import (
	"math"
	"math/rand/v2"
	"slices"
)

// ranker orders slacks in linear time: a comparison sort would cost the beam as
// much as stepping a small network does.
type ranker struct {
	keys         []uint16
	order, spare []int32
}

// rank returns the indexes of the slacks, least first to one part in 65,000 of
// their range, and ties in random order. It is valid until the next call.
func (k *ranker) rank(slacks []float64, r *rand.Rand) []int32 {
	const bound = 1e6
	low, high := float64(bound), -float64(bound)
	for _, s := range slacks {
		if s < low && s > -bound {
			low = s
		}
		if s > high && s < bound {
			high = s
		}
	}
	scale := (math.MaxUint16 - 1) / max(high-low, 1e-9)
	k.keys, k.order = k.keys[:0], k.order[:0]
	var counts [2][256]int32
	// A call through r for each slack would cost more than the rest of the sort.
	dice := r.Uint64()
	for i, s := range slacks {
		key := uint16(0)
		if s > high {
			key = math.MaxUint16
		} else if s > low {
			key = uint16((s - low) * scale)
		}
		counts[0][key&255]++
		counts[1][key>>8]++
		k.keys, k.order = append(k.keys, key), append(k.order, int32(i))
		dice = dice*0xd1342543de82ef95 + 1
		j := dice >> 32 * uint64(i+1) >> 32
		k.order[i], k.order[j] = k.order[j], k.order[i]
	}
	k.spare = slices.Grow(k.spare[:0], len(slacks))[:len(slacks)]
	for pass := range counts {
		starts, sum := &counts[pass], int32(0)
		for digit, n := range starts {
			starts[digit], sum = sum, sum+n
		}
		for _, i := range k.order {
			digit := uint8(k.keys[i] >> (8 * pass))
			k.spare[starts[digit]] = i
			starts[digit]++
		}
		k.order, k.spare = k.spare, k.order
	}
	return k.order
}
