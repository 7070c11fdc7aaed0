package scoredpo

import (
	"math"
	"slices"
	"testing"

	"flowcanvas/grpo"
	"flowcanvas/internal/lm"
	"flowcanvas/internal/lm/lmtest"
	"flowcanvas/optimize"
	"flowcanvas/optimize/optimizetest"
	"flowcanvas/policy"
)

func TestItLearnsThePlantedSolver(t *testing.T) {
	model, err := lm.Load(t.Context(), lmtest.Write(t, "llama"), lm.Options{Precision: lm.F32, Training: true})
	if err != nil {
		t.Fatal(err)
	}
	config := optimize.Student{Model: model, LoRA: lm.LoRA{Rank: 4, Alpha: 8, Targets: []string{"o_proj", "down_proj"}}, Recipe: grpo.Defaults(), OnWarm: func(int, float64) {}}
	config.Recipe.WarmSteps, config.Recipe.WarmRate, config.Recipe.Rate = 10, 0.02, 0.02
	world := &optimizetest.World{Knows: func(a optimizetest.Ask) bool { return a.Operator == "Programmer" }}
	got := optimizetest.Search{World: world, Method: Method(config), Budget: 30_000, Adjust: func(job *optimize.Job) {
		job.Config.MaxTurns, job.Card.MaxTurns = 3, 3
		job.Train[0].Tasks = job.Train[0].Tasks[:12]
	}}.Check(t)
	if got.Start.Score != 0 || got.Best.Score != 1 || got.Policy.Kind != policy.DesignerKind || !got.Policy.NoFeedback {
		t.Errorf("got %+v, saved as %+v", got.Result, got.Policy)
	}
	if _, err := model.LoadAdapter(got.Policy.Adapter); err != nil {
		t.Error(err)
	}
}

func TestLoss(t *testing.T) {
	// One pair: −log σ(0.1·(1·2 − 1·(−3))).
	if got, _ := loss([]float64{1, 0}, []float64{2, -3}); math.Abs(got-0.4740770) > 1e-6 {
		t.Errorf("one pair's loss is %v", got)
	}
	scores, ratios := []float64{0.9, 0.1, 0.1, 0.5, 0, 1}, []float64{1, -2, 0.5, 3, -1, 2}
	value, slopes := loss(scores, ratios)
	for i := range ratios {
		moved := slices.Clone(ratios)
		moved[i] += 1e-6
		if after, _ := loss(scores, moved); math.Abs((after-value)/1e-6-slopes[i]) > 1e-6 {
			t.Errorf("slope %d is %v, and measures %v", i, slopes[i], (after-value)/1e-6)
		}
	}
}
