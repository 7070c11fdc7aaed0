package reward

import (
	"context"
	"slices"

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

// Builtin is [Grade] as a Grader, with code run by runner.
func Builtin(runner sandbox.Runner) Grader {
	return func(ctx context.Context, task datasets.Task, reply string) (Graded, error) {
		return Grade(ctx, runner, task, reply)
	}
}

// Grade scores a reply to a task: mathematics by its value, a phrase by token F1
// against the best alternative, a choice or label exactly, and code by the private
// tests. Only code needs the runner. An error means that the reply could not be
// graded, never that it is wrong.
func Grade(ctx context.Context, runner sandbox.Runner, task datasets.Task, reply string) (Graded, error) {
	switch task.Problem.Kind {
	case datasets.Code:
		return gradeCode(ctx, runner, task, reply)
	case datasets.QA:
		return gradePhrase(task, reply), nil
	case datasets.Math:
		stated := answer.Stated(reply, task.Problem.Text) // with its unit, which must not contradict the gold one
		return gradeExactly(task, stated, answer.Bare(stated)), nil
	}
	found := task.Problem.Extract(reply)
	return gradeExactly(task, found, found), nil
}

func gradeExactly(task datasets.Task, found, shown string) Graded {
	if slices.ContainsFunc(task.Gold.Answers, func(want string) bool { return task.Problem.Match(found, want) == 1 }) {
		return Graded{Score: 1, Extracted: shown}
	}
	return Graded{Extracted: shown}
}

// gradePhrase follows the official script of the task's benchmark. An empty reply
// is a failure to answer, and so is not taken for abstaining.
func gradePhrase(task datasets.Task, reply string) Graded {
	graded := Graded{Extracted: answer.Short(reply)}
	if graded.Extracted == "" {
		return graded
	}
	if !task.Gold.Unanswerable {
		graded.Score, graded.Exact = task.PhraseRules().Score(graded.Extracted, task.Gold.Answers...)
	}
	if !graded.Exact && (task.Problem.MayAbstain || task.Gold.Unanswerable) && answer.Abstains(graded.Extracted) {
		graded = Graded{Extracted: answer.Unanswerable, Abstained: true}
		if task.Gold.Unanswerable {
			graded.Score, graded.Exact = 1, true
		}
	}
	return graded
}
