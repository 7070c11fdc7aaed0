package operators

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"flowcanvas/datasets"
	"flowcanvas/executor"
)

// Definition is an operator of the user's own: one request, with Prompt as its
// system message. The role decides what else the request shows and how its reply is read.
type Definition struct {
	Name        string `json:"name" yaml:"name"`
	Role        Role   `json:"role" yaml:"role"`
	Description string `json:"description" yaml:"description"`
	Prompt      string `json:"prompt" yaml:"prompt"`
	Executor    string `json:"executor,omitempty" yaml:"executor,omitempty"`
	MaxTokens   int    `json:"max_tokens,omitempty" yaml:"max_tokens,omitempty"`
}

// userRoles holds what an operator of each role reads, how it runs with a given prompt, and its MaxCalls.
var userRoles = map[Role]struct {
	reads Part
	run   func(prompt) runFunc
	calls func(datasets.Kind) int
}{
	Planner:   {0, planner, always(1)},
	Solver:    {Notes, userSolver, writeCalls},
	Checker:   {Solution, userChecker, always(1)},
	Reviser:   {Solution | Critique, userReviser, writeCalls},
	Merger:    {Candidates, userMerger, writeCalls},
	Formatter: {Solution, userFormatter, writeCalls},
}

// operator builds a definition that has passed its checks.
func (d Definition) operator() Operator {
	role := userRoles[d.Role]
	run := step(role.run(prompt{system: d.Prompt}))
	return Operator{
		Name: d.Name, Role: d.Role, Description: d.Description, Reads: role.reads, Executor: d.Executor, UserDefined: true, MaxCalls: role.calls,
		Run: func(ctx context.Context, c Call) (Value, error) {
			c.Runtime = withLimit{c.Runtime, cmp.Or(d.MaxTokens, maxReplyTokens)}
			return run(ctx, c)
		},
	}
}

// withLimit gives every request the same limit on its reply.
type withLimit struct {
	Runtime
	tokens int
}

func (w withLimit) Complete(ctx context.Context, req executor.Request) (executor.Reply, error) {
	req.MaxTokens = w.tokens
	return w.Runtime.Complete(ctx, req)
}

// answering asks for the solution in a form that extraction can read.
func (p prompt) answering(problem datasets.Problem) prompt {
	switch {
	case problem.Kind == datasets.Label:
		p.cue = `End with a line that has "Answer:" and the category alone.`
	case problem.Kind != datasets.Code:
		p.cue = `End with a line that has "Answer:" and the final answer alone.`
	case problem.Form == datasets.Script:
		p.cue = "End with a program that reads standard input and prints the answer, in one Python block."
	case problem.Form == datasets.Snippet:
		p.cue = "End with only the lines that are missing from the given code, in one Python block."
	default:
		p.cue = "End with the function, in one Python block."
	}
	return p
}

func userSolver(p prompt) runFunc {
	return func(ctx context.Context, c Call) (Value, error) {
		return c.write(ctx, p.answering(c.Problem), hints(c.Input.Notes))
	}
}

const verdictWord = `(pass(?:ed)?|fail(?:ed)?|(?:in)?correct|wrong)`

// verdictPatterns find a verdict, the surest way first: as a sentence or line of its
// own, as the opening word, or in capitals anywhere.
var verdictPatterns = []*regexp.Regexp{
	regexp.MustCompile(`(?im)(?:^|[.:!] |\bverdict is )[^\pL\pN\n]*` + verdictWord + `[^\pL\pN\n?]*$`),
	regexp.MustCompile(`(?i)^\W*(?:verdict\W*)?` + verdictWord + `[*_ ]*[.:,!(–—-]`),
	regexp.MustCompile(`(?:(?i:not|n't) |PASS or |(PASS|FAIL)(?:ED|S|ES)?\b)(?:PASS|FAIL)?`),
}

// verdict returns the last verdict that a reply states, if any.
func verdict(reply string) Verdict {
	for _, pattern := range verdictPatterns {
		for _, match := range slices.Backward(pattern.FindAllStringSubmatch(reply, -1)) {
			switch strings.ToLower(match[1]) {
			case "":
			case "pass", "passed", "correct":
				return Passed
			default:
				return Failed
			}
		}
	}
	return ""
}

// userChecker passes a solution only on a clear verdict. The reply is the critique.
func userChecker(p prompt) runFunc {
	p.cue = "Check the proposed solution. End with a line that says only PASS or FAIL."
	return checker(func(ctx context.Context, c Call) (string, error) {
		reply, err := c.ask(ctx, p, c.Input.quoted("Proposed solution"))
		switch verdict(reply.Text) {
		case Passed:
			return "", err
		case Failed:
			return strings.TrimSpace(reply.Text), err
		}
		return strings.TrimSpace("The check gave no verdict. " + reply.Text), err
	})
}

// userReviser shows the solution and what a checker said of it.
func userReviser(p prompt) runFunc {
	return func(ctx context.Context, c Call) (Value, error) {
		in := c.Input
		if in.Verdict == Passed || in.Text == "" && in.Code == "" {
			return in, nil
		}
		critique := ""
		if in.Critique != "" {
			critique = "Critique:\n" + in.Critique
		}
		return c.rewrite(ctx, p.answering(c.Problem), in.quoted("Earlier solution"), critique)
	}
}

func userMerger(p prompt) runFunc {
	return func(ctx context.Context, c Call) (Value, error) {
		var shown []string
		for _, v := range c.Input.Candidates {
			if v.Text != "" {
				shown = append(shown, v.quoted(fmt.Sprint("Candidate ", len(shown)+1)))
			}
		}
		if c.Input.Candidates = nil; len(shown) < 2 {
			return c.Input, nil
		}
		return c.rewrite(ctx, p.answering(c.Problem), shown...)
	}
}

func userFormatter(p prompt) runFunc {
	return func(ctx context.Context, c Call) (Value, error) {
		if c.Input.Text == "" {
			c.Input.Failure = "there is no solution to format"
			return c.Input, nil
		}
		return c.rewrite(ctx, p, "Solution:\n"+c.Input.Text)
	}
}

// rewrite is write, but keeps the input's solution if no new one comes.
func (c Call) rewrite(ctx context.Context, p prompt, parts ...string) (Value, error) {
	out, err := c.write(ctx, p, parts...)
	if out.Failure != "" && c.Input.Text != "" {
		c.Input.Failure = out.Failure
		return c.Input, err
	}
	return out, err
}

// quoted is a whole solution under a heading, with the program that printed it, if any.
func (v Value) quoted(heading string) string {
	if v.Code != "" && !strings.Contains(v.Text, v.Code) {
		return heading + ":\n```python\n" + v.Code + "\n```\nOutput: " + v.Text
	}
	return heading + ":\n" + v.Text
}
