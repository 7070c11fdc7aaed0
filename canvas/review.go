package canvas

import (
	"fmt"
	"slices"

	"flowcanvas/datasets"
	"flowcanvas/operators"
)

// Fault is a way in which a valid graph does not do what its author meant.
type Fault string

// The faults.
const (
	NoAnswer    Fault = "no-answer"   // nothing writes a solution
	Unmerged    Fault = "unmerged"    // a parallel stage's solutions reach no merger
	Unreachable Fault = "unreachable" // a node's work does not reach the answer
)

// Finding is a fault at a node, or at the stage that the node begins.
type Finding struct {
	Fault   Fault  `json:"fault"`
	Node    int    `json:"node"`
	Message string `json:"message"`
}

// whyUnreachable gives the usual cause for each role.
var whyUnreachable = map[operators.Role]string{
	operators.Planner:   "no solver that counts reads its notes",
	operators.Solver:    "its solution is always replaced or dropped",
	operators.Checker:   "nothing acts on its verdict on a solution",
	operators.Reviser:   "it has nothing to revise, or its solution is dropped",
	operators.Merger:    "it has no parallel solutions to merge, or its solution is dropped",
	operators.Formatter: "the answer may be written after it or without it; put it last",
}

// Findings lists, in order, the faults of a graph that has passed [Graph.Check] and is not empty.
func (g Graph) Findings(library operators.Library) (found []Finding) {
	live := g.Effects(library).Live
	if len(live) == 0 {
		return []Finding{{NoAnswer, g.Stages[0].Nodes[0].ID, "no solver writes an answer; add one, such as Custom"}}
	}
	for i, stage := range g.Stages {
		if g.unmerged(i, library) {
			branches := Graph{Stages: []Stage{stage}}
			found = append(found, Finding{Unmerged, stage.Nodes[0].ID, fmt.Sprintf(
				"the branches of %s are never merged, so one at most counts; add ScEnsemble or Aggregate after them", branches)})
			continue
		}
		for _, node := range stage.Nodes {
			if op, _ := library.Find(node.Operator); !slices.Contains(live, node.ID) {
				found = append(found, Finding{Unreachable, node.ID, fmt.Sprintf("%s does not reach the answer: %s", op.Name, whyUnreachable[op.Role])})
			}
		}
	}
	return found
}

// unmerged reports whether stage i writes several solutions at once, and no later stage's
// answer draws on more than one of them.
func (g Graph) unmerged(i int, library operators.Library) bool {
	var writers []int
	for _, node := range g.Stages[i].Nodes {
		if op, _ := library.Find(node.Operator); writes(op.Role) {
			writers = append(writers, node.ID)
		}
	}
	if g.Stages[i].Kind != Parallel || len(writers) < 2 {
		return false
	}
	for end := i + 2; end <= len(g.Stages); end++ {
		live := Graph{Stages: g.Stages[:end]}.Effects(library).Live
		if len(slices.DeleteFunc(live, func(id int) bool { return !slices.Contains(writers, id) })) > 1 {
			return false
		}
	}
	return true
}

// MaxCalls bounds the executor calls of one run of a checked graph on a kind of task, whatever
// the replies. Each of its operators must have [operators.Operator.MaxCalls].
func (g Graph) MaxCalls(library operators.Library, kind datasets.Kind) (total int) {
	for _, stage := range g.Stages {
		calls := make([]int, len(stage.Nodes))
		for i, node := range stage.Nodes {
			op, _ := library.Find(node.Operator)
			calls[i] = op.MaxCalls(kind)
		}
		if stage.Kind == Conditional {
			calls = []int{calls[0], slices.Max(calls[1:])}
		}
		for _, n := range calls {
			total += n * max(stage.Count, 1)
		}
	}
	return total
}
