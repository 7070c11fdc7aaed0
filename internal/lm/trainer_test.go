package lm

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"flowcanvas/internal/kernel"
	"flowcanvas/internal/lm/lmtest"
)

func TestSamplerAndTrainerAgree(t *testing.T) {
	for _, architecture := range lmtest.Architectures {
		for _, p := range []Precision{F32, BF16} {
			a := trained(tiny(t, architecture, p), allTargets)
			trainer := must(NewTrainer(a))
			seqs := playGroup(t, trainer.Sampler, 6, 0.6)
			for i, scores := range must(trainer.Scores(t.Context(), a, seqs, 0.6)) {
				for j, c := range seqs[i].Choices {
					if scores[j].LogProb != c.LogProb {
						t.Fatalf("%s %s: choice %d of %d: trainer %v, sampler %v", architecture, p, j, i, scores[j].LogProb, c.LogProb)
					}
				}
			}
		}
	}
}

func TestGradientMatchesFiniteDifferences(t *testing.T) {
	for _, architecture := range lmtest.Architectures {
		for _, targets := range [][]string{allTargets, {"v_proj"}, {"up_proj"}} {
			a := trained(tiny(t, architecture, F32), targets)
			trainer := must(NewTrainer(a))
			seqs := playGroup(t, trainer.Sampler, 4, 0.8)
			seqs[0].Choices[0].Target = []float32{0.2, 0.5, 0.3}
			seqs[1].Choices[0].Aside, seqs[2].Choices[3].Aside = 1, 2
			_, grad, err := trainer.Gradient(t.Context(), seqs, 0.8, weighted)
			if err != nil {
				t.Fatal(err)
			}
			rng := rand.New(rand.NewPCG(5, 6))
			for patch := range a.all {
				// Random weights on the gradient's own signs give a slope far above the noise.
				direction := make([]float32, len(grad))
				for i := patch.lo; i < patch.hi; i++ {
					direction[i] = float32(math.Copysign(rng.Float64(), float64(grad[i])))
				}
				const h = 3e-4
				lossAt := func(step float32) (loss float64) {
					moved := a.Clone()
					moved.Update(func(params []float32) { kernel.Combine(params, 1, params, step, direction) })
					for i, scores := range must(trainer.Scores(t.Context(), moved, seqs, 0.8)) {
						part, _ := weighted(i, scores)
						loss += part
					}
					return loss
				}
				want, got := (lossAt(h)-lossAt(-h))/(2*h), float64(kernel.Dot(grad, direction))
				if !(math.Abs(got-want) < 5e-3*math.Abs(want)) {
					t.Errorf("%s %s: slope %v, by differences %v", architecture, patch.parts[0].path, got, want)
				}
			}
		}
	}
}

func TestGradientIsTheSameHoweverItIsComputed(t *testing.T) {
	trainer := must(NewTrainer(trained(tiny(t, "qwen3", F32), attentionTargets)))
	gradient := func(seqs []Sequence) []float32 {
		_, grad, err := trainer.Gradient(t.Context(), seqs, 1, weighted)
		return must(grad, err)
	}
	// The recording also holds sequences that are then left out.
	seqs := playGroup(t, trainer.Sampler, 9, 1)[:6]
	recorded, recomputed := gradient(seqs), gradient(seqs)
	if !slices.Equal(recorded, recomputed) {
		t.Errorf("recorded and recomputed gradients differ by %v", relativeError(recorded, recomputed))
	}
	trainer.batchRows = 20 // less than one sequence
	trainer.resize(20)
	playGroup(t, trainer.Sampler, 6, 1)
	if e := relativeError(gradient(seqs), recorded); !(e < 1e-5) {
		t.Errorf("split batches differ by %v", e)
	}
}

func TestOnlyChoicesCarryLoss(t *testing.T) {
	trainer := must(NewTrainer(trained(tiny(t, "llama", F32), attentionTargets)))
	tokens := randomTokens(1, 30)
	gradient := func(seqs ...Sequence) (float64, []float32) {
		loss, grad, err := trainer.Gradient(t.Context(), seqs, 1, weighted)
		return loss, must(grad, err)
	}
	if loss, grad := gradient(Sequence{Tokens: tokens}); loss != 0 || kernel.Dot(grad, grad) != 0 {
		t.Errorf("no choices gave loss %v and a gradient", loss)
	}
	choice := []Choice{{At: 1}}
	wantLoss, want := gradient(Sequence{tokens[:2], choice})
	if loss, got := gradient(Sequence{tokens, choice}, Sequence{Tokens: tokens}); loss != wantLoss || !slices.Equal(got, want) || loss == 0 {
		t.Errorf("masked tokens changed the loss from %v to %v, or the gradient", wantLoss, loss)
	}
	illegal := Sequence{tokens, []Choice{{At: 1, Legal: Legal{Only: []int32{201}}}}}
	if _, _, err := trainer.Gradient(t.Context(), []Sequence{illegal}, 1, weighted); err == nil {
		t.Error("an illegal choice was accepted")
	}
}
