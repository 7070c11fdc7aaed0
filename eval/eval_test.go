package eval

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"flowcanvas/canvas"
	"flowcanvas/datasets"
	"flowcanvas/env"
	"flowcanvas/executor"
	"flowcanvas/operators"
	"flowcanvas/reward"
)

// flaky is right, unless the prompt mentions what it fails on.
type flaky string

func (flaky) Identity() string { return "flaky" }
func (f flaky) Complete(_ context.Context, r executor.Request) (executor.Reply, error) {
	if strings.Contains(r.Messages[len(r.Messages)-1].Content, string(f)) {
		return executor.Reply{}, errors.New("connection refused")
	}
	return executor.Reply{Text: "The answer is 42.", PromptTokens: 90, OutputTokens: 10, Cached: true}, nil
}

func run(t *testing.T, failOn flaky) (Result, error) {
	rules, _ := reward.Preset("default")
	c, err := Baseline("cot", env.Config{Engine: canvas.Engine{Library: operators.Builtin(), Executor: failOn}, Rules: rules})
	if err != nil {
		t.Fatal(err)
	}
	tasks := make([]datasets.Task, 10)
	for i := range tasks {
		tasks[i] = datasets.Task{
			Source: fmt.Sprint("half", i/5), Gold: datasets.Gold{Answers: []string{"42"}},
			Problem: datasets.Problem{Kind: datasets.Math, Text: fmt.Sprint("Puzzle ", i)},
		}
	}
	return Run(t.Context(), c, tasks, 0, func() {})
}

func TestErrorsStayInTheDenominator(t *testing.T) {
	r, err := run(t, "Puzzle 7")
	if err != nil || r.Score != 0.9 || r.Errors != 1 || r.Tokens != 90 || r.Parts[0].Score != 1 || r.Parts[1].Score != 0.8 {
		t.Fatalf("%+v, %v", r, err)
	}
	if math.Abs(r.ScoreCI[0]-0.5958) > 1e-4 || math.Abs(r.ScoreCI[1]-0.9821) > 1e-4 {
		t.Errorf("interval %v", r.ScoreCI)
	}
	var table strings.Builder
	if err := WriteTable(&table, []Result{r}); err != nil || !strings.Contains(table.String(), "1 of 10 tasks could not run") || !strings.Contains(table.String(), "connection refused") {
		t.Errorf("%v\n%s", err, &table)
	}
}

func TestAnOutageIsNoScore(t *testing.T) {
	if r, err := run(t, "Puzzle"); err == nil || !strings.Contains(err.Error(), "connection refused") {
		t.Errorf("%+v, %v", r, err)
	}
}
