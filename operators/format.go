package operators

import (
	"context"
	"strings"

	"flowcanvas/datasets"
	"flowcanvas/internal/answer"
)

// format reduces a solution to its code or final answer. It asks the executor only
// to shorten a long phrase or to find an answer that extraction cannot.
func format(ctx context.Context, c Call) (Value, error) {
	p, out := c.Problem, c.Input
	out.Candidates = nil
	if out.Text == "" {
		out.Failure = "there is no solution to format"
		return out, nil
	}
	found := c.final(out.Text)
	if p.Kind == datasets.Code {
		out.Text, out.Code = found, found
		return out, nil
	}
	if found == "" || p.Kind == datasets.QA && len(strings.Fields(found)) > briefWords {
		reply, err := c.ask(ctx, briefPrompt.of(p), "Solution: "+out.Text, "Give its final answer only.")
		if err != nil {
			return Value{}, err
		}
		// A shortened phrase must come from the solution, unless it abstains.
		if short := p.Extract(reply.Text); found == "" || answer.F1(short, found) > 0 || p.MayAbstain && strings.EqualFold(short, unanswerable) {
			found = short
		}
	}
	if found == "" {
		out.Failure = "the solution holds no answer"
		return out, nil
	}
	out.Text, out.Answer = found, found
	if p.Extract(found) != found { // an expression in words is only read when it is marked
		out.Text = "Answer: " + found
		if styleOf(p) == latex {
			out.Text = `\boxed{` + found + "}"
		}
	}
	return out, nil
}

// final is the answer in a solution, less any restatement of a passage's question.
func (c Call) final(text string) string {
	found := c.Problem.Extract(text)
	if p, ok := passageOf(c.Problem); ok {
		return p.trim(found)
	}
	return found
}
