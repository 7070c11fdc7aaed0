// Package reward scores a workflow and its answer:
//
//	R = −1 + S + [S ≥ threshold]·answer·(1 − λ·min(tokens/budget, 1))
//
// S, from [Rules.Structure], rewards a workflow for having a checker, a formatter,
// enough operators and a control structure. The answer's score comes from [Grade],
// the only code that sees a task's gold answer. [Rules.Parts] combines the two
// with the cost.
package reward

import (
	"errors"
	"fmt"
	"math"

	"flowcanvas/canvas"
)

// Weights are the shares of S. They sum to 1, or are all 0, which makes S always 1.
type Weights struct {
	Checker float64 `json:"checker"`
	Format  float64 `json:"format"`
	Size    float64 `json:"size"`
	Control float64 `json:"control"`
}

// Rules are the reward's settings.
type Rules struct {
	Weights   Weights `json:"weights"`
	Size      int     `json:"size"`      // operators that earn the size term
	Threshold float64 `json:"threshold"` // the S that releases the answer's share
	Lambda    float64 `json:"lambda"`    // the share of the answer lost at the full budget
	Budget    int     `json:"budget"`    // executor tokens
	// Presence counts every operator and structure, even one that cannot affect the answer.
	Presence bool `json:"presence"`
	// StrictFinish refuses to finish until the gate is passed.
	StrictFinish bool `json:"strict_finish"`
}

// Preset returns the rules named "default", "paper" (FlowSteer's) or "lean" (no S and no gate).
func Preset(name string) (Rules, error) {
	r := Rules{Weights: Weights{0.2, 0.2, 0.2, 0.4}, Size: 4, Threshold: 1, Lambda: 0.3, Budget: 4000}
	switch name {
	case "default":
	case "paper":
		r.Size, r.Lambda, r.Presence, r.StrictFinish = 6, 0, true, true
	case "lean":
		r.Weights, r.Threshold = Weights{}, 0
	default:
		return Rules{}, fmt.Errorf("no rules named %q; use default, paper or lean", name)
	}
	return r, nil
}

// Validate names the first setting that is out of range.
func (r Rules) Validate() error {
	w := r.Weights
	for _, share := range []struct {
		name  string
		value float64
	}{
		{"the checker weight", w.Checker}, {"the format weight", w.Format}, {"the size weight", w.Size},
		{"the control weight", w.Control}, {"the threshold", r.Threshold}, {"lambda", r.Lambda},
	} {
		if math.IsNaN(share.value) || share.value < 0 || share.value > 1 {
			return fmt.Errorf("%s is %v; it must be from 0 to 1", share.name, share.value)
		}
	}
	switch sum := round(w.Checker + w.Format + w.Size + w.Control); {
	case sum != 0 && sum != 1:
		return fmt.Errorf("the weights sum to %v; they must sum to 1, or all be 0", sum)
	case r.Size < 1 || r.Size > canvas.MaxOperators:
		return fmt.Errorf("the size is %d; it must be from 1 to %d operators", r.Size, canvas.MaxOperators)
	case r.Budget < 1:
		return errors.New("the budget must be at least 1 token")
	}
	return nil
}

// round removes the error of a sum of decimal fractions, so that it can equal a threshold.
func round(x float64) float64 { return math.Round(x*1e9) / 1e9 }

// Parts is a reward and what it was made from.
type Parts struct {
	Reward    float64 `json:"reward"`
	Structure float64 `json:"structure"`
	Answer    float64 `json:"answer"` // the grader's score, whether or not the gate was passed
	Gate      bool    `json:"gate"`
	Tokens    int     `json:"tokens"`
}

// Parts computes the reward.
func (r Rules) Parts(s Structure, answer float64, tokens int) Parts {
	p := Parts{Reward: round(s.S - 1), Structure: s.S, Answer: answer, Gate: s.Gate, Tokens: tokens}
	if p.Gate {
		p.Reward += r.Payoff(p)
	}
	return p
}

// Payoff is the answer's share of the reward, as if the gate were passed.
func (r Rules) Payoff(p Parts) float64 {
	return p.Answer * (1 - r.Lambda*min(float64(p.Tokens)/float64(r.Budget), 1))
}
