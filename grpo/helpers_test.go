package grpo

import (
	"context"
	"testing"

	"flowcanvas/canvas"
	"flowcanvas/datasets"
	"flowcanvas/env"
	"flowcanvas/executor"
	"flowcanvas/internal/lm"
	"flowcanvas/internal/lm/lmtest"
	"flowcanvas/internal/rundir"
	"flowcanvas/operators"
	"flowcanvas/policy"
	"flowcanvas/reward"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func attentionLoRA(rank int) lm.LoRA {
	return lm.LoRA{Rank: rank, Alpha: float64(2 * rank), Targets: []string{"q_proj", "k_proj", "v_proj", "o_proj"}}
}

func tinyModel(t *testing.T) *lm.Model {
	return must(lm.Load(t.Context(), lmtest.Write(t, "llama"), lm.Options{Precision: lm.F32}))
}

// answerer is an executor that replies with what the function returns.
type answerer func(context.Context) (string, error)

func (answerer) Identity() string { return "test" }
func (a answerer) Complete(ctx context.Context, _ executor.Request) (executor.Reply, error) {
	text, err := a(ctx)
	return executor.Reply{Text: text, PromptTokens: 9, OutputTokens: 1}, err
}

func knows(context.Context) (string, error) { return "42", nil }

// newJob trains a tiny model on a canvas with two solvers, of which only Good is right.
func newJob(t *testing.T, model *lm.Model, turns int, answer answerer) Job {
	solver := func(name, spoil string) operators.Operator {
		return operators.Operator{Name: name, Role: operators.Solver, Run: func(ctx context.Context, c operators.Call) (operators.Value, error) {
			reply, err := c.Complete(ctx, executor.Request{})
			return operators.Value{Text: reply.Text + spoil}, err
		}}
	}
	card := policy.Card{Style: policy.Style{ThinkTokens: 3, PromptTokens: 3}, Rules: must(reward.Preset("lean")), MaxTurns: turns}
	job := Job{
		Config: Defaults(), Model: model, LoRA: attentionLoRA(4), Card: card, Dir: must(rundir.Create(t.TempDir())),
		Env: must(env.New(env.Config{
			Engine: canvas.Engine{Library: operators.Library{solver("Good", ""), solver("Bad", "0")}, Executor: answer},
			Rules:  card.Rules, MaxTurns: card.MaxTurns,
		})),
		Paid: func() int64 { return 0 }, OnWarm: func(int, float64) {}, OnStep: func(Metrics) {},
	}
	t.Cleanup(func() { job.Dir.Close() })
	job.Steps, job.WarmSteps, job.Tasks, job.Group, job.Rate = 4, 3, 2, 4, 5e-3
	job.Data = make([]datasets.Set, 1)
	for _, text := range []string{"6 * 7?", "40 + 2?", "50 - 8?"} {
		job.Data[0].Tasks = append(job.Data[0].Tasks, datasets.Task{ID: text, Problem: datasets.Problem{Kind: datasets.Math, Text: text}, Gold: datasets.Gold{Answers: []string{"42"}}})
	}
	return job
}

// train runs a job to its end and returns each step's metrics.
func train(t *testing.T, job Job) (steps []Metrics) {
	job.OnStep = func(m Metrics) { steps = append(steps, m) }
	if err := Train(t.Context(), job); err != nil {
		t.Fatal(err)
	}
	return steps
}
