package procedural

import (
	"errors"
	"slices"
	"strings"

	"flowcanvas/actions"
	"flowcanvas/canvas"
	"flowcanvas/datasets"
	"flowcanvas/guide"
)

// route is the actions that build a workflow from left to right, without the finish.
type route []string

func routeOf(workflow canvas.Graph) (r route) {
	for _, stage := range workflow.Stages {
		r = append(r, stage.Appending().String())
	}
	return r
}

func (r route) String() string { return strings.Join(r, ", ") }

// repeats reports whether an action comes twice, which would be a cycle.
func (r route) repeats() bool { return len(slices.Compact(slices.Sorted(slices.Values(r)))) < len(r) }

// FromWorkflow returns the graph that advises building a workflow's stages in turn.
func FromWorkflow(workflow canvas.Graph, operators []string) (guide.Graph, error) {
	r := routeOf(workflow)
	if r.repeats() {
		return guide.Graph{}, errors.New("a procedural graph has one node for each action, so it cannot advise a workflow that repeats a stage")
	}
	for node := range workflow.Nodes() {
		if node.Prompt != "" || node.Examples != nil {
			return guide.Graph{}, errors.New("a procedural graph advises edits, so it cannot keep a workflow's prompts or examples")
		}
	}
	g, _, err := guide.Skeleton().Apply(reroute(guide.Skeleton(), r, ""), operators)
	return g, err
}

// reroute returns the edits after which a graph leads one kind of task, or all for "",
// along a route alone. Other kinds keep the advice that they had.
func reroute(g guide.Graph, r route, kind datasets.Kind) (edits guide.Edits) {
	source := guide.Start
	for _, target := range append(slices.Clone(r), string(actions.Finish)) {
		if _, exists := g.Node(target); !exists {
			edits.AddNodes = append(edits.AddNodes, guide.Node{ID: target, Type: guide.Action})
		}
		linked := false
		for _, e := range g.From(source) {
			if e.Relation == guide.DependsOn {
				continue
			}
			kinds, plain := kindsOf(e.Condition)
			wanted := e.Target == target && !linked
			if linked = linked || wanted; !wanted && !plain || plain && wanted == slices.Contains(kinds, string(kind)) {
				continue
			}
			if wanted {
				kinds = append(kinds, string(kind))
			} else {
				kinds = slices.DeleteFunc(kinds, func(k string) bool { return k == string(kind) })
			}
			edits.DeleteEdges = append(edits.DeleteEdges, guide.Link{Source: source, Target: e.Target})
			if e.Condition = strings.Join(slices.Sorted(slices.Values(kinds)), " or "); e.Condition != "" {
				edits.AddEdges = append(edits.AddEdges, e)
			}
		}
		if !linked {
			edits.AddEdges = append(edits.AddEdges, guide.Edge{Source: source, Relation: guide.LeadsTo, Target: target, Condition: string(kind)})
		}
		source = target
	}
	return edits
}

// kindsOf lists the kinds of task that meet a condition, if it is about nothing else.
func kindsOf(condition string) (kinds []string, plain bool) {
	for _, kind := range guide.Kinds {
		met, checked := guide.Facts{Kind: kind}.Meet(condition)
		if !checked {
			return nil, false
		} else if met {
			kinds = append(kinds, string(kind))
		}
	}
	return kinds, true
}
