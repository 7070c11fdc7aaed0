package aflow

import (
	"fmt"
	"slices"
	"strings"

	"flowcanvas/executor"
	"flowcanvas/optimize"
)

// request shows the optimizer a workflow, some of its failures and its experience.
func request(r *optimize.Run, n *node) []executor.Message {
	var b strings.Builder
	for _, i := range r.Rand.Perm(len(n.failures))[:min(failures, len(n.failures))] {
		fmt.Fprintf(&b, "%s\n\n", n.failures[i].Evidence(n.failures[i].Output.Text))
	}
	if len(n.experience) > 0 {
		fmt.Fprintf(&b, "Tried already, so do not repeat:\n%s\n\n", strings.Join(n.experience[max(0, len(n.experience)-experiences):], "\n"))
	}
	lines := append([]string{"Workflow: " + n.Graph.Numbered()}, optimize.Prompts(slices.Collect(n.Graph.Nodes()))...)
	fmt.Fprintf(&b, "%s\nIt scores %.0f. Make one change to improve it.", strings.Join(lines, "\n"), 100*n.Reward)
	return r.Chat(b.String())
}
