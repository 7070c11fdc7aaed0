package policy

import (
	"context"
	"strings"
	"testing"

	"flowcanvas/env"
)

// route recommends its actions in turn.
type route struct {
	actions []string
	weight  float64
}

func (route) Version() string { return "route" }
func (r route) Advise(_ context.Context, s env.Situation) (env.Advice, error) {
	action := r.actions[min(len(s.Steps), len(r.actions)-1)]
	return env.Advice{Text: action, Actions: []string{"add Absent", action}, Weight: r.weight, Tokens: 1000}, nil
}

func TestALocalDesignerLeansToAdviceByItsWeight(t *testing.T) {
	const want = "Plan -> Custom -> Verify ? Revise : done"
	for weight, follows := range map[float64]bool{0: false, 50: true} {
		d := newTestDesigner(t, Style{})
		d.Env = d.Env.WithAdvisor(route{[]string{"add Custom", "if Verify Revise", "add Plan at 0", "finish"}, weight})
		got := must(d.Rollout(t.Context(), task, seeded(1)))
		if (got.DSL == want) != follows || got.Guide != "route" || got.DesignerTokens != len(got.Tokens)+got.GuideTokens || got.GuideTokens == 0 {
			t.Errorf("weight %v: %+v", weight, got.Episode)
		}
		if !strings.Contains(d.words.Decode(got.Tokens), "advice: add Custom") {
			t.Error("the advice is not in the transcript")
		}
	}
}

func TestARemoteDesignerReadsAdviceAndMayIgnoreIt(t *testing.T) {
	model := &player{turns: []string{"add Custom", "default", "finish"}}
	got := must(Remote{Env: offering().WithAdvisor(route{actions: []string{"add Plan"}}), Executor: model}.Play(t.Context(), task, nil))
	if got.DSL != "Custom" || got.DesignerTokens != 2300 || !strings.Contains(model.last.Messages[1].Content, "advice: add Plan") {
		t.Errorf("%+v", got)
	}
}
