package guide

import (
	"slices"
	"strings"

	"flowcanvas/canvas"
	"flowcanvas/datasets"
	"flowcanvas/env"
	"flowcanvas/operators"
)

// Locate returns the action node whose id is the longest run of an action's opening
// words, [Start] for no action, and "" if there is no match.
func (g Graph) Locate(action string) (id string) {
	if action == "" {
		return Start
	}
	for _, n := range g.Nodes {
		if n.Type == Action && len(n.ID) > len(id) && opens(action, n.ID) {
			id = n.ID
		}
	}
	return id
}

// lastAction passes over rejected turns, which changed nothing.
func lastAction(steps []env.Step) string {
	for _, step := range slices.Backward(steps) {
		if step.Accepted {
			return step.Action
		}
	}
	return ""
}

// label is where a designer would be that had built the workflow from left to right.
func (g Graph) label(workflow canvas.Graph) string {
	if len(workflow.Stages) == 0 {
		return Start
	}
	return g.Locate(workflow.Stages[len(workflow.Stages)-1].Appending().String())
}

// Near returns the edges up to some hops from a node, grouped by hop, without those that
// the facts rule out. For no node it returns the whole graph as one group.
func (g Graph) Near(id string, hops int, facts Facts) (groups [][]Edge) {
	frontier := []string{id}
	if id == "" {
		frontier, hops = nil, 1
		for _, n := range g.Nodes {
			frontier = append(frontier, n.ID)
		}
	}
	seen := slices.Clone(frontier)
	for range hops {
		var group []Edge
		var next []string
		for _, e := range g.Edges {
			if met, checked := facts.Meet(e.Condition); !slices.Contains(frontier, e.Source) || checked && !met {
				continue
			}
			if group = append(group, e); !slices.Contains(seen, e.Target) {
				next, seen = append(next, e.Target), append(seen, e.Target)
			}
		}
		if group == nil {
			break
		}
		// What a later step will show is not known yet.
		groups, frontier, facts = append(groups, group), next, Facts{Kind: facts.Kind}
	}
	return groups
}

// The outcomes of a workflow that a condition may name, beside a checker's verdicts.
const (
	crashed   = "error"
	Unchecked = "unchecked"
)

var (
	// Kinds are the kinds of task that a condition may name.
	Kinds    = []datasets.Kind{datasets.Math, datasets.QA, datasets.Code, datasets.Choice, datasets.Label}
	outcomes = []string{string(operators.Passed), string(operators.Failed), crashed, Unchecked}
)

// Facts are what code can check a condition against. They come from the canvas, so no text
// in a task or a reply can pose as one.
type Facts struct {
	Kind    datasets.Kind
	Outcome string // of the workflow so far; empty if it is not known
}

func factsOf(s env.Situation) Facts {
	switch {
	case s.Output.Failure != "":
		return Facts{s.Kind, crashed}
	case s.Output.Verdict != "":
		return Facts{s.Kind, string(s.Output.Verdict)}
	}
	return Facts{s.Kind, Unchecked}
}

// Meet checks a condition made of kinds of task and outcomes, such as "math or code and
// fail", where "or" binds tighter. Any other text is not checked, and is left to its reader.
func (f Facts) Meet(condition string) (met, checked bool) {
	condition = strings.Join(strings.Fields(strings.ToLower(condition)), " ")
	if condition == "" {
		return true, true
	}
	met, checked = true, true
	for clause := range strings.SplitSeq(condition, " and ") {
		holds, open := false, false
		for word := range strings.SplitSeq(clause, " or ") {
			outcome := slices.Contains(outcomes, word)
			if !outcome && !slices.Contains(Kinds, datasets.Kind(word)) {
				return false, false
			}
			holds, open = holds || word == string(f.Kind) || word == f.Outcome, open || outcome && f.Outcome == ""
		}
		met, checked = met && (holds || open), checked && (holds || !open)
	}
	return met && checked, checked || !met
}
