package grpo

import (
	"math"

	"flowcanvas/internal/lm"
)

// Loss names a variant of the clipped objective.
type Loss string

// The variants.
const (
	TokenLoss Loss = "token"   // the mean over all the batch's choices
	GRPO      Loss = "grpo"    // the mean over rollouts of each one's mean
	DrGRPO    Loss = "dr-grpo" // the sum over a fixed budget, with advantages that are not divided by their spread
	DAPO      Loss = "dapo"    // TokenLoss, with more room for a ratio to rise
	GSPO      Loss = "gspo"    // GRPO, with one ratio for a whole rollout
)

var losses = []Loss{TokenLoss, GRPO, DrGRPO, DAPO, GSPO}

// Clips returns the published values of [Config.Clip] and [Config.ClipHigh].
func (l Loss) Clips() (low, high float64) {
	switch l {
	case DAPO:
		return 0.2, 0.28
	case GSPO:
		return 3e-4, 4e-4
	}
	return 0.2, 0.2
}

// choiceBudget is Dr. GRPO's fixed length: about the choices of an episode that uses all its turns.
const choiceBudget = 64

// sample is a sequence with an advantage for each of its choices.
type sample struct {
	lm.Sequence
	Advantages []float64
	Lessons    []lm.Choice // the teacher's, at the same places
}

// Stats describes an update. All but the last two are means over choices.
type Stats struct {
	Loss         float64 `json:"loss"`
	KL           float64 `json:"kl"`
	Entropy      float64 `json:"entropy"`
	ClipFraction float64 `json:"clip_fraction"`
	LogProbGap   float64 `json:"logprob_gap"` // the largest between sampler and trainer
	GradNorm     float64 `json:"grad_norm"`   // before clipping
}

// objective is the loss of one batch. With ρ = π/π_sampler and d = log π_ref − log π,
// it is a weighted sum over all the batch's choices of
//
//	−min(ρA, clip(ρ, 1−ε, 1+ε′)·A) + β·ρ·(eᵈ − d − 1) − c·entropy.
//
// The factor ρ makes the second term's gradient that of KL(π‖π_ref). Under GSPO the
// first term's ρ is the geometric mean over the rollout, and each choice keeps its own
// advantage and gradient. That is the paper's GSPO-token, and GSPO when advantages are equal.
type objective struct {
	Config
	samples   []sample
	reference [][]lm.Score // for the first samples, or all
	choices   int
	openBonus bool // whether choices over the whole vocabulary earn the entropy bonus

	stats    Stats
	compared int // choices that have a reference
}

// maxLogRatio keeps the KL estimate finite.
const maxLogRatio = 20

func (o *objective) loss(i int, scores []lm.Score) (loss float64, grad []lm.Score) {
	n, grad := float64(o.choices), make([]lm.Score, len(scores))
	weight, meanLogRatio := o.weight(len(scores)), 0.0
	for j, score := range scores {
		meanLogRatio += float64(score.LogProb-o.samples[i].Choices[j].LogProb) / float64(len(scores))
	}
	for j, score := range scores {
		choice, advantage := o.samples[i].Choices[j], o.samples[i].Advantages[j]
		logRatio := float64(score.LogProb - choice.LogProb)
		ratio := math.Exp(logRatio)

		judged := ratio
		if o.Loss == GSPO {
			judged = math.Exp(meanLogRatio)
		}
		value, slope := -judged*advantage, -judged*advantage
		if clipped := -min(max(judged, 1-o.Clip), 1+o.ClipHigh) * advantage; clipped > value {
			value, slope = clipped, 0
			o.stats.ClipFraction += 1 / n
		}
		if i < len(o.reference) {
			d := min(max(float64(o.reference[i][j].LogProb-score.LogProb), -maxLogRatio), maxLogRatio)
			kl := math.Expm1(d) - d
			value, slope = value+o.Beta*ratio*kl, slope-o.Beta*ratio*d
			o.stats.KL, o.compared = o.stats.KL+kl, o.compared+1
		}
		// A bonus on free text would only turn it into noise.
		if choice.Legal.Only != nil || o.openBonus {
			value, grad[j].Entropy = value-o.Entropy*float64(score.Entropy), float32(-o.Entropy*weight)
		}
		loss, grad[j].LogProb = loss+value*weight, float32(slope*weight)
		o.stats.Entropy += float64(score.Entropy) / n
		o.stats.LogProbGap = max(o.stats.LogProbGap, math.Abs(logRatio))
	}
	return loss, grad
}

// weight is the share of the loss that each choice has, in a rollout with so many.
func (o *objective) weight(choices int) float64 {
	switch o.Loss {
	case GRPO, GSPO:
		return 1 / float64(len(o.samples)*choices)
	case DrGRPO:
		return 1 / float64(len(o.samples)*choiceBudget)
	}
	return 1 / float64(o.choices)
}

// imitation is the warm start's loss: the mean cross-entropy of the choices.
func imitation(seqs []lm.Sequence) lm.Objective {
	n := countChoices(seqs)
	return func(_ int, scores []lm.Score) (loss float64, grad []lm.Score) {
		for _, score := range scores {
			loss, grad = loss-float64(score.LogProb)/float64(n), append(grad, lm.Score{LogProb: -1 / float32(n)})
		}
		return loss, grad
	}
}

func countChoices(seqs []lm.Sequence) (n int) {
	for _, s := range seqs {
		n += len(s.Choices)
	}
	return n
}
