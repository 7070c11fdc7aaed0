package reward

import (
	"context"
	"fmt"

	"flowcanvas/datasets"
	"flowcanvas/internal/answer"
	"flowcanvas/internal/sandbox"
)

// Graded is the verdict on one reply.
type Graded struct {
	Score     float64 `json:"score"`               // from 0 to 1
	Extracted string  `json:"extracted"`           // the answer or code found in the reply
	Exact     bool    `json:"exact,omitempty"`     // qa: an exact match by the official rules
	Abstained bool    `json:"abstained,omitempty"` // qa: the reply says that there is no answer
}

// Grader scores a reply to a task. An error means that it could not, never that the reply is wrong.
type Grader func(ctx context.Context, task datasets.Task, reply string) (Graded, error)

// Grade scores a reply to a task: a number by its value, a phrase by token F1
// against the best alternative, a choice by its letter, and code by the private
// tests. Only code needs the runner. An error means that the reply could not be
// graded, never that it is wrong.
func Grade(ctx context.Context, runner sandbox.Runner, task datasets.Task, reply string) (Graded, error) {
	p := task.Problem
	graded := Graded{Extracted: p.Extract(reply)}
	if p.Kind != datasets.Code {
		for _, want := range task.Gold.Answers {
			graded.Score = max(graded.Score, p.Match(graded.Extracted, want))
		}
		return graded, nil
	}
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
