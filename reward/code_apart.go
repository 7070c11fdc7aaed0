package reward

import (
	"context"
	"fmt"
	"strings"

	"flowcanvas/datasets"
	"flowcanvas/internal/answer"
	"flowcanvas/internal/sandbox"
)

// apart runs the steps of the sandbox's module canvas_apart for one task. After an error it runs nothing more.
type apart struct {
	runner sandbox.Runner
	task   datasets.Task
	err    error
}

// passesApart confirms a pass that code earned in the same process as its test, where it
// could have cheated. The code answers the test's calls in a process that has no test, and
// the test judges those answers, as plain data, in one that has none of the code.
//
// Some tests cannot work that way. Only trusted runs decide that, and the pass then stands.
func passesApart(ctx context.Context, runner sandbox.Runner, task datasets.Task, code, reference string) (bool, error) {
	a, test, trusted, solved := &apart{runner: runner, task: task}, answer.Quote(task.Gold.Test), reference, "True"
	if reference == "" {
		trusted, solved = "pass", "False"
	}
	recording := a.run(ctx, trusted, "record", test, solved)
	calls, expected, recorded := strings.Cut(lastLine(recording.Stdout), " ")
	if !recording.Exited || !recorded {
		return a.err == nil, a.err
	}
	answers := func(code string) string {
		return lastLine(a.run(ctx, code, "answer", answer.Quote(calls)).Stdout)
	}
	satisfy := func(answers string) bool {
		return a.run(ctx, trusted, "replay", test, answer.Quote(calls), answer.Quote(answers)).Ended()
	}
	if given := answers(code); given == expected || satisfy(given) {
		return true, nil
	}
	if reference != "" {
		expected = answers(reference)
	}
	return !satisfy(expected) && a.err == nil, a.err
}

// run calls a step after some code, with the code's module, the entry point and further Python arguments.
func (a *apart) run(ctx context.Context, code, step string, args ...string) (result sandbox.Result) {
	if a.err != nil {
		return result
	}
	program := testTrial(a.task.Problem, a.task.Gold.Test).program(code)
	program.Timeout *= patience
	program.Check = fmt.Sprintf("__import__('canvas_apart').%s(globals(), %s, %s)", step, answer.Quote(a.task.Problem.EntryPoint), strings.Join(args, ", "))
	result, a.err = a.runner.Run(ctx, program)
	return result
}

func lastLine(text string) string { return text[strings.LastIndexByte(text, '\n')+1:] }
