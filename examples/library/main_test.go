package main

import (
	"context"
	"math/rand/v2"
	"strings"
	"testing"

	"flowcanvas/executor"
	"flowcanvas/internal/lm"
	"flowcanvas/internal/lm/lmtest"
	"flowcanvas/policy"
	"flowcanvas/reward"
)

type programmer struct{}

func (programmer) Identity() string { return "programmer" }

func (programmer) Complete(context.Context, executor.Request) (executor.Reply, error) {
	return executor.Reply{Text: "```python\nprint(14 * 12)\n```"}, nil
}

func TestAnswersWithAWorkflowAndASavedDesigner(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	model, err := lm.Load(t.Context(), lmtest.Write(t, "llama"), lm.Options{Precision: lm.F32, Training: true})
	must(err)
	adapter, err := model.NewAdapter(lm.LoRA{Rank: 2, Alpha: 2, Targets: []string{"q_proj"}}, rand.New(rand.NewPCG(1, 2)))
	must(err)
	rules, _ := reward.Preset("lean")
	dir := t.TempDir()
	must(policy.Save(dir, adapter, policy.Card{Rules: rules, MaxTurns: 4, Precision: lm.F32}))

	var out strings.Builder
	must(answer(t.Context(), &out, programmer{}, []string{dir}))
	if got := out.String(); !strings.HasPrefix(got, "168 from Programmer") || strings.Count(got, " from ") != 2 {
		t.Errorf("printed %q", got)
	}
	if err := answer(t.Context(), &out, programmer{}, []string{t.TempDir()}); err == nil {
		t.Error("an empty folder gave a designer")
	}
}
