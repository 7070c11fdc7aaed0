package reward

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"flowcanvas/datasets"
	"flowcanvas/internal/answer"
	"flowcanvas/internal/sandbox"
)

const (
	snippetTimeout = 20 * time.Second
	patience       = 6 // times the limit, where the reference is slow too
)

// A trial is one run that a solution must pass.
type trial struct {
	program func(code string) sandbox.Program
	passed  func(sandbox.Result) bool
	output  string // what a script must print
}

// run reports whether code passes. It is allowed what the reference needs, if there is one:
// more time, if that takes over a third of the limit, or its output arranged otherwise.
func (t trial) run(ctx context.Context, runner sandbox.Runner, code, reference string) (bool, error) {
	program := t.program(code)
	result, err := runner.Run(ctx, program)
	if err != nil {
		return false, err
	}
	if passed := t.passed(result); passed || reference == "" || !result.TimedOut && !t.rearranged(result) {
		return passed, nil
	}
	model := t.program(reference)
	if result.TimedOut {
		model.Timeout /= 3
	}
	needed, err := runner.Run(ctx, model)
	if err != nil || !result.TimedOut || !needed.TimedOut {
		return err == nil && t.rearranged(result) && t.rearranged(needed), err
	}
	program.Timeout *= patience
	result, err = runner.Run(ctx, program)
	return err == nil && t.passed(result), err
}

// rearranged reports whether a script failed only by the order or the line breaks of its output.
func (t trial) rearranged(result sandbox.Result) bool {
	return t.output != "" && result.Ended() && !t.passed(result) &&
		(answer.SameUnordered(result.Stdout, t.output) || slices.Equal(strings.Fields(result.Stdout), strings.Fields(t.output)))
}

func trialsOf(task datasets.Task) (trials []trial) {
	p, gold := task.Problem, task.Gold
	switch {
	case gold.Test == "":
	case p.Form == datasets.Function:
		trials = append(trials, testTrial(p, gold.Test))
	case p.Form == datasets.Snippet:
		trials = append(trials, snippetTrial(p, gold.Test))
	}
	for _, c := range gold.Cases {
		switch p.Form {
		case datasets.Function:
			trials = append(trials, callTrial(p, c))
		case datasets.Script:
			trials = append(trials, trial{c.Program, func(result sandbox.Result) bool { return p.Printed(result, c.Output) }, c.Output})
		}
	}
	return trials
}

func finished(result sandbox.Result) bool { return result.Finished }

// testTrial runs a function's test after it, in the same module.
func testTrial(p datasets.Problem, test string) trial {
	return trial{passed: finished, program: func(code string) sandbox.Program {
		module := answer.Program(p.Text, p.EntryPoint, code)
		return sandbox.Program{
			Code: module, Check: test, Timeout: sandbox.DefaultTimeout,
			Stack: sandbox.StackFor(answer.Imports(module+test, true)),
		}
	}}
}

// snippetTrial hands a snippet to the two checks of a DS-1000 test program.
func snippetTrial(p datasets.Problem, test string) trial {
	return trial{passed: finished, program: func(code string) sandbox.Program {
		const checks = "%s\ntest_execution(%[2]s)\nif 'test_string' in globals(): test_string(%[2]s)\n"
		return sandbox.Program{
			Check:   fmt.Sprintf(checks, test, answer.Quote(strings.TrimRight(answer.GapIn(p.Text).Fit(code), "\n"))),
			Timeout: snippetTimeout, Stack: sandbox.StackFor(answer.Imports(test, true)),
		}
	}}
}

// call calls a function with arguments in JSON, and prints its result as the last line.
// JSON has only strings for keys, so an argument whose keys all read as integers gets those.
const call = `
def _canvas_call(function, arguments):
    import json, os, sys
    def restore(value):
        try:
            return {int(key): item for key, item in value.items()} or value
        except (AttributeError, ValueError):
            return value
    sys.stdout = open(os.devnull, "w")
    result = function(*[restore(value) for value in json.loads(arguments)])
    text = json.dumps(result, default=lambda x: x.tolist() if hasattr(x, "tolist") else x.__float__())
    sys.__stdout__.write("\n" + text)
_canvas_call(%s, %s)
`

// callTrial calls a function on a case. The expected result stays outside the sandbox.
func callTrial(p datasets.Problem, c datasets.Case) trial {
	return trial{
		program: func(code string) sandbox.Program {
			run := c.Program(answer.Program(p.Text, p.EntryPoint, code))
			run.Main, run.Body, run.Stdin = false, false, ""
			run.Check = fmt.Sprintf(call, p.EntryPoint, answer.Quote(c.Input))
			return run
		},
		passed: func(result sandbox.Result) bool {
			return result.Finished && answer.SameResult(lastLine(result.Stdout), c.Output)
		},
	}
}
