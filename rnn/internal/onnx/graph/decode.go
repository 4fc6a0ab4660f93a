package graph

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/rnncheck/rnncheck/rnn/internal/source"
)

// MaxRank bounds the number of a tensor's dimensions.
const MaxRank = 16

// Load reads a model and its external data.
func Load(path string) (*Model, error) {
	if _, err := regularSize(path); err != nil {
		return nil, err
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return Decode(data, filepath.Dir(path))
}

// regularSize checks a file before it is opened, since opening a pipe blocks.
func regularSize(path string) (int64, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return 0, err
	case !info.Mode().IsRegular():
		return 0, errors.New("it is not a regular file")
	case info.Size() > source.MaxFileBytes:
		return 0, fmt.Errorf("it has %d bytes, and the limit is %d", info.Size(), int64(source.MaxFileBytes))
	}
	return info.Size(), nil
}

// Decode decodes a model whose external data, if any, is in dir.
func Decode(data []byte, dir string) (*Model, error) {
	if len(data) == 0 {
		return nil, errors.New("the file is empty; copy or export it again")
	}
	if bytes.HasPrefix(data, []byte("version https://git-lfs")) {
		return nil, errors.New("the file is a Git LFS pointer, not the model; run git lfs pull")
	}
	m := &Model{Metadata: map[string]string{}}
	d := &decoder{model: m, external: &externalData{dir: dir}}
	for number, f := range d.message(data) {
		switch number {
		case 2:
			m.Producer = f.text()
		case 7:
			m.Graph = d.graph(f.bytes, 0)
		case 8:
			d.opset(f.bytes)
		case 14:
			key, value := d.entry(f.bytes)
			m.Metadata[key] = value
		case 25:
			m.Functions = append(m.Functions, d.function(f.bytes))
		}
	}
	if m.Graph == nil || m.Opset < 1 {
		d.fail(fmt.Errorf("no graph or no opset version: %w", errDamaged))
	}
	if d.err != nil {
		return nil, d.err
	}
	m.Sidecars = d.external.paths
	return m, nil
}

func (d *decoder) opset(b []byte) {
	domain, version := "", 0
	for number, f := range d.message(b) {
		switch number {
		case 1:
			domain = standardize(f.text())
		case 2:
			version = f.small()
		}
	}
	if domain == "" {
		d.model.Opset = version
	}
}

// standardize gives the standard operators' domain its shorter name.
func standardize(domain string) string {
	if domain == "ai.onnx" {
		return ""
	}
	return domain
}

func (d *decoder) entry(b []byte) (key, value string) {
	for number, f := range d.message(b) {
		switch number {
		case 1:
			key = f.text()
		case 2:
			value = f.text()
		}
	}
	return key, value
}

func (d *decoder) graph(b []byte, depth int) *Graph {
	if depth > source.MaxDepth {
		d.fail(fmt.Errorf("graphs are nested more than %d deep", source.MaxDepth))
	}
	g := &Graph{}
	for number, f := range d.message(b) {
		switch number {
		case 1:
			g.Nodes = append(g.Nodes, d.node(f.bytes, depth))
		case 5:
			g.Initializers = append(g.Initializers, d.tensor(f.bytes))
		case 11:
			g.Inputs = append(g.Inputs, d.port(f.bytes))
		case 12:
			g.Outputs = append(g.Outputs, d.port(f.bytes))
		case 15:
			d.fail(errors.New("the graph has sparse weights; export them dense"))
		}
	}
	return g
}

func (d *decoder) function(b []byte) *Function {
	fn := &Function{}
	for number, f := range d.message(b) {
		switch number {
		case 1:
			fn.Name = f.text()
		case 4:
			fn.Body.Inputs = append(fn.Body.Inputs, Port{Name: f.text()})
		case 5:
			fn.Body.Outputs = append(fn.Body.Outputs, Port{Name: f.text()})
		case 7:
			fn.Body.Nodes = append(fn.Body.Nodes, d.node(f.bytes, 0))
		case 10:
			fn.Domain = standardize(f.text())
		case 11:
			fn.Defaults = append(fn.Defaults, d.attribute(f.bytes, 0))
		case 13:
			fn.Overload = f.text()
		}
	}
	return fn
}

func (d *decoder) node(b []byte, depth int) *Node {
	n := &Node{}
	d.model.Nodes++
	for number, f := range d.message(b) {
		switch number {
		case 1:
			n.Inputs = append(n.Inputs, f.text())
		case 2:
			n.Outputs = append(n.Outputs, f.text())
		case 3:
			n.Name = f.text()
		case 4:
			n.Op = f.text()
		case 5:
			n.Attributes = append(n.Attributes, d.attribute(f.bytes, depth))
		case 7:
			n.Domain = standardize(f.text())
		case 8:
			n.Overload = f.text()
		}
	}
	for _, a := range n.Attributes {
		if a.Tensor != nil && a.Tensor.Name == "" && len(n.Outputs) > 0 {
			a.Tensor.Name = n.Outputs[0]
		}
	}
	return n
}

func (d *decoder) attribute(b []byte, depth int) *Attribute {
	const singleFloat, singleInt = 1, 2
	a, kind := &Attribute{}, 0
	for number, f := range d.message(b) {
		switch number {
		case 1:
			a.Name = f.text()
		case 2, 7:
			a.Numbers = d.numbers(a.Numbers, f, protowire.Fixed32Type)
		case 3, 8:
			a.Numbers = d.numbers(a.Numbers, f, protowire.VarintType)
		case 4, 9:
			a.Strings = append(a.Strings, f.text())
		case 5:
			a.Tensor = d.tensor(f.bytes)
		case 6:
			a.Graph = d.graph(f.bytes, depth+1)
		case 20:
			kind = f.small()
		case 21:
			a.Ref = f.text()
		}
	}
	// A proto3 writer leaves a zero out.
	if a.Numbers == nil && (kind == singleFloat || kind == singleInt) {
		a.Numbers = []float64{0}
	}
	return a
}

func (d *decoder) port(b []byte) Port {
	var p Port
	for number, f := range d.message(b) {
		switch number {
		case 1:
			p.Name = f.text()
		case 2:
			for kind, f := range d.message(f.bytes) {
				if kind == 1 {
					d.tensorType(&p, f.bytes)
				}
			}
		}
	}
	return p
}

func (d *decoder) tensorType(p *Port, b []byte) {
	for number, f := range d.message(b) {
		switch number {
		case 1:
			p.Type = Type(f.small())
		case 2:
			p.Shaped = true
			for _, dim := range d.message(f.bytes) {
				p.Dims = append(p.Dims, d.dimension(dim.bytes))
			}
		}
	}
	if len(p.Dims) > MaxRank {
		d.fail(fmt.Errorf("an input or output has over %d dimensions", MaxRank))
	}
}

func (d *decoder) dimension(b []byte) int {
	size := Dynamic
	for number, f := range d.message(b) {
		if number == 1 && f.small() > 0 {
			size = f.small()
		}
	}
	return size
}
