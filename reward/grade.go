package reward

import (
	"context"

	"flowcanvas/datasets"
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
	if p.Kind == datasets.Code {
		return gradeCode(ctx, runner, task, reply)
	}
	graded := Graded{Extracted: p.Extract(reply)}
	for _, want := range task.Gold.Answers {
		graded.Score = max(graded.Score, p.Match(graded.Extracted, want))
	}
	return graded, nil
}
