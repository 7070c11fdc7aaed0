package optimize

import (
	"fmt"
	"slices"
	"strings"

	"flowcanvas/actions"
	"flowcanvas/canvas"
	"flowcanvas/operators"
)

// Without returns a graph without some nodes. A conditional goes with its checker, and
// becomes that checker without its branch for failure.
func Without(g canvas.Graph, ids []int) canvas.Graph {
	out := canvas.Graph{LastID: g.LastID}
	dropped := func(n canvas.Node) bool { return slices.Contains(ids, n.ID) }
	for _, stage := range g.Stages {
		nodes := slices.Clone(stage.Nodes)
		if stage.Kind == canvas.Conditional && slices.ContainsFunc(nodes, dropped) {
			nodes = nodes[:slices.IndexFunc(nodes, dropped)]
		}
		if stage.Nodes = slices.DeleteFunc(nodes, dropped); len(stage.Nodes) == 0 {
			continue
		}
		if len(stage.Nodes) == 1 && stage.Kind != canvas.Loop {
			stage.Kind = canvas.Single
		}
		out.Stages = append(out.Stages, stage)
	}
	return out
}

// Tidy drops a graph's idle nodes, which would only cost tokens and make one design look like many.
func (r *Run) Tidy(g canvas.Graph) canvas.Graph { return Without(g, r.Idle(g)) }

// Idle lists the nodes that cannot affect the answer, unless the rules reward even those.
// A checker after a solution is never idle, since it may repair what it checks.
func (r *Run) Idle(g canvas.Graph) (idle []int) {
	if r.Config.Rules.Presence {
		return nil
	}
	live, solved := g.Effects(r.Library()).Live, false
	for _, stage := range g.Stages {
		if stage.Kind == canvas.Conditional && slices.Contains(live, stage.Nodes[len(stage.Nodes)-1].ID) {
			solved = true
			continue // its last branch needs the rest of it
		}
		for _, node := range stage.Nodes {
			op, _ := r.Library().Find(node.Operator)
			if slices.Contains(live, node.ID) {
				solved = solved || op.Role == operators.Solver
			} else if !solved || op.Role != operators.Checker {
				idle = append(idle, node.ID)
			}
		}
	}
	return idle
}

// Solves reports whether a graph has a solver.
func (r *Run) Solves(g canvas.Graph) bool {
	solvers := r.Named(operators.Solver)
	return slices.ContainsFunc(slices.Collect(g.Nodes()), func(n canvas.Node) bool { return slices.Contains(solvers, n.Operator) })
}

// Vote is the DSL of a merger over the first three solvers, or over three samples if there
// are fewer. It is empty if no merger is on offer.
func (r *Run) Vote() string {
	mergers := r.Named(operators.Merger)
	if len(mergers) == 0 {
		return ""
	}
	return fmt.Sprintf("[%s] -> %s", strings.Join(slices.Repeat(r.Named(operators.Solver), 3)[:3], ", "), mergers[0])
}

// Repair is the DSL of the last checker with a reviser for its failures. It is empty if either is not on offer.
func (r *Run) Repair() string {
	checkers, revisers := r.Named(operators.Checker), r.Named(operators.Reviser)
	if len(checkers) == 0 || len(revisers) == 0 {
		return ""
	}
	return checkers[len(checkers)-1] + " ? " + revisers[0]
}

// First names the first operator that has a role, and is empty if there is none.
func (r *Run) First(role operators.Role) string { return append(r.Named(role), "")[0] }

// Chain is the graph of some pieces of DSL in a row, of which the empty ones are left out. They
// must be made of the operators on offer.
func (r *Run) Chain(pieces ...string) canvas.Graph {
	g, err := canvas.Parse(strings.Join(slices.DeleteFunc(slices.Clone(pieces), func(s string) bool { return s == "" }), " -> "), r.Library())
	if err != nil {
		panic(err)
	}
	return g
}

// Script writes the edits that build a graph on an empty canvas, one to a line.
func Script(g canvas.Graph) string {
	var lines []string
	for _, stage := range (canvas.Graph{}).Then(g).Stages {
		lines = append(append(lines, stage.Appending().String()), Prompts(stage.Nodes)...)
	}
	return strings.Join(append(lines, string(actions.Finish)), "\n")
}

// Prompts writes the edit that sets each prompt that the nodes have.
func Prompts(nodes []canvas.Node) (lines []string) {
	for _, node := range nodes {
		if node.Prompt != "" {
			lines = append(lines, fmt.Sprintf("%s %d %s", actions.SetPrompt, node.ID, strings.Join(strings.Fields(node.Prompt), " ")))
		}
	}
	return lines
}
