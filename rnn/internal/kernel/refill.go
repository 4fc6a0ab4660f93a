package kernel

// Blank returns zero weights of the given size, for a trainer to fill again
// after every update without allocating.
func (isa ISA) Blank(outputs, depth int) *Weights {
	rows, zero := make([][]float32, outputs), make([]float32, depth)
	for i := range rows {
		rows[i] = zero
	}
	return isa.Pack(rows, nil)
}

// FillRows takes output j's weights from row j of m, and a bias, which may be
// nil. The size is that given to Blank.
func (w *Weights) FillRows(m Rows, outputs int, bias []float32) {
	lanes := geometries[w.isa].lanes
	copy(w.bias, bias)
	for j := range outputs {
		strip := w.data[j/lanes*lanes*w.depth+j%lanes:]
		for k, v := range m.Row(j, w.depth) {
			strip[k*lanes] = v
		}
	}
}

// FillColumns takes output j's weights from column j of m's first depth rows.
// The depth may be less than that given to Blank.
func (w *Weights) FillColumns(m Rows, outputs, depth int) {
	lanes := geometries[w.isa].lanes
	w.depth = depth
	for j := 0; j < outputs; j += lanes {
		strip, cols := w.data[j*depth:][:lanes*depth], min(lanes, outputs-j)
		for k := range depth {
			if from := m.Data[k*m.Stride+j:]; lanes == lineFloats && len(from) >= lineFloats {
				// A fixed size makes this a few moves. Whatever lies past the
				// last column lands in the product's padding.
				line := [lineFloats]float32(from)
				*(*[lineFloats]float32)(strip[k*lanes:]) = line
			} else {
				copy(strip[k*lanes:], from[:cols])
			}
		}
	}
}
