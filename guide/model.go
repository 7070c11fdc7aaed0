package guide

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"flowcanvas/actions"
	"flowcanvas/env"
	"flowcanvas/executor"
)

const (
	adviceTokens = 128  // for the paper's 80 words
	remoteTokens = 1024 // leaves a model on a server room to think
	adviceEnd    = `(?im)^\W*avoid\b.*\w.*\n`
	advisorRole  = `You advise a designer on its next edit. Where a procedure is given, follow it unless the steps show that it is failing.
Reply in under 80 words, as two lines:
Next: one action. Why.
Avoid: a mistake.

The designer's rules:
`
)

// The worked example gives a small model the reply's form. The control's has no procedure either.
const (
	exampleTask      = "Task (qa): Who wrote Emma?\nSteps:\nadd Plan => 1: ok\n"
	exampleProcedure = "Procedure from here:\nadd Plan -LEADS_TO-> add Custom. Solve it now. Beware: Planning twice.\n"
	exampleReply     = "Next: add Custom. Solve it now.\nAvoid: Planning twice."
)

// ask has the guidance model write the advice.
func (g *Guide) ask(ctx context.Context, s env.Situation, near [][]Edge, advice env.Advice) (env.Advice, error) {
	var b strings.Builder
	fmt.Fprintf(&b, "Task (%s): %s\nSteps:\n", s.Kind, s.Problem)
	if len(s.Steps) == 0 {
		b.WriteString("none yet\n")
	}
	for _, step := range s.Steps[max(len(s.Steps)-g.settings.Window, 0):] {
		fmt.Fprintf(&b, "%s => %s\n", step.Action, oneLine(strings.TrimSuffix(step.Observation, string(s.Kind))))
	}
	for hop, edges := range near {
		switch {
		case advice.Node == "":
			b.WriteString("Whole procedure:\n")
		case hop == 0:
			b.WriteString("Procedure from here:\n")
		default:
			fmt.Fprintf(&b, "Hop %d:\n", hop+1)
		}
		for _, e := range edges {
			line := e.String() + "." + attributes(e, true)
			if target, _ := g.graph.Node(e.Target); target.Description != "" {
				line += " (" + target.Description + ")"
			}
			b.WriteString(oneLine(line) + "\n")
		}
	}
	example := exampleTask
	if g.graph != nil {
		example += exampleProcedure
	}
	tokens := adviceTokens
	if executor.IsRemote(g.settings.Model) {
		tokens = remoteTokens
	}
	reply, err := g.executor.Complete(ctx, executor.Request{
		Executor: g.settings.Model, MaxTokens: tokens, Until: adviceEnd,
		Messages: []executor.Message{
			{Role: "system", Content: advisorRole + s.Instructions},
			{Role: "user", Content: example}, {Role: "assistant", Content: exampleReply},
			{Role: "user", Content: b.String()},
		},
	})
	if err == nil && reply.Truncated && strings.TrimSpace(reply.Text) == "" {
		err = fmt.Errorf("the model used its %d tokens before it gave any advice", tokens)
	}
	advice.Text, advice.Actions = reply.Text, recommendation(reply.Text)
	advice.Tokens, advice.Dollars, advice.Elapsed = reply.Tokens(), reply.Dollars, reply.Elapsed
	return advice, err
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// nextLine finds the words of the action that a reply recommends. Operators' names are capitalised.
var nextLine = regexp.MustCompile(`(?m)^\W*(?i:next)\W+((?i:` + strings.Join([]string{
	string(actions.Add), string(actions.Parallel), string(actions.Conditional), string(actions.Loop),
	string(actions.Delete), string(actions.Modify), string(actions.Finish),
}, "|") + `))\b((?: [A-Z0-9]\w*){0,9})`)

func recommendation(reply string) []string {
	if found := nextLine.FindStringSubmatch(reply); found != nil {
		return []string{strings.ToLower(found[1]) + found[2]}
	}
	return nil
}
