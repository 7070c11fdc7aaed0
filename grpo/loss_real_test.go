//go:build real

package grpo

import (
	"bytes"
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"testing"

	"flowcanvas/internal/lm"
)

func TestRealLossesMatchTRL(t *testing.T) {
	type batch struct {
		Settings   map[string]any `json:"settings"`
		New        [][]float32    `json:"new"`
		Old        [][]float32    `json:"old"`
		Reference  [][]float32    `json:"reference"`
		Advantages [][]float64    `json:"advantages"`
		objective  objective
		scores     [][]lm.Score
	}
	rng := rand.New(rand.NewPCG(1, 2))
	var batches []*batch
	for _, loss := range losses {
		c := Config{Loss: loss, Beta: 0.04}
		c.Clip, c.ClipHigh = loss.Clips()
		b := &batch{objective: objective{Config: c}, Settings: map[string]any{
			"loss_type":                 map[Loss]string{TokenLoss: "dapo", DAPO: "dapo", GRPO: "grpo", GSPO: "grpo", DrGRPO: "dr_grpo"}[loss],
			"importance_sampling_level": map[bool]string{false: "token", true: "sequence"}[loss == GSPO],
			"epsilon_low":               c.Clip, "epsilon_high": c.ClipHigh, "beta": c.Beta, "max_completion_length": choiceBudget,
		}}
		for range 12 {
			s := chosen(1+rng.IntN(20), rng.NormFloat64())
			var now, old, before []float32
			var scores, reference []lm.Score
			for j := range s.Choices {
				if loss != GSPO { // where TRL takes one advantage for a rollout
					s.Advantages[j] = rng.NormFloat64()
				}
				old, now, before = append(old, -1), append(now, float32(-1+0.3*rng.NormFloat64())), append(before, float32(-1+0.3*rng.NormFloat64()))
				scores, reference = append(scores, lm.Score{LogProb: now[j]}), append(reference, lm.Score{LogProb: before[j]})
			}
			b.New, b.Old, b.Reference, b.Advantages, b.scores = append(b.New, now), append(b.Old, old), append(b.Reference, before), append(b.Advantages, s.Advantages), append(b.scores, scores)
			o := &b.objective
			o.samples, o.reference, o.choices = append(o.samples, s), append(o.reference, reference), o.choices+len(now)
		}
		batches = append(batches, b)
	}

	trl := exec.CommandContext(t.Context(), os.Getenv("CANVAS_PEER_PYTHON"), "testdata/trl_loss.py", "HuggingFaceTB/SmolLM2-135M-Instruct")
	trl.Stdin, trl.Stderr = bytes.NewReader(must(json.Marshal(batches))), os.Stderr
	var want []struct {
		Loss     float64
		Gradient [][]float64
	}
	if err := json.Unmarshal(must(trl.Output()), &want); err != nil {
		t.Fatal(err)
	}
	for k, b := range batches {
		var total, gap float64
		for i, scores := range b.scores {
			loss, grad := b.objective.loss(i, scores)
			total += loss
			for j, g := range grad {
				gap = max(gap, math.Abs(float64(g.LogProb)-want[k].Gradient[i][j]))
			}
		}
		if clipped := b.objective.stats.ClipFraction; math.Abs(total-want[k].Loss) > 1e-7 || gap > 1e-7 || clipped == 0 || clipped > 0.99 {
			t.Errorf("%s: loss %v against TRL's %v, gradients differ by %v, %v clipped", losses[k], total, want[k].Loss, gap, clipped)
		}
	}
}
