// Package guide holds a procedural graph, and advises a designer from it
// (arXiv 2609.09153).
//
// A [Graph] says which action tends to follow which, when, and why. At each step a [Guide]
// finds the node of the designer's last action, takes the edges nearby, and turns them
// into advice. Advice never makes an action illegal, and a guide is never shown a gold
// answer or a grade.
//
// Graphs are values, named by a hash of their content: [Graph.Apply] returns a new one. A
// [Store] keeps a run's graphs, their history and the head. Package optimize/procedural evolves them.
package guide

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"flowcanvas/actions"
)

// Limits on a graph.
const (
	MaxNodes     = 64
	MaxEdges     = 256
	MaxIDBytes   = 60
	MaxTextBytes = 600 // in a description or an attribute
)

// Start is the node of a designer that has not acted yet.
const Start = "START"

// NodeType says what a node stands for. Only an action can be localised.
type NodeType string

// The types of node.
const (
	Action    NodeType = "ACTION"
	Reasoning NodeType = "REASONING"
	State     NodeType = "STATE"
)

// Relation says how an edge's source bears on its target.
type Relation string

// The relations. All but DependsOn point at something that comes later.
const (
	LeadsTo          Relation = "LEADS_TO"
	Triggers         Relation = "TRIGGERS"
	ProvidesInputFor Relation = "PROVIDES_INPUT_FOR"
	ConvergesTo      Relation = "CONVERGES_TO"
	DependsOn        Relation = "DEPENDS_ON"
)

var (
	nodeTypes = []NodeType{Action, Reasoning, State}
	relations = []Relation{LeadsTo, Triggers, ProvidesInputFor, ConvergesTo, DependsOn}
)

// Node is a step of a procedure. An action's id is its opening words in one-line form,
// such as "add Programmer" or "if".
type Node struct {
	ID          string   `json:"id"`
	Type        NodeType `json:"type"`
	Description string   `json:"description,omitempty"`
}

// Edge is a triplet and its attributes.
type Edge struct {
	Source    string   `json:"source"`
	Relation  Relation `json:"relation"`
	Target    string   `json:"target"`
	Condition string   `json:"condition,omitempty"` // empty means always; see [Facts.Meet]
	Guidance  string   `json:"guidance,omitempty"`
	Pitfalls  string   `json:"pitfalls,omitempty"`
}

func (e Edge) String() string { return fmt.Sprintf("%s -%s-> %s", e.Source, e.Relation, e.Target) }

func byTriplet(a, b Edge) int {
	return cmp.Or(cmp.Compare(a.Source, b.Source), cmp.Compare(a.Target, b.Target), cmp.Compare(a.Relation, b.Relation))
}

// Graph is a procedural graph. Those that this package returns are valid, and sorted so
// that the order of a file changes neither the name nor the advice.
type Graph struct {
	Cycles bool   `json:"cycles,omitempty"` // they are allowed
	Nodes  []Node `json:"nodes"`
	Edges  []Edge `json:"edges"`
}

// Skeleton is the graph that knows nothing.
func Skeleton() Graph { return Graph{Nodes: []Node{{ID: Start, Type: State}}}.sorted() }

func (g Graph) sorted() Graph {
	g.Nodes, g.Edges = append([]Node{}, g.Nodes...), append([]Edge{}, g.Edges...)
	slices.SortFunc(g.Nodes, func(a, b Node) int { return cmp.Compare(a.ID, b.ID) })
	slices.SortFunc(g.Edges, byTriplet)
	return g
}

// Hash names the graph by its content.
func (g Graph) Hash() string {
	data, _ := json.Marshal(g.sorted()) // strings always encode
	sum := sha256.Sum256(data)
	return fmt.Sprintf("%x", sum[:6])
}

// Node finds a node by its id.
func (g Graph) Node(id string) (Node, bool) {
	if i := slices.IndexFunc(g.Nodes, func(n Node) bool { return n.ID == id }); i >= 0 {
		return g.Nodes[i], true
	}
	return Node{}, false
}

// From returns a node's outgoing edges.
func (g Graph) From(id string) (edges []Edge) {
	for _, e := range g.Edges {
		if e.Source == id {
			edges = append(edges, e)
		}
	}
	return edges
}

