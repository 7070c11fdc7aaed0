package operators

import (
	"context"
	"errors"

	"flowcanvas/executor"
)

// Builtin returns the twelve built-in operators.
func Builtin() Library {
	return Library{
		{Name: "Plan", Role: Planner, Description: "outlines a method", Run: step(planner(planPrompt))},
		{Name: "Decompose", Role: Planner, Description: "lists sub-questions", Run: step(planner(decomposePrompt))},
		{Name: "Custom", Role: Solver, Description: "reasons step by step", Reads: Notes, Run: step(reason)},
		{Name: "AnswerGenerate", Role: Solver, Description: "answers briefly", Reads: Notes, Run: step(answerBriefly)},
		{Name: "Programmer", Role: Solver, Description: "writes and runs Python", Reads: Notes, Run: step(program), NeedsSandbox: true},
		{Name: "Test", Role: Checker, Description: "runs the examples", Reads: Solution, Run: step(checker(test)), NeedsSandbox: true},
		{Name: "Review", Role: Checker, Description: "critiques the solution", Reads: Solution, Run: step(checker(review))},
		{Name: "Verify", Role: Checker, Description: "solves again and compares", Reads: Solution, Run: step(checker(verify))},
		{Name: "Revise", Role: Reviser, Description: "redoes a failed solution", Reads: Solution | Critique, Run: step(revise)},
		{Name: "ScEnsemble", Role: Merger, Description: "takes a vote", Reads: Candidates, Run: step(merger(vote))},
		{Name: "Aggregate", Role: Merger, Description: "merges solutions", Reads: Candidates, Run: step(merger(aggregate))},
		{Name: "Format", Role: Formatter, Description: "extracts the final answer", Reads: Solution, Run: step(format)},
	}
}

// The baselines are the executor alone, in one call. They send the very requests
// of AnswerGenerate and Custom, so no workflow beats them by a better prompt.
var (
	Direct         = Operator{Name: "Direct", Role: Solver, Description: "answers at once", Run: step(answerBriefly)}
	ChainOfThought = Operator{Name: "ChainOfThought", Role: Solver, Description: "reasons, then answers", Run: step(reason)}
)

// runFunc is the type of [Operator.Run].
type runFunc = func(ctx context.Context, c Call) (Value, error)

// step gives run what all operators share: an earlier step's failure is not passed
// on, notes are, and a prompt too long is a failure that leaves the input as it was.
func step(run runFunc) runFunc {
	return func(ctx context.Context, c Call) (Value, error) {
		c.Input.Failure = ""
		out, err := run(ctx, c)
		if errors.Is(err, executor.ErrTooLong) {
			c.Input.Failure = executor.ErrTooLong.Error()
			return c.Input, nil
		}
		if out.Notes == "" {
			out.Notes = c.Input.Notes
		}
		return out, err
	}
}
