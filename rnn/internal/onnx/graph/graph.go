// Package graph decodes the parts of an ONNX file that say what a model
// computes. Field numbers are those of onnx.proto. No size that a file merely
// declares is allocated before the data behind it has been seen.
package graph

import (
	"fmt"
	"slices"
)

// Model is a decoded file.
type Model struct {
	Producer string
	// Opset is the version of the standard operators.
	Opset     int
	Graph     *Graph
	Functions []*Function
	Metadata  map[string]string
	// Tensors lists every stored tensor, wherever it is nested.
	Tensors []*Tensor
	// Nodes counts the nodes, nested ones included.
	Nodes int
	// Sidecars are the external data files that were read.
	Sidecars []string
}

// Stores reports whether the file holds a matrix of one of the types.
func (m *Model) Stores(types ...Type) bool {
	return slices.ContainsFunc(m.Tensors, func(t *Tensor) bool { return len(t.Dims) > 1 && slices.Contains(types, t.Type) })
}

// Graph is a list of nodes in the order in which they run.
type Graph struct {
	Nodes           []*Node
	Initializers    []*Tensor
	Inputs, Outputs []Port
}

// Function is an operator that the model defines for itself.
type Function struct {
	Domain, Name, Overload string
	Body                   Graph
	Defaults               []*Attribute
}

// Port is a graph's input or output.
type Port struct {
	Name string
	// Type is zero if the port is not a tensor.
	Type Type
	// Shaped says whether the file gives Dims, in which Dynamic is any size.
	Shaped bool
	Dims   []int
}

// Dynamic is a dimension whose size the caller chooses.
const Dynamic = -1

// Node is one use of an operator. An empty input name is an omitted input.
type Node struct {
	Name, Op, Domain, Overload string
	Inputs, Outputs            []string
	Attributes                 []*Attribute
}

// String names the node as a user would find it in a graph viewer.
func (n *Node) String() string {
	name := n.Name
	if name == "" && len(n.Outputs) > 0 {
		name = n.Outputs[0]
	}
	return fmt.Sprintf("node %.120q (%.60q)", name, n.Op)
}

// Attribute is a node's setting. A single number or string is a list of one.
type Attribute struct {
	Name string
	// Ref names the enclosing function's attribute that stands in for this one.
	Ref     string
	Numbers []float64
	Strings []string
	Tensor  *Tensor
	Graph   *Graph
}

// Tensor is a stored array. Every type is widened to float64, which is exact
// for all but integers beyond 2^53, and those only ever mean "to the end".
type Tensor struct {
	Name string
	Type Type
	Dims []int
	Data []float64
}

// Type is an element type.
type Type int

// The element types that can be read.
const (
	Float32  Type = 1
	Uint8    Type = 2
	Int8     Type = 3
	Uint16   Type = 4
	Int16    Type = 5
	Int32    Type = 6
	Int64    Type = 7
	Bool     Type = 9
	Float16  Type = 10
	Float64  Type = 11
	Uint32   Type = 12
	Uint64   Type = 13
	BFloat16 Type = 16
)

// Bytes is the size of one element, or zero if the type cannot be read.
func (t Type) Bytes() int {
	switch t {
	case Uint8, Int8, Bool:
		return 1
	case Uint16, Int16, Float16, BFloat16:
		return 2
	case Float32, Int32, Uint32:
		return 4
	case Int64, Uint64, Float64:
		return 8
	default:
		return 0
	}
}

// IsFloat reports whether t is a floating-point type.
func (t Type) IsFloat() bool {
	return t == Float32 || t == Float64 || t == Float16 || t == BFloat16
}
