package env

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"flowcanvas/actions"
	"flowcanvas/canvas"
	"flowcanvas/datasets"
	"flowcanvas/operators"
)

// How many characters of the problem and of a node's result the designer sees.
const (
	problemChars = 200
	resultChars  = 24
)

func instructions(library operators.Library) string {
	var b strings.Builder
	b.WriteString(`Build a workflow that solves the task, one edit per turn:
add Op [at N]
parallel Op Op
if Check A [B] (A runs when the check fails, else B)
loop N Op Op (until a check passes)
delete ID
modify ID Op
prompt ID TEXT
finish
Answer "prompt?" with default or an instruction.
`)
	for _, role := range []operators.Role{
		operators.Planner, operators.Solver, operators.Checker, operators.Reviser, operators.Merger, operators.Formatter,
	} {
		if names := namesWhere(library, func(r operators.Role) bool { return r == role }); len(names) > 0 {
			b.WriteString(string(role) + ": " + strings.Join(names, " ") + "\n")
		}
	}
	for _, op := range library {
		if op.UserDefined { // its name alone may say nothing
			b.WriteString(op.Name + " " + inert(op.Description) + "\n")
		}
	}
	b.WriteString("Supply each need (control: if, loop or merged parallel), then finish. Only steps that affect the answer count.")
	return b.String()
}

// question is the last line of an observation: the prompt that is wanted, or else
// the task's kind, which a small designer forgets unless it is repeated.
func (ep *Episode) question() string {
	if ep.prompting() {
		return ep.pending.awaiting[0].Operator + " prompt?"
	}
	return string(ep.task.Problem.Kind)
}

// hint names what the structure lacks.
func (ep *Episode) hint() string {
	if ep.structure.Gate && ep.structure.CanFinish {
		return "ready"
	}
	return "need: " + strings.Join(ep.structure.Missing, " ")
}

// report describes an edit that has just landed.
func (ep *Episode) report(e edit) string {
	stages := ep.graph.Stages
	last := len(e.changed) > 0 && slices.ContainsFunc(stages[len(stages)-1].Nodes,
		func(n canvas.Node) bool { return n.ID == e.changed[0].ID })
	var b strings.Builder
	if appended := e.action.Inserts() && last; !appended && e.action.Kind != actions.SetPrompt {
		b.WriteString(cmp.Or(ep.graph.Numbered(), "empty") + "\n")
	}
	results := make([]string, 0, len(e.changed)+1)
	for _, node := range e.changed {
		results = append(results, strconv.Itoa(node.ID)+": "+ep.outcome(node))
	}
	if !last && len(stages) > 0 && ep.env.feedback() {
		results = append(results, "out: "+ep.summary(ep.run.Output))
	}
	if len(results) > 0 {
		b.WriteString(strings.Join(results, ", ") + "\n")
	}
	b.WriteString(ep.hint() + "\n" + ep.question())
	return b.String()
}

// outcome says what a node did the last time that it ran.
func (ep *Episode) outcome(node canvas.Node) string {
	if !ep.env.feedback() {
		return "set"
	}
	op, _ := ep.env.config.Engine.Library.Find(node.Operator)
	for _, visit := range slices.Backward(ep.run.Trace) {
		switch {
		case visit.ID != node.ID:
		case op.Role == operators.Checker && visit.Output.Verdict != "":
			return string(visit.Output.Verdict)
		case op.Role == operators.Planner && visit.Output.Failure == "":
			return "ok"
		default:
			return ep.summary(visit.Output)
		}
	}
	return "skipped"
}

func (ep *Episode) summary(v operators.Value) string {
	switch {
	case v.Failure != "":
		return "error " + clip(v.Failure, resultChars)
	case ep.task.Problem.Kind == datasets.Code && v.Text != "":
		return "code"
	}
	return cmp.Or(clip(cmp.Or(v.Answer, v.Text), resultChars), "nothing")
}

// clip puts outside text on one line, and keeps its start and end if it has more
// than limit characters.
func clip(text string, limit int) string {
	text = strings.TrimSpace(text)
	if enough := utf8.UTFMax * limit; len(text) > 2*enough {
		text = strings.ToValidUTF8(text[:enough]+"..."+text[len(text)-enough:], "")
	}
	text = strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }), " ")
	if utf8.RuneCountInString(text) > limit || !utf8.ValidString(text) {
		runes := []rune(text)
		if len(runes) > limit {
			runes = slices.Replace(runes, limit/2, len(runes)-limit/2, '.', '.', '.')
		}
		text = string(runes)
	}
	if strings.ContainsAny(text, "<[") {
		text = actionTag.ReplaceAllString(text, "$1 $2")
	}
	return inert(text)
}

// actionTag is broken up in outside text, or a designer that quoted it would take that action.
var actionTag = regexp.MustCompile(`(?i)([<\[])(action[>\]])`)

// inert breaks up chat-template markers such as <|im_end|>, which a tokenizer
// would take for the end of the observation.
func inert(text string) string { return strings.ReplaceAll(text, "<|", "< |") }
