package operators

import (
	"context"
	"slices"
	"strings"
)

const labelAttempts = 2

// labelling states a classification task. Small models choose better among plain words,
// which are read back as the labels that they spell.
func labelling(text string, labels []string) string {
	separator := ", "
	if slices.ContainsFunc(labels, func(label string) bool { return strings.Contains(label, ",") }) {
		separator = "; "
	}
	names := strings.ReplaceAll(strings.Join(labels, separator), "_", " ")
	return "Classify the text into one of these categories: " + names + ".\n\nText: \"" + text + "\"\n"
}

// withLabel asks for the label alone, and adds it to a solution that names none.
func (c Call) withLabel(ctx context.Context, v Value) (Value, error) {
	for range labelAttempts {
		reply, err := c.ask(ctx, briefPrompt.of(c.Problem))
		if err != nil {
			return Value{}, err
		}
		if label := c.Problem.Extract(reply.Text); label != "" {
			return Value{Text: v.Text + "\nAnswer: " + label, Answer: label}, nil
		}
	}
	v.Failure = "the reply names no label"
	return v, nil
}
