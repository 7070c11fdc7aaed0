package operators

import (
	"context"
	"errors"

	"flowcanvas/datasets"
	"flowcanvas/internal/sandbox"
)

const codeAttempts = 3 // the most routes that reviseCode follows

// reviseCode mends the code, and then writes it afresh in different ways until the public
// examples pass. That repairs more than showing a small model its error does. If they
// never pass, the first code stays: a wrong example is likelier than a lucky failure.
func reviseCode(ctx context.Context, c Call) (Value, error) {
	// sound reports whether a solution passes the examples, as far as can be told.
	sound := func(v Value) (bool, error) {
		fault, err := c.runCode(ctx, v, true)
		if errors.Is(err, sandbox.ErrUnavailable) {
			return v.Text != "" && v.Failure == "", nil
		}
		return fault == "", err
	}
	in := mend(c.Problem, c.Input)
	switch ok, err := sound(in); {
	case err != nil:
		return Value{}, err
	case ok && (in.Text != c.Input.Text || in.Verdict == "" && hasExamples(c.Problem)):
		return in, nil
	case ok:
		c.Input.Notes = in.Critique
	}
	routes := []runFunc{answerBriefly}
	if c.Problem.Form == datasets.Function {
		routes = []runFunc{withoutExample, answerBriefly, withoutExample}
	}
	for next, err := range c.follow(ctx, routes) {
		if err != nil {
			return Value{}, err
		}
		next = mend(c.Problem, next)
		if ok, err := sound(next); ok || err != nil {
			return next, err
		}
	}
	return in, nil
}

// withoutExample asks for a function with no worked example, which costs less and gives other code.
func withoutExample(ctx context.Context, c Call) (Value, error) {
	p := functionPrompt
	p.examples = nil
	return c.write(ctx, p, hints(c.Input.Notes))
}
