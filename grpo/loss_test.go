package grpo

import (
	"math"
	"slices"
	"testing"

	"flowcanvas/env"
	"flowcanvas/internal/lm"
	"flowcanvas/reward"
)

func near(a, b float64) bool { return math.Abs(a-b) < 1e-4 }

func chosen(n int, advantage float64) sample {
	c := lm.Choice{LogProb: -1, Legal: lm.Legal{Only: []int32{1, 2}}}
	return sample{Sequence: lm.Sequence{Choices: slices.Repeat([]lm.Choice{c}, n)}, Advantages: slices.Repeat([]float64{advantage}, n)}
}

func TestLossDividesByChosenTokens(t *testing.T) {
	masked := sample{Sequence: lm.Sequence{Tokens: make([]int32, 90)}}
	samples := []sample{chosen(10, 2), masked}
	o := objective{samples: samples, choices: countChoices([]lm.Sequence{samples[0].Sequence, masked.Sequence})}
	if loss, grad := o.loss(0, slices.Repeat([]lm.Score{{LogProb: -1}}, 10)); !near(loss, -2) || !near(float64(grad[0].LogProb), -0.2) {
		t.Errorf("loss %v, slope %v", loss, grad[0])
	}
	l := must(NewLearner(Defaults(), must(tinyModel(t).NewAdapter(attentionLoRA(2), stream(0, 0, 0, 0)))))
	if stats := must(l.learn(t.Context(), []sample{masked, masked}, 1e-3, 0.2)); stats != (Stats{}) {
		t.Errorf("all masked: %+v", stats)
	}
}

func TestLossSlopesMatchFiniteDifferences(t *testing.T) {
	for _, c := range []struct {
		advantage float64
		logProb   float32
		clipped   bool
	}{{1, -1.05, false}, {1, -0.5, true}, {1, -1.5, false}, {-1, -1.5, true}, {-1, -0.5, false}} {
		at := func(s lm.Score) (float64, lm.Score, Stats) {
			o := objective{
				Config:  Config{Clip: 0.2, ClipHigh: 0.2, Beta: 0.3, Entropy: 0.07},
				samples: []sample{chosen(1, c.advantage)}, reference: [][]lm.Score{{{LogProb: -2}}}, choices: 1,
			}
			loss, grad := o.loss(0, []lm.Score{s})
			return loss, grad[0], o.stats
		}
		const h = 1.0 / 256
		loss, grad, stats := at(lm.Score{LogProb: c.logProb})
		up, _, _ := at(lm.Score{LogProb: c.logProb + h})
		down, _, _ := at(lm.Score{LogProb: c.logProb - h})
		spread, _, _ := at(lm.Score{LogProb: c.logProb, Entropy: 1})
		if !near(float64(grad.LogProb), (up-down)/(2*h)) || !near(float64(grad.Entropy), spread-loss) || (stats.ClipFraction == 1) != c.clipped {
			t.Errorf("%+v: gradient %+v, by differences %v and %v; %+v", c, grad, (up-down)/(2*h), spread-loss, stats)
		}
	}
}

func TestGroupAdvantages(t *testing.T) {
	equal := slices.Repeat([]float64{0.35}, 7)
	if got := TokenLoss.groupAdvantages(equal); slices.Max(got) != 0 || slices.Min(got) != 0 {
		t.Errorf("equal rewards: %v", got)
	}
	if got := TokenLoss.groupAdvantages(append(equal, 0.95)); got[7] <= 1 || got[7] > 2.7 || got[0] >= 0 {
		t.Errorf("one better: %v", got)
	}
	if got := TokenLoss.groupAdvantages([]float64{0, 1}); !slices.Equal(got, []float64{-1, 1}) {
		t.Errorf("right and wrong: %v", got)
	}
	if got := DrGRPO.groupAdvantages([]float64{0, 1}); !slices.Equal(got, []float64{-0.5, 0.5}) {
		t.Errorf("Dr. GRPO: %v", got)
	}
}

func TestWithoutTheTokenMaskFeedbackCarriesLoss(t *testing.T) {
	l := must(NewLearner(Defaults(), must(tinyModel(t).NewAdapter(attentionLoRA(2), stream(0, 0, 0, 0)))))
	s := chosen(2, 1)
	s.Tokens, s.Choices[0].At, s.Choices[1].At, s.Advantages[1] = []int32{5, 6, 1, 7, 8, 2, 9}, 2, 5, -1
	got := must(l.unmask(t.Context(), []sample{s}))[0]
	if want := []float64{1, 1, 1, -1, -1}; !slices.Equal(got.Advantages, want) {
		t.Fatalf("advantages %v, want %v", got.Advantages, want)
	}
	for i, c := range got.Choices {
		if sampled := i == 0 || i == 3; c.At != 2+i || (c.LogProb == -1) != sampled || (c.Legal.Only != nil) != sampled || c.LogProb >= 0 {
			t.Errorf("choice %d is %+v", i, c)
		}
	}
}

