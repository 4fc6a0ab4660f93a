package format

import (
	"bytes"
	"errors"
	"fmt"
	"html"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/graph/formats/dot"
	"gonum.org/v1/gonum/graph/formats/dot/ast"

	"github.com/rnncheck/rnncheck/dfa"
)

const (
	// These attributes carry what DOT has no word for. Graphviz ignores them.
	classAttr   = "rnncheck_class"
	symbolAttr  = "rnncheck_symbol"
	versionAttr = "rnncheck_version"
	dotVersion  = "1"

	maxNesting = 64
	// maxDOTSize keeps the syntax tree, some forty times the text, in memory.
	maxDOTSize = 16 << 20
)

var plainName = regexp.MustCompile(`^[\pL\pN_.()@+*=:;!?#$%^~|<>\[\]{}-]+$`)

var epsilonNames = []string{"ε", "ϵ", "λ", "epsilon", "eps", "<eps>", "<epsilon>", "@0@", "@_EPSILON_SYMBOL_@"}

// marshalDOT writes one statement a line and one symbol an edge, as AALpy reads it.
func marshalDOT(d *dfa.DFA) []byte {
	var b bytes.Buffer
	fmt.Fprintf(&b, "digraph rule {\n%s=%s;\nrankdir=LR;\n", versionAttr, dotVersion)
	for q := range dfa.State(d.States()) {
		switch c := d.Class(q); c {
		case dfa.Reject:
			fmt.Fprintf(&b, "s%d [label=\"s%[1]d\", shape=circle];\n", q)
		case dfa.Accept:
			fmt.Fprintf(&b, "s%d [label=\"s%[1]d\", shape=doublecircle];\n", q)
		default:
			fmt.Fprintf(&b, "s%d [label=\"s%[1]d: %d\", shape=box, %s=%[2]d];\n", q, c, classAttr)
		}
	}
	labels := make([]string, d.Alphabet().Size())
	for s, name := range d.Alphabet().Names() {
		labels[s] = `label="` + name + `"`
		if !plainName.MatchString(name) || slices.Contains(epsilonNames, name) {
			// gonum's lexer takes U+FFFD for damage.
			shown := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;", "\uFFFD", "&#65533;").Replace(d.Alphabet().Label(dfa.Symbol(s)))
			labels[s] = fmt.Sprintf(`label="%s", %s="%s"`, shown, symbolAttr, url.QueryEscape(name))
		}
	}
	for q := range dfa.State(d.States()) {
		for s, label := range labels {
			fmt.Fprintf(&b, "s%d -> s%d [%s];\n", q, d.Next(q, dfa.Symbol(s)), label)
		}
	}
	b.WriteString("__start0 [label=\"\", shape=none];\n__start0 -> s0 [label=\"\"];\n}\n")
	return b.Bytes()
}

// attrs are the attributes that mean something here, unquoted.
type attrs struct{ label, shape, style, peripheries, dir, class, symbol string }

func (a attrs) with(list []*ast.Attr) attrs {
	for _, attr := range list {
		switch value := unquote(attr.Val); unquote(attr.Key) {
		case "label":
			a.label = value
		case "shape":
			a.shape = strings.ToLower(value)
		case "style":
			a.style = value
		case "peripheries":
			a.peripheries = value
		case "dir":
			a.dir = value
		case classAttr:
			a.class = value
		case symbolAttr:
			a.symbol = value
		}
	}
	return a
}

func (a attrs) invisible() bool { return strings.Contains(a.style, "invis") }

