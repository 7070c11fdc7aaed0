package operators

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"strings"

	"flowcanvas/datasets"
	"flowcanvas/internal/answer"
	"flowcanvas/internal/sandbox"
)

var objection = regexp.MustCompile(`(?i)^\W*no[.,]|\b(?:incorrect|not correct|(?:answer|code|it|this) is wrong)\b|(?:^|[.:] )\W*wrong\b`)

// checker makes an operator of a function that finds a solution's fault, if it has one.
func checker(check func(context.Context, Call) (fault string, err error)) runFunc {
	return func(ctx context.Context, c Call) (out Value, err error) {
		out = c.Input
		out.Verdict, out.Critique = Failed, "There is no solution yet."
		if out.Text == "" {
			return out, nil
		}
		if out.Critique, err = check(ctx, c); out.Critique == "" {
			out.Verdict = Passed
		}
		return out, err
	}
}

// test runs code on the public examples. Other tasks have none, so it gives its first doubt.
func test(ctx context.Context, c Call) (string, error) {
	if c.Problem.Kind == datasets.Code {
		return c.runCode(ctx, c.Input, true)
	}
	_, doubts := c.attempt(c.Input)
	return cmp.Or(doubts...), nil
}

// review recomputes the sums in a solution's working and, if they hold, asks the
// executor for its opinion.
func review(ctx context.Context, c Call) (string, error) {
	if c.Problem.Kind != datasets.Code && styleOf(c.Problem) != latex {
		if slips := slips(c.Input.Text); slips != "" {
			return slips, nil
		}
	}
	reply, err := c.ask(ctx, reviewPrompt, "Proposed answer: "+c.shown(c.Input))
	if err != nil || !objection.MatchString(reply.Text) {
		return "", err
	}
	// Small models often state the very answer under review and then call it wrong.
	own, _, contrasted := strings.Cut(reply.Text, ", and the proposed answer")
	if found := answer.Normalize(c.Problem.Extract(c.Input.Text)); contrasted && strings.Contains(" "+answer.Normalize(own)+" ", " "+found+" ") {
		return "", nil
	}
	return strings.TrimSpace(reply.Text), nil
}

// shown is a solution as another request quotes it.
func (c Call) shown(v Value) string {
	if c.Problem.Kind == datasets.Code {
		return "\n" + c.Problem.Extract(v.Text)
	}
	if v.brief() {
		return c.Problem.Extract(v.Text)
	}
	return v.Text
}

const otherMethod = "Another method gives"

// verify solves the problem by a route that the solution did not take, compares the answers,
// and leaves both for Revise to count. Code is checked on its examples, or else reviewed.
func verify(ctx context.Context, c Call) (Value, error) {
	p, in := c.Problem, c.Input
	if p.Kind == datasets.Code || in.Text == "" {
		return checker(verifyCode)(ctx, c)
	}
	c.Input.Notes = ""
	route := reason
	switch text, isPassage := passageOf(p); {
	case isPassage:
		route = reread(text.about(text.closest(2)))
	case p.Kind == datasets.Math && in.Code == "" && c.canRunCode(ctx):
		route = program
	case p.Kind != datasets.Math && (in.Code != "" || !in.brief()):
		route = answerBriefly
	}
	other, err := route(ctx, c)
	own, doubts := c.attempt(in)
	second, _ := c.attempt(other)
	in.Attempts, in.Verdict = append(in.attempts(own), second), Failed
	switch doubt := cmp.Or(doubts...); {
	case !agree(p, c.final(in.Text), second.Answer):
		in.Critique = otherMethod + " " + cmp.Or(clip(second.Answer), "no answer") + "."
	case doubt != "" && styleOf(p) == reading: // two readings share their faults
		in.Critique = doubt
	default:
		in.Verdict, in.Critique = Passed, ""
	}
	return in, err
}

func verifyCode(ctx context.Context, c Call) (string, error) {
	fault, err := test(ctx, c)
	if errors.Is(err, sandbox.ErrUnavailable) || err == nil && fault == "" && !hasExamples(c.Problem) {
		return review(ctx, c)
	}
	return fault, err
}

// canRunCode finds out whether there is a sandbox, before tokens are spent on a program.
func (c Call) canRunCode(ctx context.Context) bool {
	_, err := c.Run(ctx, sandbox.Program{})
	return !errors.Is(err, sandbox.ErrUnavailable)
}

// agree reports whether two extracted answers say the same. Phrases may differ by a word or so.
func agree(p datasets.Problem, a, b string) bool { return p.Match(a, b) > 0.6 }