func TestEditCredit(t *testing.T) {
	rules, config := must(reward.Preset("default")), Defaults()
	config.OperatorCost = 0.03
	play := func(solver string, answer float64, gate bool) *rollout {
		r := &rollout{grades: []env.EditGrade{
			{Parts: reward.Parts{Answer: answer}, Operators: 1},
			{Parts: reward.Parts{Answer: answer, Structure: 0.6}, Operators: 3},
		}}
		r.Parts.Gate = gate
		r.Turns = []env.Turn{{Action: solver}, {Action: "default"}, {Action: "if", Edit: 1}, {Action: "finish", Edit: env.NoEdit}}
		return r
	}
	mended := play("a", 1, true)
	mended.grades[0].Parts.Answer = 0
	for _, c := range []struct {
		name  string
		group []*rollout
		want  []float64 // the first rollout's advantages, over the edit weight
	}{
		{"alone, an edit gets its own change, and the first the final structure", []*rollout{play("a", 1, true)}, []float64{1.51, 1.51, 0.54, 0}},
		{"the first gets the final answer too", []*rollout{mended}, []float64{1.51, 1.51, 1.54, 0}},
		{"the gate holds back the answer", []*rollout{play("a", 1, false)}, []float64{0.51, 0.51, 0.54, 0}},
		{"what peers gain too is no advantage", []*rollout{play("a", 1, true), play("b", 0, true)}, []float64{1, 1, 0, 0}},
	} {
		config.assignCredit(rules, [][]*rollout{c.group})
		if got := c.group[0].turnAdvantages; !slices.EqualFunc(got, c.want, func(a, b float64) bool { return near(a, config.EditWeight*b) }) {
			t.Errorf("%s: %v", c.name, got)
		}
	}
	group := []*rollout{play("a", 1, true), play("b", 0, true)}
	config.Credit, group[0].Parts.Reward = OutcomeCredit, 1
	if config.assignCredit(rules, [][]*rollout{group}); !slices.Equal(group[1].turnAdvantages, []float64{-1, -1, -1, -1}) {
		t.Errorf("outcome credit: %v", group[1].turnAdvantages)
	}
}

func TestFreeTextIsChargedOnceAndWeighsAsOneChoice(t *testing.T) {
	r, offer := &rollout{turnAdvantages: []float64{1}}, lm.Legal{Only: []int32{5, 6}}
	r.Tokens, r.TurnOf = []int32{0, 5, 6, 6, 6}, []int{0, 0, 0, 0}
	r.Choices = []lm.Choice{{At: 1, Legal: offer, Aside: 1}, {At: 2, Legal: offer, Aside: 1}, {At: 3}, {At: 4}}
	if got := (Config{Credit: EditCredit, EditWeight: 2, TextCost: 0.25}).choiceAdvantages(r); !slices.Equal(got, []float64{1, 0.5, 0.5, 0.5}) {
		t.Errorf("advantages %v", got)
	}
}

func TestAdamW(t *testing.T) {
	// The first update moves by the rate, whatever the gradient's size; the second is worked by hand.
	o, params := NewAdamW(1, 0.9), []float32{1}
	o.Apply(params, []float32{4}, 0.1, 0.5)
	first := float64(params[0])
	o.Apply(params, []float32{-2}, 0.1, 0)
	if want := 0.85 - 0.1*(0.16/0.19)/math.Sqrt(0.019984/0.001999); !near(first, 0.85) || !near(float64(params[0]), want) {
		t.Errorf("moved to %v and %v, want 0.85 and %v", first, params[0], want)
	}
	grad := []float32{3, 4}
	if norm := must(clipGradient(grad, 1)); norm != 5 || !near(float64(grad[1]), 0.8) {
		t.Errorf("norm %v, clipped to %v", norm, grad)
	}
	if _, err := clipGradient([]float32{float32(math.NaN())}, 1); err == nil {
		t.Error("a NaN gradient was accepted")
	}
	if got := []float64{schedule(0, 2, 12), schedule(2, 2, 12), schedule(7, 2, 12), schedule(12, 2, 12)}; !slices.EqualFunc(got, []float64{0.5, 1, 0.55, 0.1}, near) {
		t.Errorf("schedule %v", got)
	}
}
