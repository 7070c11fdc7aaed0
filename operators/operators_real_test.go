//go:build real

package operators_test

import (
	"testing"

	"golang.org/x/sync/errgroup"

	"flowcanvas/canvas"
	"flowcanvas/datasets"
	"flowcanvas/executor"
	"flowcanvas/internal/sandbox"
	"flowcanvas/operators"
	"flowcanvas/reward"
)

const tasksPerKind = 32

// outcome is one workflow's last value on one task, and its grade.
type outcome struct {
	operators.Value
	score float64
}

// mean averages a measure over outcomes.
func mean(outcomes []outcome, measure func(outcome) float64) (sum float64) {
	for _, o := range outcomes {
		sum += measure(o)
	}
	return sum / float64(len(outcomes))
}

func score(o outcome) float64 { return o.score }

func share(holds func(outcome) bool) func(outcome) float64 {
	return func(o outcome) float64 { return map[bool]float64{true: 1}[holds(o)] }
}

func TestRealOperatorsDoTheirJobs(t *testing.T) {
	model, err := executor.Open(t.Context(), "hf:HuggingFaceTB/SmolLM2-360M-Instruct", nil)
	if err != nil {
		t.Fatal(err)
	}
	cache, err := executor.OpenCache("")
	if err != nil {
		t.Fatal(err)
	}
	defer cache.Close()
	box := sandbox.New()
	defer box.Close()
	engine := canvas.Engine{Library: operators.Builtin(), Executor: cache.Executor(model), Sandbox: box}
	set, err := datasets.Load(t.Context(), "starter:train", datasets.Options{})
	if err != nil {
		t.Fatal(err)
	}
	tasks := map[datasets.Kind][]datasets.Task{}
	for _, task := range set.Tasks[:3*tasksPerKind] {
		tasks[task.Problem.Kind] = append(tasks[task.Problem.Kind], task)
	}
	run := func(kind datasets.Kind, dsl string) []outcome {
		graph, err := canvas.Parse(dsl, engine.Library)
		if err != nil {
			t.Fatal(err)
		}
		outcomes := make([]outcome, tasksPerKind)
		var group errgroup.Group
		for i, task := range tasks[kind] {
			group.Go(func() error {
				run, err := engine.Session(task.Problem).Run(t.Context(), graph)
				if err != nil {
					return err
				}
				graded, err := reward.Grade(t.Context(), box, task, run.Output.Text)
				outcomes[i] = outcome{run.Output, graded.Score}
				return err
			})
		}
		if err := group.Wait(); err != nil {
			t.Fatal(err)
		}
		return outcomes
	}

	const math, qa, code = datasets.Math, datasets.QA, datasets.Code
	hasSteps := share(func(o outcome) bool { return len(o.Notes) > 20 && o.Notes[0] == '1' })
	rightVerdict := share(func(o outcome) bool { return (o.Verdict == operators.Passed) == (o.score == 1) })
	bare := share(func(o outcome) bool { return o.Text == o.Answer && len(o.Text) < 12 })
	for _, c := range []struct {
		kind    datasets.Kind
		dsl     string
		measure func(outcome) float64
		least   float64
		over    string // a workflow whose own measure is added to least
	}{
		{qa, "Plan", hasSteps, 0.8, ""},
		{qa, "Decompose", hasSteps, 0.8, ""},
		{qa, "AnswerGenerate", score, 0.6, ""},
		{math, "Custom", score, 0.1, "AnswerGenerate"},
		{math, "Programmer", score, 0.25, "Custom"},
		{code, "Programmer", score, 0.6, ""},
		{code, "Programmer -> Test", rightVerdict, 0.85, ""},
		{math, "Custom -> Review", rightVerdict, 0.6, ""},
		{math, "Custom -> Verify", rightVerdict, 0.75, ""},
		{math, "Custom -> Review ? Revise", score, 0.1, "Custom"},
		{math, "[Custom, Programmer, Programmer] -> ScEnsemble", score, 0.2, "Custom"},
		{qa, "[Programmer, AnswerGenerate] -> Aggregate", score, 0.2, "Programmer"},
		{math, "Custom -> Format", bare, 0.9, ""},
	} {
		if c.over != "" {
			c.least += mean(run(c.kind, c.over), c.measure)
		}
		got := mean(run(c.kind, c.dsl), c.measure)
		t.Logf("%s on %s: %.2f, of at least %.2f", c.dsl, c.kind, got, c.least)
		if got < c.least {
			t.Errorf("%s does not do its job on %s", c.dsl, c.kind)
		}
	}
}
