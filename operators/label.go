package operators

import (
	"context"
	"strings"
)

// withLabel gives a label to a solution that names none. Small models often answer in
// words of their own, so the executor is asked which label is nearest to those.
func (c Call) withLabel(ctx context.Context, v Value) (Value, error) {
	reply, err := c.ask(ctx, relabelPrompt, "Description: "+clip(lastLine(v.Text)))
	if label := c.Problem.Extract(reply.Text); label != "" {
		return Value{Text: strings.TrimSpace(v.Text + "\nAnswer: " + label), Answer: label}, err
	}
	v.Failure = "the reply names no label"
	return v, err
}
