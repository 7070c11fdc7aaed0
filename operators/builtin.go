package operators

import (
	"context"
	"errors"

	"flowcanvas/executor"
)

// Builtin returns the twelve built-in operators.
func Builtin() Library {
	return Library{
		{Name: "Plan", Role: Planner, Description: "outlines a method", Run: step(planner(planPrompt)), MaxCalls: always(1)},
		{Name: "Decompose", Role: Planner, Description: "lists sub-questions", Run: step(planner(decomposePrompt)), MaxCalls: always(1)},
		{Name: "Custom", Role: Solver, Description: "reasons step by step", Reads: Notes, Run: step(reason), MaxCalls: writeCalls},
		{Name: "AnswerGenerate", Role: Solver, Description: "answers briefly", Reads: Notes, Run: step(answerBriefly), MaxCalls: writeCalls},
		{Name: "Programmer", Role: Solver, Description: "writes and runs Python", Reads: Notes, Run: step(program), NeedsSandbox: true, MaxCalls: always(programAttempts)},
		{Name: "Test", Role: Checker, Description: "runs the examples", Reads: Solution, Run: step(checker(test)), NeedsSandbox: true, MaxCalls: always(0)},
		{Name: "Review", Role: Checker, Description: "critiques the solution", Reads: Solution, Run: step(checker(review)), MaxCalls: always(1)},
		{Name: "Verify", Role: Checker, Description: "solves again and compares", Reads: Solution, Run: step(verify), MaxCalls: verifyCalls},
		{Name: "Revise", Role: Reviser, Description: "redoes a failed solution", Reads: Solution | Critique, Run: step(revise), MaxCalls: reviseCalls},
		{Name: "ScEnsemble", Role: Merger, Description: "takes a vote", Reads: Candidates, Run: step(merger(vote)), MaxCalls: exceptOnCode(writeCalls)},
		{Name: "Aggregate", Role: Merger, Description: "merges solutions", Reads: Candidates, Run: step(merger(aggregate)), MaxCalls: writeCalls},
		{Name: "Format", Role: Formatter, Description: "extracts the final answer", Reads: Solution, Run: step(format), MaxCalls: exceptOnCode(always(1))},
	}
}

// The baselines are the executor alone, in one call. They send the very requests
// of AnswerGenerate and Custom, so no workflow beats them by a better prompt.
var (
	Direct         = Operator{Name: "Direct", Role: Solver, Description: "answers at once", Run: step(answerBriefly), MaxCalls: writeCalls}
	ChainOfThought = Operator{Name: "ChainOfThought", Role: Solver, Description: "reasons, then answers", Run: step(reason), MaxCalls: writeCalls}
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
