package reward

import (
	"context"
	"fmt"

	"flowcanvas/datasets"
	"flowcanvas/internal/answer"
	"flowcanvas/internal/sandbox"
)

// gradeCode runs the code in a reply against the task's private tests.
func gradeCode(ctx context.Context, runner sandbox.Runner, task datasets.Task, reply string) (Graded, error) {
	p := task.Problem
	graded := Graded{Extracted: p.Extract(reply)}
	if task.Gold.Test == "" {
		return Graded{}, fmt.Errorf("grading %s: the task has no test", task.ID)
	}
	if runner == nil {
		return Graded{}, fmt.Errorf("grading %s: %w", task.ID, sandbox.ErrUnavailable)
	}
	result, err := runner.Run(ctx, sandbox.Program{
		Code:  answer.Program(p.Text, p.EntryPoint, graded.Extracted),
		Check: task.Gold.Test,
	})
	if err != nil {
		return Graded{}, fmt.Errorf("grading %s: %w", task.ID, err)
	}
	if result.Finished && graded.Extracted != "" {
		graded.Score = 1
	}
	return graded, nil
}
