package operators

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"flowcanvas/datasets"
	"flowcanvas/internal/answer"
	"flowcanvas/internal/sandbox"
)

var (
	numeral   = regexp.MustCompile(`\b\d+(?:,\d{3})*(?:\.\d+)?(?:%|\b)`)
	comment   = regexp.MustCompile(`#.*`)
	objection = regexp.MustCompile(`(?i)^\W*no[.,]|\b(?:incorrect|not correct|(?:answer|code|it|this) is wrong)\b|(?:^|[.:] )\W*wrong\b`)
)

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

// test runs code on the public examples. Other tasks have none, so it checks that
// the answer has the right form and that a program for a word problem used its numbers.
func test(ctx context.Context, c Call) (string, error) {
	if c.Problem.Kind == datasets.Code {
		return c.runCode(ctx, c.Input, true)
	}
	if !wellFormed(c.Problem, c.Input.Answer) {
		return "The solution states no clear final answer.", nil
	}
	if n := ignoredNumber(c.Problem.Text, c.Input.Code); n != "" && styleOf(c.Problem) == datasets.Math {
		return "The program never uses " + n + ".", nil
	}
	return "", nil
}

// ignoredNumber returns a number in the problem that a program leaves out, if there
// is a program. A percentage may appear in it in many forms, so those are not sought.
func ignoredNumber(problem, code string) string {
	used := numeral.FindAllString(comment.ReplaceAllString(code, ""), -1)
	for _, n := range numeral.FindAllString(problem, -1) {
		if code != "" && !strings.HasSuffix(n, "%") && !slices.ContainsFunc(used, func(u string) bool { return answer.SameMath(u, n) }) {
			return n
		}
	}
	return ""
}

func wellFormed(p datasets.Problem, found string) bool {
	return found != "" && (found != "None" || p.Kind == datasets.Label) && (styleOf(p) != datasets.Math || strings.ContainsAny(found, "0123456789\\"))
}

// review recomputes the sums in a solution's working and, if they hold, asks the
// executor for its opinion.
func review(ctx context.Context, c Call) (string, error) {
	if slips := slips(c.Input.Text); slips != "" && c.Problem.Kind != datasets.Code && styleOf(c.Problem) != latex {
		return slips, nil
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

// verify solves the problem by a route that the solution did not take and compares
// the answers. Code is checked on its examples, or reviewed if that is impossible.
func verify(ctx context.Context, c Call) (string, error) {
	p, in := c.Problem, c.Input
	c.Input.Notes = ""
	route := reason
	switch {
	case p.Kind == datasets.Code:
		fault, err := test(ctx, c)
		if errors.Is(err, sandbox.ErrUnavailable) || err == nil && fault == "" && !hasExamples(p) {
			return review(ctx, c)
		}
		return fault, err
	case p.Kind == datasets.Math && in.Code == "" && c.canRunCode(ctx):
		route = program
	case p.Kind != datasets.Math && (in.Code != "" || !in.brief()):
		route = answerBriefly
	}
	other, err := route(ctx, c)
	if err != nil {
		return "", err
	}
	switch second := p.Extract(other.Text); {
	case second == "":
		return "A second attempt could not confirm the answer.", nil
	case !agree(p, p.Extract(in.Text), second):
		return "Another method gives the answer " + clip(second) + ".", nil
	}
	return "", nil
}

// canRunCode finds out whether there is a sandbox, before tokens are spent on a program.
func (c Call) canRunCode(ctx context.Context) bool {
	_, err := c.Run(ctx, sandbox.Program{})
	return !errors.Is(err, sandbox.ErrUnavailable)
}

// agree reports whether two extracted answers say the same. Phrases may differ by a word or so.
func agree(p datasets.Problem, a, b string) bool { return p.Match(a, b) > 0.6 }
