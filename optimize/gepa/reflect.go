package gepa

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"flowcanvas/canvas"
	"flowcanvas/executor"
	"flowcanvas/operators"
	"flowcanvas/optimize"
)

const (
	system = "You improve the instruction that an assistant reads after each task. You see some tasks, its replies and whether they were right. " +
		"Work out what went wrong, and write an instruction that prevents it on other tasks too. Reply with the instruction only."
	ask               = "Write a better instruction for all such tasks."
	instructionTokens = 96
)

// reflect has the optimizer write a node's new prompt from what it did in some trials.
func reflect(ctx context.Context, r *optimize.Run, node canvas.Node, trials []optimize.Trial) (string, error) {
	op, _ := r.Library().Find(node.Operator)
	var b strings.Builder
	for _, t := range trials {
		if visit, called := call(t, node); called {
			fmt.Fprintf(&b, "%s\n\n", t.Evidence(wrote(op.Role, visit.Output)))
		}
	}
	fmt.Fprintf(&b, "The assistant %s. Its instruction: %s\n%s", op.Description, cmp.Or(node.Prompt, "none"), ask)
	chat := []executor.Message{{Role: "system", Content: system}, {Role: "user", Content: b.String()}}
	reply, err := r.Ask(ctx, executor.Request{Messages: chat, MaxTokens: instructionTokens, Temperature: 0.7})
	return strings.Trim(reply, "`\" \t\r\n"), err
}

// wrote is the part of a value that an operator with this role writes.
func wrote(role operators.Role, v operators.Value) string {
	switch role {
	case operators.Planner:
		return v.Notes
	case operators.Checker:
		return string(v.Verdict) + " " + v.Critique
	}
	return cmp.Or(v.Code, v.Text)
}
