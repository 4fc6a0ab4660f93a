package train

// cohesion pulls the states of a group towards their mean.
type cohesion struct {
	// place is indexed by group, and holds one more than its row in centres.
	place   []int
	counts  []int
	centres buffer
}

// penalize returns weight times the sum of squared distances, and adds its
// gradient. The centres can be held fixed: moving one changes the sum by
// nothing to first order.
func (c *cohesion) penalize(groups []int32, state, dState *buffer, weight float64) float64 {
	clear(c.place)
	c.counts = c.counts[:0]
	for _, group := range groups {
		if group < 0 {
			continue
		}
		if missing := int(group) + 1 - len(c.place); missing > 0 {
			c.place = append(c.place, make([]int, missing)...)
		}
		if c.place[group] == 0 {
			c.counts = append(c.counts, 0)
			c.place[group] = len(c.counts)
		}
		c.counts[c.place[group]-1]++
	}
	c.centres.zero(len(c.counts)+1, state.cols)
	for row, group := range groups {
		if group >= 0 {
			add(c.centres.row(c.place[group]-1), state.row(row))
		}
	}
	for i, count := range c.counts {
		centre := c.centres.row(i)
		for j := range centre {
			centre[j] /= float32(count)
		}
	}
	sum, pull := 0.0, float32(2*weight)
	for row, group := range groups {
		if group < 0 {
			continue
		}
		centre, d := c.centres.row(c.place[group]-1), dState.row(row)
		var squares float32
		for j, v := range state.row(row) {
			away := flush(v - centre[j])
			d[j] += float32(pull * away)
			squares += float32(away * away)
		}
		sum += float64(squares)
	}
	return weight * sum
}
