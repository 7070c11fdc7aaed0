package aflow

import (
	"fmt"
	"slices"
	"strings"

	"flowcanvas/executor"
	"flowcanvas/operators"
	"flowcanvas/optimize"
)

const (
	ask   = "Make one change to improve it."
	shots = 3
	none  = "?" // stands for an operator of a role that is not on offer
)

// request shows the optimizer a workflow, some of its failures and its experience, after a few examples of a change.
func request(r *optimize.Run, n *node) []executor.Message {
	var b strings.Builder
	for _, i := range r.Rand.Perm(len(n.failures))[:min(failures, len(n.failures))] {
		fmt.Fprintf(&b, "%s\n\n", n.failures[i].Evidence(n.failures[i].Output.Text))
	}
	if len(n.experience) > 0 {
		fmt.Fprintf(&b, "Tried already, so do not repeat:\n%s\n\n", strings.Join(n.experience[max(0, len(n.experience)-experiences):], "\n"))
	}
	lines := append([]string{fmt.Sprintf("This one scores %.0f.\nWorkflow: %s", 100*n.Reward, n.Graph.Numbered())}, optimize.Prompts(slices.Collect(n.Graph.Nodes()))...)
	fmt.Fprintf(&b, "%s\n%s", strings.Join(lines, "\n"), ask)
	return r.Chat(append(examples(r), b.String())...)
}

// examples returns some requests, each with a reply. Without them a small model strings edits
// together aimlessly. It mostly copies them, so their kinds and operators are drawn afresh each
// time, and favour no design.
func examples(r *optimize.Run) (turns []string) {
	some := func(role operators.Role) string {
		if names := r.Named(role); names != nil {
			return names[r.Rand.IntN(len(names))]
		}
		return none
	}
	solver := func() string { return some(operators.Solver) }
	lone := func() string { return "1 " + solver() }
	all := [][2]string{
		{lone(), "modify 1 " + solver()},
		{lone(), "add " + some(operators.Planner) + " at 0"},
		{lone(), "if " + some(operators.Checker) + " " + solver()},
		{lone(), "if " + some(operators.Checker) + " " + some(operators.Reviser)},
		{lone(), "parallel " + solver() + " " + solver() + " " + solver() + "\nadd " + some(operators.Merger)},
		{lone(), "prompt 1 Check each step."},
		{"1 " + some(operators.Planner) + " -> 2 " + solver(), "delete 1"},
	}
	for _, i := range r.Rand.Perm(len(all)) {
		workflow, edits := all[i][0], all[i][1]
		if len(turns) < 2*shots && !strings.Contains(workflow+edits, none) && edits != "modify "+workflow {
			turns = append(turns, "Workflow: "+workflow+"\n"+ask, edits+"\nfinish")
		}
	}
	return turns
}
