package gepa

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"flowcanvas/canvas"
	"flowcanvas/operators"
	"flowcanvas/optimize"
)

const (
	system = "You improve the instruction that an assistant reads after each task. You see some tasks, its replies and whether they were right. " +
		"Work out what went wrong, and write an instruction that prevents it on other tasks too. Reply with the instruction only."
	ask               = "Write a better instruction for all such tasks."
	instructionTokens = 96
	shots             = 3
)

// example is a made-up mistake and an instruction against it.
type example struct{ task, reply, answer, instruction string }

// examples show the form of a reply. Without them a small model goes on listing tasks. It mostly
// rewords the last, so each request draws a few.
var examples = []example{
	{"Name the capital of Peru.", "Peru is a large country with many cities, such as Cusco.", "Lima", "Give exactly what the question asks for, and nothing else."},
	{"How many minutes are there in 3 days?", "3 * 60 = 180", "4320", "Work through every step, and check each calculation."},
	{"Ida met Tom, who owns the mill. Who owns the mill?", "Ida", "Tom", "Find the sentence that answers the question, and copy the answer from it."},
	{"What is 15% of 80, plus 3?", "15% of 80 is 12.", "15", "Use every fact that the task gives."},
	{"Is a whale a fish?", "It swims, so in some ways it may be one.", "no", "Keep it short, and end with a clear answer."},
	{"Spell 'stop' backwards.", "STOP", "pots", "Read the task carefully, and follow it to the letter."},
}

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
	var turns []string
	for _, i := range r.Rand.Perm(len(examples))[:shots] {
		e := examples[i]
		turns = append(turns, fmt.Sprintf("Task: %s\nReply: %s\nWrong: the answer is %s\n\n%s", e.task, e.reply, e.answer, ask), e.instruction)
	}
	chat := optimize.Dialogue(system, append(turns, b.String())...)
	reply, err := r.Ask(ctx, chat, instructionTokens)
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
