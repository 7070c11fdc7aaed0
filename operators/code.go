package operators

import (
	"context"
	"fmt"
	"strings"
	"time"

	"flowcanvas/datasets"
	"flowcanvas/internal/answer"
	"flowcanvas/internal/sandbox"
)

// The processor time that an operator gives to generated code.
const (
	codeTimeout    = 2 * time.Second
	snippetTimeout = 10 * time.Second
)

// hasExamples reports whether the public half of a code task can show a solution to be wrong.
func hasExamples(p datasets.Problem) bool { return len(p.Examples)+len(p.Samples) > 0 }

// runCode says how v's code fails to run or, if judge is set, to pass the public examples.
func (c Call) runCode(ctx context.Context, v Value, judge bool) (fault string, err error) {
	p := c.Problem
	code := p.Extract(v.Text)
	switch {
	case code == "":
		return "The solution holds no code.", nil
	case p.Form == datasets.Script:
		return c.runScript(ctx, code, judge)
	case p.Form == datasets.Snippet:
		return c.runSnippet(ctx, code)
	}
	check := p.EntryPoint + "\n" // a bare name fails unless it is defined
	if judge {
		check += strings.Join(p.Examples, "\n")
	}
	module := answer.Program(p.Text, p.EntryPoint, code)
	return crash(c.Run(ctx, sandbox.Program{
		Code: module, Check: check, Timeout: codeTimeout, Stack: sandbox.StackFor(answer.Imports(module, true)),
	}))
}

// runScript gives a script each sample's input. With no samples it can only be compiled.
func (c Call) runScript(ctx context.Context, code string, judge bool) (fault string, err error) {
	if len(c.Problem.Samples) == 0 {
		return c.compile(ctx, code)
	}
	for _, sample := range c.Problem.Samples {
		result, err := c.Run(ctx, sample.Program(code))
		if err != nil || !result.Ended() {
			return crash(result, err)
		}
		if judge && !c.Problem.Printed(result, sample.Output) {
			return fmt.Sprintf("On the input %q the code prints %q, not %q.", clip(sample.Input), clip(result.Stdout), clip(sample.Output)), nil
		}
	}
	return "", nil
}

// runSnippet runs a snippet after the problem's own code, and sees that it sets the result.
// Where that code cannot run, as when it calls load_data(), the snippet is only compiled.
func (c Call) runSnippet(ctx context.Context, code string) (fault string, err error) {
	gap := answer.GapIn(c.Problem.Text)
	code = gap.Fit(code)
	if gap.InFunction {
		return c.compile(ctx, "def f():\n"+code)
	}
	program := sandbox.Program{Code: gap.Setup, Timeout: snippetTimeout, Stack: sandbox.StackFor(answer.Imports(gap.Setup, true))}
	result, err := c.Run(ctx, program)
	if err != nil {
		return "", err
	}
	if !result.Finished || gap.Setup == "" {
		return c.compile(ctx, code)
	}
	program.Code, program.Check = gap.Setup+code, gap.Result
	return crash(c.Run(ctx, program))
}

func (c Call) compile(ctx context.Context, code string) (fault string, err error) {
	result, err := c.Run(ctx, sandbox.Program{Code: "compile(" + answer.Quote(code) + ", 'code', 'exec')", Timeout: codeTimeout})
	result.Error, _, _ = strings.Cut(result.Error, "\n")
	return crash(result, err)
}

// crash describes a run that did not finish.
func crash(result sandbox.Result, err error) (string, error) {
	if err != nil || result.Finished {
		return "", err
	}
	return "The code fails: " + clip(result.Error), nil
}

// NewSandbox returns the confined Python in which operators and graders run code. Close it after use.
func NewSandbox() *sandbox.Sandbox { return sandbox.New() }