var dotEscapes = strings.NewReplacer(`\"`, `"`, `\\`, `\`, `\n`, "\n", "\\\n", "", "\\\r\n", "")

var entity = regexp.MustCompile(`&#?\w+;`)

func unquote(id string) string {
	if len(id) >= 2 && (id[0] == '"' || id[0] == '<') {
		return entity.ReplaceAllStringFunc(dotEscapes.Replace(id[1:len(id)-1]), html.UnescapeString)
	}
	return id
}

type dotEdge struct {
	from, to string
	attrs
}

// dotGraph is a graph with its defaults applied and its subgraphs flattened.
type dotGraph struct {
	ids   []string
	nodes map[string]attrs
	edges []dotEdge
}

// scope is the defaults in force, which a subgraph inherits.
type scope struct {
	node, edge attrs
	depth      int
}

// walk returns the nodes that the statements name.
func (g *dotGraph) walk(stmts []ast.Stmt, in scope) (named []string, err error) {
	if in.depth++; in.depth > maxNesting {
		return nil, fmt.Errorf("its subgraphs nest over %d deep", maxNesting)
	}
	for _, stmt := range stmts {
		var ids []string
		switch s := stmt.(type) {
		case *ast.Attr:
			if v := unquote(s.Val); s.Key == versionAttr && v != dotVersion {
				return nil, fmt.Errorf("it has format version %q, and this release reads %s; upgrade rnncheck", v, dotVersion)
			}
		case *ast.AttrStmt:
			switch s.Kind {
			case ast.NodeKind:
				in.node = in.node.with(s.Attrs)
			case ast.EdgeKind:
				in.edge = in.edge.with(s.Attrs)
			}
		case *ast.NodeStmt:
			ids, _ = g.vertex(s.Node, in)
			g.nodes[ids[0]] = g.nodes[ids[0]].with(s.Attrs)
		case *ast.Subgraph:
			ids, err = g.walk(s.Stmts, in)
		case *ast.EdgeStmt:
			ids, err = g.chain(s, in)
		}
		if err != nil {
			return nil, err
		}
		named = append(named, ids...)
	}
	return named, nil
}

func (g *dotGraph) vertex(v ast.Vertex, in scope) ([]string, error) {
	node, ok := v.(*ast.Node)
	if !ok {
		return g.walk(v.(*ast.Subgraph).Stmts, in)
	}
	id := unquote(node.ID)
	if _, seen := g.nodes[id]; !seen {
		g.nodes[id], g.ids = in.node, append(g.ids, id)
	}
	return []string{id}, nil
}

func (g *dotGraph) chain(s *ast.EdgeStmt, in scope) ([]string, error) {
	from, err := g.vertex(s.From, in)
	named, shared := slices.Clone(from), in.edge.with(s.Attrs)
	for e := s.To; e != nil && err == nil; e = e.To {
		var to []string
		if to, err = g.vertex(e.Vertex, in); len(g.edges)+len(from)*len(to) > 4*MaxStates {
			return nil, fmt.Errorf("%w: it has over %d edges", dfa.ErrTooLarge, 4*MaxStates)
		}
		for _, p := range from {
			for _, q := range to {
				// An edge goes the way that its arrow is drawn.
				if shared.dir != "back" {
					g.edges = append(g.edges, dotEdge{p, q, shared})
				}
				if shared.dir == "back" || shared.dir == "both" {
					g.edges = append(g.edges, dotEdge{q, p, shared})
				}
			}
		}
		from, named = to, append(named, to...)
	}
	return named, err
}

// marker reports whether a node is only there to point at the start.
func (g *dotGraph) marker(id string) bool {
	a := g.nodes[id]
	return strings.HasPrefix(id, "__start") || slices.Contains([]string{"none", "point", "plaintext", "plain"}, a.shape) || a.invisible()
}

func parseDOT(data []byte) (g *dotGraph, err error) {
	if len(data) > maxDOTSize {
		return nil, fmt.Errorf("it is over %d MB, the limit for DOT; use rnncheck's JSON or AT&T text", maxDOTSize>>20)
	}
	// The parser's own checks recurse, once for each level and each link of a chain.
	if bytes.Count(data, []byte("{")) > 1<<16 {
		return nil, errors.New("it has too many subgraphs")
	}
	file, err := dot.ParseBytes(append(data[:len(data):len(data)], '\n'))
	if err != nil {
		return nil, fmt.Errorf("it is not valid DOT: %q", firstLine(err.Error()))
	}
	if len(file.Graphs) != 1 || !file.Graphs[0].Directed {
		return nil, errors.New("it must hold exactly one digraph")
	}
	g = &dotGraph{nodes: map[string]attrs{}}
	_, err = g.walk(file.Graphs[0].Stmts, scope{})
	return g, err
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line[:min(len(line), 200)]
}

func (n *nfa) readDOT(data []byte) error {
	g, err := parseDOT(data)
	if err != nil {
		return err
	}
	if err := n.refuseOtherMachines(g); err != nil {
		return err
	}
	for _, id := range g.ids {
		q, a := n.state(id), g.nodes[id]
		if strings.HasPrefix(a.shape, "double") || a.peripheries == "2" {
			n.classes[q] = dfa.Accept
		}
		if a.class != "" {
			class, err := strconv.ParseInt(a.class, 10, 32)
			if err != nil || class < int64(dfa.Undefined) {
				return fmt.Errorf("node %q has %s=%q, which is not a class number", id, classAttr, a.class)
			}
			n.classes[q] = dfa.Class(class)
		}
	}
	for _, e := range g.edges {
		if err := n.addDOTEdge(g, e); err != nil {
			return err
		}
	}
	return nil
}

func (n *nfa) addDOTEdge(g *dotGraph, e dotEdge) error {
	from, to := n.state(e.from), n.state(e.to)
	names, isList := n.choice(e.label)
	switch {
	case strings.HasPrefix(e.from, "__start"):
		n.starts = append(n.starts, to)
	case e.invisible() && e.label == "" && e.symbol == "":
		// It only steers the layout.
	case e.invisible():
		return fmt.Errorf("the edge %q -> %q has a symbol but is invisible, so the drawing hides it; remove style=invis if it is a transition, or its label if it is only for layout", e.from, e.to)
	case g.marker(e.from) && (e.label == "" || e.label == "start" && !n.knows("start")):
		n.starts = append(n.starts, to)
	case e.symbol != "":
		name, err := url.QueryUnescape(e.symbol)
		if err != nil {
			return fmt.Errorf("the edge %q -> %q: %w", e.from, e.to, err)
		}
		n.link(from, n.symbol(name), to)
	case e.label == "":
		return fmt.Errorf("the edge %q -> %q has no label; give it a symbol, or ε; the start's edge comes from __start0", e.from, e.to)
	case slices.Contains(epsilonNames, e.label) && !n.knows(e.label):
		n.link(from, epsilon, to)
	case isList:
		for _, name := range names {
			n.link(from, n.symbol(name), to)
		}
	default:
		n.link(from, n.symbol(e.label), to)
	}
	return nil
}

var (
	stackLabel      = regexp.MustCompile(`(?i)\b(push|pop)\s*\(|,.*(->|→|;|/)`)
	flexFringeLabel = regexp.MustCompile(`\bfin\s*[(:]|\bpath\s*[(:]|#\d+`)
)

func (n *nfa) refuseOtherMachines(g *dotGraph) error {
	labelled, outputs := 0, 0
	for _, e := range g.edges {
		if e.label == "" {
			continue
		}
		if labelled++; e.symbol != "" || n.knows(e.label) {
			continue
		}
		if _, isList := n.choice(e.label); !isList && stackLabel.MatchString(e.label) {
			return fmt.Errorf("it is a pushdown automaton (an edge reads %q); give a DFA or an NFA, or grammar:parens", e.label)
		}
		if len(e.label) > 2 && strings.Contains(e.label[1:], "/") {
			outputs++
		}
	}
	accepts := slices.ContainsFunc(g.ids, func(id string) bool { return g.nodes[id].shape == "doublecircle" })
	if labelled > 0 && outputs == labelled && !accepts {
		return errors.New("it is a Mealy machine, with outputs on its edges; give a DFA, whose accepting states are doublecircle")
	}
	for _, id := range g.ids {
		switch a := g.nodes[id]; {
		case flexFringeLabel.MatchString(a.label) && !accepts:
			return errors.New("it is a FlexFringe model, whose states hold counts; give a DFA, whose accepting states are doublecircle")
		case strings.HasSuffix(a.shape, "record") && strings.Contains(a.label, "|"), !accepts && a.class == "" && strings.Contains(a.label, " / "):
			return errors.New("it is a Moore machine, with outputs on its states; give a DFA, whose accepting states are doublecircle")
		}
	}
	return nil
}
