package canvas

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"flowcanvas/actions"
	"flowcanvas/operators"
)

var stageKinds = map[actions.Kind]StageKind{
	actions.Add: Single, actions.Parallel: Parallel, actions.Conditional: Conditional, actions.Loop: Loop,
}

// Apply returns the graph after an edit, and the nodes that the edit made or
// changed. New and modified nodes have no prompt yet. An error gives the cause and
// a repair in one line.
func (g Graph) Apply(a actions.Action, library operators.Library) (Graph, []Node, error) {
	if a.Kind == actions.Finish {
		return g, nil, nil
	}
	next := Graph{append(make([]Stage, 0, len(g.Stages)+1), g.Stages...), g.LastID}
	var changed []Node
	if a.Inserts() {
		at := a.Position
		if at < 0 || at > len(g.Stages) {
			at = len(g.Stages)
		}
		changed = next.insert(at, stageKinds[a.Kind], a.Operators, a.Count)
	} else {
		s, n, err := g.find(a.Target)
		if err != nil {
			return g, nil, err
		}
		nodes := slices.Clone(g.Stages[s].Nodes)
		next.Stages[s].Nodes, changed = nodes, nodes[n:n+1]
		switch {
		case a.Kind == actions.SetPrompt:
			nodes[n].Prompt = a.Prompt
		case a.Kind == actions.Modify && len(a.Operators) == 1:
			nodes[n] = Node{ID: nodes[n].ID, Operator: a.Operators[0]}
		case a.Kind != actions.Delete:
			return g, nil, fmt.Errorf("%q is not an edit", a)
		case n > 0 || a.Target.Place != "":
			return g, nil, fmt.Errorf("%s is inside a structure; modify it, or delete %d to remove it all", a.Target, nodes[0].ID)
		default:
			next.Stages, changed = slices.Delete(next.Stages, s, s+1), nil
		}
	}
	if err := next.Check(library); err != nil {
		return g, nil, err
	}
	return next, changed, nil
}

// insert gives ids to a new stage's nodes and returns them.
func (g *Graph) insert(at int, kind StageKind, names []string, count int) []Node {
	nodes := make([]Node, len(names))
	for i, name := range names {
		g.LastID++
		nodes[i] = Node{ID: g.LastID, Operator: name}
	}
	g.Stages = slices.Insert(g.Stages, at, Stage{kind, nodes, count})
	return nodes
}

// find returns the index of a target's stage and its index within that stage.
func (g Graph) find(target actions.Target) (stage, node int, err error) {
	for s, stage := range g.Stages {
		for n, node := range stage.Nodes {
			if target.Place == "" && node.ID == target.ID ||
				target.Place != "" && stage.Nodes[0].ID == target.ID && stage.place(n) == target.Place {
				return s, n, nil
			}
		}
	}
	if len(g.Stages) == 0 {
		return 0, 0, fmt.Errorf("no node %s; add one first", target)
	}
	var ids []string
	for node := range g.Nodes() {
		ids = append(ids, strconv.Itoa(node.ID))
	}
	return 0, 0, fmt.Errorf("no node %s; use one of %s", target, strings.Join(ids, " "))
}

// place names node i of a structure as the tagged syntax does.
func (s Stage) place(i int) string {
	switch s.Kind {
	case Parallel:
		return "p" + strconv.Itoa(i)
	case Loop:
		return "l" + strconv.Itoa(i)
	case Conditional:
		return [...]string{"cond", "true", "false"}[i]
	}
	return ""
}
