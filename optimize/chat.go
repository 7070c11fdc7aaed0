package optimize

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"flowcanvas/datasets"
	"flowcanvas/executor"
)

// Chat is a request for edits: the manual of the canvas, and then [Dialogue]'s turns.
func (r *Run) Chat(turns ...string) []executor.Message { return Dialogue(r.manual(), turns...) }

// Dialogue is a system message, and then the user's and the model's turns in alternation.
func Dialogue(system string, turns ...string) []executor.Message {
	messages := []executor.Message{{Role: "system", Content: system}}
	for i, text := range turns {
		messages = append(messages, executor.Message{Role: []string{"user", "assistant"}[i%2], Content: text})
	}
	return messages
}

// manual tells a proposer what the edits and the operators are.
func (r *Run) manual() string {
	return `A workflow is a chain of operators that solves a task. These edits change it:
add Op (at the end; "add Op at 0" puts it first)
parallel Op Op Op (a merger must follow)
if Checker Op (Op runs when the check fails)
loop 2 Checker Op (until the check passes)
modify ID Op
delete ID
prompt ID TEXT (an instruction for that node)
Operators:
` + r.Catalogue() + "A solver replaces the answer before it. Right answers count most, and then fewer tokens. Write one edit per line, then finish."
}

// Catalogue says what each operator does, one to a line.
func (r *Run) Catalogue() string {
	var b strings.Builder
	for _, op := range r.Library() {
		fmt.Fprintf(&b, "%s: %s, %s\n", op.Name, op.Role, op.Description)
	}
	return b.String()
}

// Evidence shows a proposer a task, what some step wrote for it, and the right answer. Grading tests stay hidden.
func (t Trial) Evidence(wrote string) string {
	verdict := "Wrong."
	switch gold := t.Task.Gold; {
	case t.Parts.Answer == 1:
		verdict = "Right."
	case t.Task.Problem.Kind == datasets.Code:
		verdict = "Wrong: the code fails its tests."
	case gold.Unanswerable:
		verdict = "Wrong: the question has no answer."
	case len(gold.Answers) > 0:
		verdict = "Wrong: the answer is " + Clip(gold.Answers[0], 100)
	}
	return fmt.Sprintf("Task: %s\nReply: %s\n%s", Clip(t.Task.Problem.Text, 400), Clip(cmp.Or(wrote, t.Output.Failure), 240), verdict)
}

// Clip puts text on one line, and keeps its start and end if it has more than limit characters.
func Clip(text string, limit int) string {
	runes := []rune(strings.Join(strings.Fields(text), " "))
	if len(runes) > limit {
		runes = slices.Replace(runes, limit/2, len(runes)-limit/2, '.', '.', '.')
	}
	return string(runes)
}