// reach returns the nodes that can be reached from one, itself included.
func (g Graph) reach(id string) []string {
	found := []string{id}
	for i := 0; i < len(found); i++ {
		for _, e := range g.From(found[i]) {
			if !slices.Contains(found, e.Target) {
				found = append(found, e.Target)
			}
		}
	}
	return found
}

// closesCycle reports whether an edge's target leads back to its source.
func (g Graph) closesCycle(e Edge) bool { return slices.Contains(g.reach(e.Target), e.Source) }

// Check reports the first reason why the graph is not valid for a canvas with these operators.
func (g Graph) Check(operators []string) error {
	if err := g.checkShape(); err != nil {
		return err
	}
	for _, n := range g.Nodes {
		if n.Type == Action {
			if err := checkAction(n.ID, operators); err != nil {
				return fmt.Errorf("node %q: %w", n.ID, err)
			}
		}
	}
	return nil
}

// checkShape is the part of Check that needs no operators.
func (g Graph) checkShape() error {
	if len(g.Nodes) > MaxNodes || len(g.Edges) > MaxEdges {
		return fmt.Errorf("a graph may have %d nodes and %d edges at most", MaxNodes, MaxEdges)
	}
	var ids []string
	for _, n := range g.Nodes {
		if err := n.check(ids); err != nil {
			return fmt.Errorf("node %s: %w", actions.Quote(n.ID), err)
		}
		ids = append(ids, n.ID)
	}
	if !slices.Contains(ids, Start) {
		return fmt.Errorf("there is no node %s", Start)
	}
	for i, e := range g.Edges {
		if err := e.check(ids, g.Edges[:i]); err != nil {
			return fmt.Errorf("the edge from %s to %s: %w", actions.Quote(e.Source), actions.Quote(e.Target), err)
		}
	}
	for _, e := range g.Edges {
		if !g.Cycles && g.closesCycle(e) {
			return fmt.Errorf(`%s is part of a cycle; remove it, or set "cycles" to true`, e)
		}
	}
	for _, id := range ids {
		if !slices.ContainsFunc(g.reach(id), func(id string) bool { return g.From(id) == nil }) {
			return fmt.Errorf("node %q never reaches a node without outgoing edges", id)
		}
	}
	return nil
}

var errLongText = fmt.Errorf("a text is over %d bytes", MaxTextBytes)

func (n Node) check(earlier []string) error {
	switch {
	case n.ID == "" || len(n.ID) > MaxIDBytes || n.ID != strings.Join(strings.Fields(n.ID), " "):
		return fmt.Errorf("an id is words with single spaces between them, of up to %d bytes", MaxIDBytes)
	case slices.Contains(earlier, n.ID):
		return errors.New("the id is repeated")
	case len(n.Description) > MaxTextBytes:
		return errLongText
	}
	return oneOf("type", n.Type, nodeTypes)
}

func (e Edge) check(ids []string, earlier []Edge) error {
	switch {
	case slices.ContainsFunc(earlier, func(other Edge) bool { return byTriplet(e, other) == 0 }):
		return errors.New(`it is repeated; join the conditions with "or"`)
	case max(len(e.Condition), len(e.Guidance), len(e.Pitfalls)) > MaxTextBytes:
		return errLongText
	}
	return cmp.Or(oneOf("node", e.Source, ids), oneOf("node", e.Target, ids), oneOf("relation", e.Relation, relations))
}

func oneOf[T ~string](what string, found T, valid []T) error {
	if slices.Contains(valid, found) {
		return nil
	}
	names := make([]string, len(valid))
	for i, v := range valid {
		names[i] = string(v)
	}
	return errors.New(actions.Unknown(what, string(found), names))
}

// checkAction fails unless some action in one-line form opens with these words.
func checkAction(id string, operators []string) (first error) {
	if len(operators) == 0 {
		return errors.New("there are no operators")
	}
	op := " " + operators[0]
	for _, rest := range []string{"", op, op + op, " 2", " 2" + op} {
		action, err := actions.Parse(id+rest, operators)
		if err == nil && opens(action.String(), id) {
			return nil
		} else if err == nil {
			err = fmt.Errorf("write it as %q", action)
		}
		first = cmp.Or(first, err)
	}
	return first
}

// opens reports whether an action starts with the words of an id.
func opens(action, id string) bool { return strings.HasPrefix(action+" ", id+" ") }
