package policy

import (
	"context"
	"errors"
	"testing"
	"time"

	"flowcanvas/canvas"
	"flowcanvas/env"
	"flowcanvas/executor"
	"flowcanvas/operators"
	"flowcanvas/reward"
)

// player is a chat model that gives its turns in order, and then fails.
type player struct {
	turns []string
	err   error
	last  executor.Request
}

func (*player) Identity() string { return "player" }
func (p *player) Complete(_ context.Context, req executor.Request) (executor.Reply, error) {
	p.last = req
	if n := len(req.Messages)/2 - 1; n < len(p.turns) {
		return executor.Reply{Text: p.turns[n], PromptTokens: 95, OutputTokens: 5, Dollars: 0.25, Elapsed: time.Second}, nil
	}
	return executor.Reply{}, p.err
}

func offering(only ...string) *env.Env {
	library := must(operators.Set{Only: only}.Library(canvas.ValidName)).WithoutSandbox()
	return must(env.New(env.Config{Engine: canvas.Engine{Library: library, Executor: forger{}}, Rules: must(reward.Preset("default"))}))
}

func TestARemoteDesignerReadsTheCanvasAndMayErr(t *testing.T) {
	e, model := offering(), &player{turns: []string{"add Cutsom", "add Custom\n", "default", "finish"}}
	got := must(Remote{Env: e, Executor: model, Spec: "openai:m"}.Play(t.Context(), task, nil))
	if got.DSL != "Custom" || got.Turns[0].Accepted || got.DesignerTokens != 400 || got.Cost.Tokens != 10 || got.Cost.Dollars != 1 || got.Latency != 4*time.Second {
		t.Errorf("%+v", got)
	}
	if model.last.Executor != "openai:m" || model.last.Messages[0].Content != e.Instructions() {
		t.Errorf("%+v", model.last)
	}
	for i, turn := range got.Turns {
		if shown := model.last.Messages[1+2*i]; shown.Content != turn.Observation {
			t.Errorf("turn %d showed %q", i, shown)
		}
	}
}

func TestARemoteDesignersFullContextIsNoOutage(t *testing.T) {
	model := &player{turns: []string{"add Custom", "default"}, err: executor.ErrTooLong}
	designer := Remote{Env: offering(), Executor: model}
	if got := must(designer.Play(t.Context(), task, nil)); got.Stop != env.TokenLimit || got.DSL != "Custom" {
		t.Errorf("%+v", got)
	}
	model.err = executor.ErrHalted
	if got, err := designer.Play(t.Context(), task, nil); !errors.Is(err, executor.ErrHalted) || got.DesignerTokens != 200 {
		t.Errorf("%+v, %v", got, err)
	}
}

func TestRandomEpisodesAreLegalWithAnyOperators(t *testing.T) {
	for _, only := range [][]string{nil, {"Custom"}, {"Custom", "Review"}} {
		for seed := range 10 {
			for _, turn := range must(Random{offering(only...)}.Play(t.Context(), task, seeded(seed))).Turns {
				if !turn.Accepted {
					t.Errorf("%v, seed %d: %q was rejected", only, seed, turn.Action)
				}
			}
		}
	}
}
