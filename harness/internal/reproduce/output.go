package reproduce

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/plotutil"
	"gonum.org/v1/plot/vg"

	"github.com/rnncheck/rnncheck/corpus"
)

// document is a run's tables, and the first error in writing its plots.
type document struct {
	strings.Builder
	dir string
	err error
}

func (d *document) table(title, note string, rows [][]string) {
	fmt.Fprintf(d, "## %s\n\n%s\n\n", title, note)
	for i, row := range rows {
		if fmt.Fprintf(d, "| %s |\n", strings.Join(row, " | ")); i == 0 {
			fmt.Fprintf(d, "%s|\n", strings.Repeat("|---", len(row)))
		}
	}
	d.WriteString("\n")
}

func (d *document) finish() (string, error) {
	if d.err != nil {
		return "", d.err
	}
	return d.String(), corpus.WriteFile(filepath.Join(d.dir, TablesFile), []byte(d.String()))
}

type series struct {
	name   string
	points plotter.XYs
}

func (d *document) plot(file, title, x, y string, lines []series) {
	if d.err == nil {
		d.err = writePlot(filepath.Join(d.dir, file), title, x, y, lines)
	}
}

func writePlot(path, title, x, y string, lines []series) error {
	p := plot.New()
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text = title, x, y
	for i, s := range lines {
		if len(s.points) == 0 {
			continue
		}
		line, marks, err := plotter.NewLinePoints(s.points)
		if err != nil {
			return err
		}
		line.Color, line.Dashes, marks.Color, marks.Shape = plotutil.Color(i), plotutil.Dashes(i), plotutil.Color(i), plotutil.Shape(i)
		p.Add(line, marks)
		p.Legend.Add(s.name, line, marks)
	}
	// Room for the legend.
	p.X.Max += (p.X.Max - p.X.Min) / 3
	image, err := p.WriterTo(18*vg.Centimeter, 10*vg.Centimeter, "png")
	if err != nil {
		return err
	}
	var data bytes.Buffer
	if _, err := image.WriteTo(&data); err != nil {
		return err
	}
	return corpus.WriteFile(path, data.Bytes())
}

// mean is a running average.
type mean struct{ sum, count float64 }

func (m *mean) add(x float64) { m.sum, m.count = m.sum+x, m.count+1 }

func (m *mean) addBool(yes bool) {
	if m.count++; yes {
		m.sum++
	}
}

func (m mean) String() string {
	if m.count == 0 {
		return "-"
	}
	return percent(m.sum / m.count)
}

// percent never rounds up to 100.
func percent(share float64) string {
	if share >= 1 {
		return "100"
	}
	return fmt.Sprintf("%.1f", min(100*share, 99.9))
}

// row appends means to a table row and to a plot's line.
func row(name string, xs []int, means []mean) ([]string, series) {
	cells, line := []string{name}, series{name: name}
	for i, m := range means {
		if cells = append(cells, m.String()); m.count > 0 {
			line.points = append(line.points, plotter.XY{X: float64(xs[i]), Y: 100 * m.sum / m.count})
		}
	}
	return cells, line
}

func heading(first string, xs []int) []string {
	cells := []string{first}
	for _, x := range xs {
		cells = append(cells, fmt.Sprint(x))
	}
	return cells
}
