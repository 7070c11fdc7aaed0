package grpo

import (
	"errors"
	"fmt"
	"slices"
)

// Credit says which of a rollout's turns get the credit for its reward.
type Credit string

// The kinds of credit.
const (
	EditCredit    Credit = "edit"    // each edit also gets its own change in reward
	OutcomeCredit Credit = "outcome" // all turns share the group advantage, as in plain GRPO
)

// Config is a training recipe.
type Config struct {
	Seed        uint64
	Steps       int
	Tasks       int // groups in a step
	Group       int // rollouts of each task
	Temperature float64
	Focus       float64 // the chance that a task on which all workflows have scored alike gives way to another

	WarmSteps int // supervised updates before GRPO
	WarmRate  float64

	Credit        Credit
	OutcomeWeight float64 // of the group advantage, under EditCredit
	EditWeight    float64 // of an edit's change in reward
	OperatorCost  float64 // taken from that change for each operator added
	TextCost      float64 // and for a reflection or a prompt of the designer's own

	Epochs         int // updates on each batch
	Loss           Loss
	Clip, ClipHigh float64 // how far the probability ratio may fall below 1, and rise above it
	Beta           float64 // weight of the KL term
	Entropy        float64 // weight of the entropy bonus
	Imitation      float64 // weight of the teacher's lessons, at the first step
	// NoTokenMask puts loss on every token after the first observation, as an ablation.
	NoTokenMask bool

	Rate        float64 // AdamW's peak learning rate
	RampSteps   int     // steps over which it rises to that
	Momentum    float64 // its β₁
	WeightDecay float64
	MaxNorm     float64 // of the gradient
}

// Defaults is the recipe for a 135M designer and a few hundred episodes.
func Defaults() Config {
	return Config{
		Steps: 48, Tasks: 3, Group: 4, Temperature: 1, Focus: 0.75,
		WarmSteps: 80, WarmRate: 1e-3,
		Credit: EditCredit, OutcomeWeight: 0.25, EditWeight: 3, OperatorCost: 0.05, TextCost: 0.1,
		Epochs: 1, Loss: TokenLoss, Clip: 0.2, ClipHigh: 0.2, Entropy: 0.06, Imitation: 0.2,
		Rate: 4e-4, RampSteps: 3, Momentum: 0.5, WeightDecay: 0.01, MaxNorm: 1,
	}
}

// maxRollouts bounds the rollouts of one step, which are all in flight at once.
const maxRollouts = 1 << 14

// Validate names the first setting that is out of range.
func (c Config) Validate() error {
	const huge = 1e9
	for _, s := range []struct {
		name         string
		value, least float64
	}{
		{"steps", float64(c.Steps), 0}, {"tasks", float64(c.Tasks), 1}, {"group", float64(c.Group), 2},
		{"temperature", c.Temperature, 0.01}, {"warm-steps", float64(c.WarmSteps), 0}, {"warm-lr", c.WarmRate, 0},
		{"outcome-weight", c.OutcomeWeight, 0}, {"edit-weight", c.EditWeight, 0}, {"operator-cost", c.OperatorCost, 0}, {"text-cost", c.TextCost, 0},
		{"epochs", float64(c.Epochs), 1}, {"clip", c.Clip, 0}, {"clip-high", c.ClipHigh, 0}, {"beta", c.Beta, 0}, {"entropy", c.Entropy, 0},
		{"imitation", c.Imitation, 0}, {"lr", c.Rate, 0}, {"lr-warmup", float64(c.RampSteps), 0}, {"weight-decay", c.WeightDecay, 0}, {"max-grad-norm", c.MaxNorm, 1e-6},
	} {
		if !(s.value >= s.least && s.value <= huge) {
			return fmt.Errorf("%s is %v; it must be from %v to %g", s.name, s.value, s.least, huge)
		}
	}
	if !(c.Momentum >= 0 && c.Momentum < 1) {
		return errors.New("momentum must be at least 0 and below 1")
	}
	if !(c.Focus >= 0 && c.Focus <= 1) {
		return errors.New("focus must be from 0 to 1")
	}
	if c.Tasks*c.Group > maxRollouts {
		return fmt.Errorf("tasks × group must be at most %d", maxRollouts)
	}
	if !slices.Contains(losses, c.Loss) {
		return fmt.Errorf("loss must be one of %v", losses)
	}
	if c.Credit != EditCredit && c.Credit != OutcomeCredit {
		return errors.New("credit must be edit or outcome")
	}
	return nil
}
