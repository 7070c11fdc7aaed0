package operators

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"flowcanvas/executor"
	"flowcanvas/internal/sandbox"
)

var erraticTexts = []string{
	"", "Answer: 41", "Answer: 42", "Answer: B", "Answer: billing", "Answer: None", "PASS", "No, that is wrong.",
	"I cannot say much about this one at all", "Answer: a phrase of more than five long words", block(right), block(wrong), block("print(42)"),
}

// erratic is a runtime whose replies and program results are random.
type erratic struct {
	*rand.Rand
	texts []string
	calls int
}

func (e *erratic) text() string { return e.texts[e.IntN(len(e.texts))] }

func (e *erratic) Complete(context.Context, executor.Request) (executor.Reply, error) {
	e.calls++
	return executor.Reply{Text: e.text(), Truncated: e.IntN(4) == 0}, nil
}

func (e *erratic) Run(context.Context, sandbox.Program) (sandbox.Result, error) {
	if e.IntN(10) == 0 {
		return sandbox.Result{}, sandbox.ErrUnavailable
	}
	return sandbox.Result{Finished: e.IntN(3) == 0, Stdout: e.text(), Error: "Error"}, nil
}

func TestNoOperatorExceedsItsMaxCalls(t *testing.T) {
	library := append(Builtin(), Direct, ChainOfThought, SelfConsistency(3, math.MaxInt))
	for role := range userRoles {
		library = append(library, Definition{Name: "own " + string(role), Role: role, Prompt: "Do it."}.operator())
	}
	for _, op := range library {
		if op.MaxCalls == nil {
			t.Fatalf("%s has no MaxCalls", op.Name)
		}
		rng := rand.New(rand.NewPCG(1, 2))
		for _, problem := range problems {
			most := 0
			for range 150 {
				rt := &erratic{Rand: rng, texts: erraticTexts}
				in := branches(rt.text(), rt.text(), rt.text())
				in.Code, in.Verdict = []string{"", "print(1)"}[rng.IntN(2)], []Verdict{"", Passed, Failed}[rng.IntN(3)]
				rt.texts = slices.Clone(erraticTexts) // a few kinds of reply, so that runs of bad ones are common
				rng.Shuffle(len(rt.texts), func(i, j int) { rt.texts[i], rt.texts[j] = rt.texts[j], rt.texts[i] })
				rt.texts = rt.texts[:1+rng.IntN(3)]
				_, _ = op.Run(t.Context(), Call{Runtime: rt, Problem: problem, Input: in}) // calls count even before an outage
				most = max(most, rt.calls)
			}
			if bound := op.MaxCalls(problem.Kind); most > bound {
				t.Errorf("%s made %d calls on %q, and its MaxCalls is %d", op.Name, most, problem.Text, bound)
			}
		}
	}
}
