package reward

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"flowcanvas/datasets"
	"flowcanvas/internal/answer"
	"flowcanvas/internal/sandbox"
)

// gradeCode runs the code in a reply against the task's private tests.
func gradeCode(ctx context.Context, runner sandbox.Runner, task datasets.Task, reply string) (Graded, error) {
	graded := Graded{Extracted: task.Problem.Extract(reply)}
	passed, err := passes(ctx, runner, task, graded.Extracted)
	if err == nil && !passed {
		err = checkGradable(ctx, runner, task, graded.Extracted)
	}
	if err != nil {
		return Graded{}, fmt.Errorf("grading %s: %w", task.ID, err)
	}
	if passed {
		graded.Score = 1
	}
	return graded, nil
}

// passes runs code through the task's trials, and stops at the first that it fails.
func passes(ctx context.Context, runner sandbox.Runner, task datasets.Task, code string) (bool, error) {
	trials := trialsOf(task)
	switch {
	case len(trials) == 0:
		return false, errors.New("the task has no test")
	case runner == nil:
		return false, sandbox.ErrUnavailable
	case answer.Blank(code):
		_, err := runner.Run(ctx, sandbox.Program{}) // with no Python, no reply has a score
		return false, err
	}
	reference := task.Problem.Extract(task.Gold.Reference)
	for _, t := range trials {
		if passed, err := t.run(ctx, runner, code, reference); !passed {
			return false, err
		}
	}
	if task.Problem.Form == datasets.Function && task.Gold.Test != "" {
		return passesApart(ctx, runner, task, code, reference)
	}
	return true, nil
}

// checkGradable fails if this Python, or a test that does not parse, may be why code did not pass.
// The task needs the libraries that its test and its prompt import, and any that the
// code shares with the reference. A contest solution may count on NumPy. A snippet's test,
// which depends on the libraries' versions, must also pass the reference.
func checkGradable(ctx context.Context, runner sandbox.Runner, task datasets.Task, code string) error {
	p, snippet := task.Problem, task.Problem.Form == datasets.Snippet
	modules := answer.Imports(task.Gold.Test+"\n"+answer.Program(p.Text, p.EntryPoint, "pass"), snippet)
	used := answer.Imports(code, true)
	for _, name := range answer.Imports(task.Gold.Reference, true) {
		if slices.Contains(used, name) {
			modules = append(modules, name)
		}
	}
	if task.Gold.Cases != nil && answer.NeedsNumPy(code) {
		modules = append(modules, "numpy")
	}
	probe := sandbox.Program{Stack: sandbox.StackFor(modules), Timeout: patience * snippetTimeout}
	for _, name := range modules {
		probe.Code += "import " + name + "\n"
	}
	if snippet && task.Gold.Reference != "" {
		probe.Check = snippetTrial(p, task.Gold.Test).program(p.Extract(task.Gold.Reference)).Check
	} else if task.Gold.Test != "" {
		probe.Check = "compile(" + answer.Quote(task.Gold.Test) + ", 'test', 'exec')"
	}
	if probe.Code+probe.Check == "" {
		return nil
	}
	result, err := runner.Run(ctx, probe)
	if err != nil || result.Finished {
		return err
	}
	cause, place, _ := strings.Cut(result.Error, "\n")
	if _, name, found := strings.Cut(place, ": import "); found && strings.HasPrefix(place, "line ") {
		return fmt.Errorf("the task needs the Python library %s, which the python3 on PATH cannot import (%s)", name, cause)
	}
	if !snippet || task.Gold.Reference == "" {
		kind, _, _ := strings.Cut(cause, ":") // the rest may quote the test
		return fmt.Errorf("the task's test cannot be loaded by the python3 on PATH (%s)", kind)
	}
	return fmt.Errorf("the task's own solution fails with the python3 on PATH, whose libraries may be of other versions (%s)", cause)
}
