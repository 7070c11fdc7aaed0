package operators

import (
	"strings"

	"flowcanvas/datasets"
)

// Example is a solved problem that a built-in solver shows in place of its own worked examples.
type Example struct {
	Kind    datasets.Kind `json:"kind"` // it is shown only with tasks of this kind
	Problem string        `json:"problem"`
	Reply   string        `json:"reply"`
}

// ExampleOf makes an example of what a solver wrote for a problem.
func ExampleOf(p datasets.Problem, solved Value) Example {
	reply := strings.TrimSpace(solved.Text)
	if solved.Code != "" && (p.Kind != datasets.Code || !strings.Contains(reply, "```")) {
		reply = "```python\n" + solved.Code + "\n```"
	}
	return Example{Kind: p.Kind, Problem: statement(p), Reply: reply}
}

// solving returns the call's prompt in a set, with the node's own examples if any suit the task.
func (c Call) solving(prompts byKind) prompt {
	p := prompts.of(c.Problem)
	var own []string
	for _, example := range c.Examples {
		if example.Kind == c.Problem.Kind {
			own = append(own, example.Problem, example.Reply)
		}
	}
	if own != nil {
		p.examples = own
	}
	return p
}
