package operators

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"flowcanvas/datasets"
	"flowcanvas/internal/sandbox"
)

// A camp is the candidates that give one answer.
type camp struct {
	first  Value
	answer string
	votes  int
}

// merger makes an operator of a function that settles between two or more camps,
// which come largest first.
func merger(settle func(context.Context, Call, []camp) (Value, error)) runFunc {
	return func(ctx context.Context, c Call) (Value, error) {
		camps, err := c.camps(ctx)
		out := c.Input
		switch {
		case err != nil:
			return Value{}, err
		case len(camps) == 1:
			out = camps[0].first
		case len(camps) > 1:
			out, err = settle(ctx, c, camps)
		}
		out.Candidates = nil
		return out, err
	}
}

// camps groups the candidates by answer. The first code to pass the public
// examples stands alone.
func (c Call) camps(ctx context.Context) ([]camp, error) {
	p := c.Problem
	var camps []camp
	for _, v := range c.Input.Candidates {
		found := p.Extract(v.Text)
		if found == "" {
			continue
		}
		if i := slices.IndexFunc(camps, func(k camp) bool { return agree(p, found, k.answer) }); i >= 0 {
			camps[i].votes++
		} else {
			camps = append(camps, camp{v, found, 1})
		}
	}
	slices.SortStableFunc(camps, func(a, b camp) int { return b.votes - a.votes })
	if p.Kind != datasets.Code || !hasExamples(p) || len(camps) < 2 {
		return camps, nil
	}
	for i, k := range camps {
		switch fault, err := c.runCode(ctx, k.first, true); {
		case errors.Is(err, sandbox.ErrUnavailable):
			return camps, nil
		case err != nil:
			return nil, err
		case fault == "":
			return camps[i : i+1], nil
		}
	}
	return camps, nil
}

// vote takes the commonest answer. A tie between answers goes to the one nearest to
// the executor's own, and a tie between programs to the first.
func vote(ctx context.Context, c Call, camps []camp) (Value, error) {
	p := c.Problem
	tied := slices.DeleteFunc(slices.Clone(camps), func(k camp) bool { return k.votes < camps[0].votes })
	if len(tied) == 1 || p.Kind == datasets.Code {
		return tied[0].first, nil
	}
	own, err := aggregate(ctx, c, tied)
	found := p.Extract(own.Text)
	return slices.MaxFunc(tied, func(a, b camp) int {
		return cmp.Compare(p.Match(found, a.answer), p.Match(found, b.answer))
	}).first, err
}

// aggregate has the executor write one solution in view of the differing answers.
func aggregate(ctx context.Context, c Call, camps []camp) (Value, error) {
	answers := make([]string, len(camps))
	for i, k := range camps {
		answers[i] = k.answer
	}
	listed := "Possible answers: " + strings.Join(answers, " or ")
	if c.Problem.Kind == datasets.Code {
		listed = "Earlier attempts:\n" + strings.Join(answers, "\n\n")
	}
	out, err := c.write(ctx, briefPrompt.of(c.Problem), listed)
	if out.Failure != "" {
		return camps[0].first, err
	}
	return out, err
}
