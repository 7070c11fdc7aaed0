package guide

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Edits are a refiner's proposal. They apply in the order of the fields.
type Edits struct {
	DeleteEdges []Link   `json:"delete_edges,omitempty"`
	DeleteNodes []string `json:"delete_nodes,omitempty"` // with their edges
	AddNodes    []Node   `json:"add_nodes,omitempty"`
	AddEdges    []Edge   `json:"add_edges,omitempty"`
}

func (edits Edits) String() string {
	var parts []string
	for _, link := range edits.DeleteEdges {
		if !slices.ContainsFunc(edits.AddEdges, func(e Edge) bool { return link == Link{e.Source, e.Target} }) {
			parts = append(parts, fmt.Sprintf("drop %s -> %s", link.Source, link.Target))
		}
	}
	for _, id := range edits.DeleteNodes {
		parts = append(parts, "drop "+id)
	}
	for _, e := range edits.AddEdges {
		parts = append(parts, oneLine(fmt.Sprintf("%s -> %s [%s] %s %s", e.Source, e.Target, cmp.Or(e.Condition, "always"), e.Guidance, e.Pitfalls)))
	}
	for _, n := range edits.AddNodes {
		if !slices.ContainsFunc(edits.AddEdges, func(e Edge) bool { return e.Target == n.ID }) {
			parts = append(parts, "node "+n.ID)
		}
	}
	return strings.Join(parts, "; ")
}

// Link stands for every edge from one node to another.
type Link struct {
	Source string `json:"source"`
	Target string `json:"target"`
}

// ParseEdits reads the first JSON object in a model's reply.
func ParseEdits(reply string) (edits Edits, err error) {
	start := strings.IndexByte(reply, '{')
	if start < 0 {
		return edits, errors.New("the reply has no JSON object")
	} else if len(reply) > MaxFileBytes {
		return edits, fmt.Errorf("the reply is over %d bytes", MaxFileBytes)
	}
	if err := decodeStrictly([]byte(reply[start:]), &edits); err != nil {
		return Edits{}, fmt.Errorf("the reply is not the four lists in JSON: %w", err)
	}
	return edits, nil
}

// Apply returns the edited graph, or an error if it is not valid. A node or triplet that
// exists is not added again, so to change an attribute is to delete and add. Where cycles
// are forbidden, an added edge that would close one is dropped instead.
func (g Graph) Apply(edits Edits, operators []string) (edited Graph, dropped []Edge, err error) {
	if max(len(edits.DeleteNodes), len(edits.AddNodes)) > MaxNodes || max(len(edits.DeleteEdges), len(edits.AddEdges)) > MaxEdges {
		return Graph{}, nil, fmt.Errorf("a list of edits may have %d nodes or %d edges at most", MaxNodes, MaxEdges)
	}
	edited = g.without(edits)
	for _, n := range edits.AddNodes {
		if _, exists := edited.Node(n.ID); !exists {
			edited.Nodes = append(edited.Nodes, n)
		}
	}
	for _, e := range edits.AddEdges {
		switch {
		case slices.ContainsFunc(edited.Edges, func(other Edge) bool { return byTriplet(e, other) == 0 }):
		case !g.Cycles && edited.closesCycle(e):
			dropped = append(dropped, e)
		default:
			edited.Edges = append(edited.Edges, e)
		}
	}
	if err := edited.Check(operators); err != nil {
		return Graph{}, dropped, err
	}
	return edited.sorted(), dropped, nil
}

// without returns a copy of the graph with the deletions made.
func (g Graph) without(edits Edits) Graph {
	gone := func(id string) bool { return slices.Contains(edits.DeleteNodes, id) }
	g.Nodes = slices.DeleteFunc(slices.Clone(g.Nodes), func(n Node) bool { return gone(n.ID) })
	g.Edges = slices.DeleteFunc(slices.Clone(g.Edges), func(e Edge) bool {
		return gone(e.Source) || gone(e.Target) || slices.Contains(edits.DeleteEdges, Link{e.Source, e.Target})
	})
	return g
}
