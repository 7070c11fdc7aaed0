package canvas_test

import (
	"context"
	"testing"
	"time"

	"flowcanvas/canvas"
	"flowcanvas/executor"
	"flowcanvas/internal/sandbox"
	"flowcanvas/operators"
)

// slowPython says that each program took a minute.
type slowPython struct{ python }

func (slowPython) RunTimed(context.Context, sandbox.Program) (sandbox.Result, time.Duration, error) {
	return sandbox.Result{}, time.Minute, nil
}

func TestCostAndLatencyAreThoseOfAnEmptyCache(t *testing.T) {
	strong := asker("Strong", 1)
	strong.Executor = "openai:strong"
	runner := operators.Operator{Name: "Runner", Role: operators.Solver, Run: func(ctx context.Context, c operators.Call) (operators.Value, error) {
		_, err := c.Run(ctx, sandbox.Program{Code: "pass"})
		return operators.Value{}, err
	}}
	library := operators.Library{asker("Once", 1), asker("Twice", 2), strong, runner}
	s := canvas.Engine{Library: library, Sandbox: slowPython{}, Executor: model(func(r executor.Request) (executor.Reply, error) {
		if r.Executor == strong.Executor && r.Temperature == 0 { // another executor's request is no repeat
			return executor.Reply{PromptTokens: 7, OutputTokens: 9, Truncated: true, Dollars: 0.2, Elapsed: 5 * time.Second, Cached: true}, nil
		}
		return executor.Reply{PromptTokens: 7, OutputTokens: 3, Dollars: 0.1, Elapsed: time.Second, Cached: true}, nil
	})}.Session(problem)
	for _, step := range []struct {
		dsl     string
		cost    canvas.Cost
		latency time.Duration
	}{
		{"[Once, Twice]", canvas.Cost{Calls: 3, Tokens: 30, OutputTokens: 9, Dollars: 0.3}, 2 * time.Second},
		{"[Once, Twice] -> Strong -> Runner", canvas.Cost{Calls: 4, Tokens: 46, OutputTokens: 18, Truncated: 1, Programs: 1, Dollars: 0.5}, 67 * time.Second},
		{"Runner -> Strong -> [Once, Twice]", canvas.Cost{Calls: 4, Tokens: 46, OutputTokens: 18, Truncated: 1, Programs: 1, Dollars: 0.5}, 67 * time.Second},
	} {
		if r := run(t, s, parse(t, step.dsl, library)); r.Cost != step.cost || s.Cost() != step.cost || s.Latency() != step.latency {
			t.Errorf("%s: %+v alone, %+v in all, %v", step.dsl, r.Cost, s.Cost(), s.Latency())
		}
	}
}
