package grpo

import (
	"math"
	"slices"

	"flowcanvas/canvas"
	"flowcanvas/env"
	"flowcanvas/reward"
)

// minSpread floors the standard deviation, so that a group whose rewards differ
// by a few tokens of cost does not look as informative as a right and a wrong answer.
const minSpread = 0.25

// groupAdvantages is (R − mean) / max(standard deviation, minSpread), and exactly
// 0 where all rewards are equal.
func groupAdvantages(rewards []float64) []float64 {
	advantages := make([]float64, len(rewards))
	if flat(rewards) {
		return advantages
	}
	var mean, variance float64
	for _, r := range rewards {
		mean += r / float64(len(rewards))
	}
	for _, r := range rewards {
		variance += (r - mean) * (r - mean) / float64(len(rewards))
	}
	for i, r := range rewards {
		advantages[i] = (r - mean) / max(math.Sqrt(variance), minSpread)
	}
	return advantages
}

func flat(rewards []float64) bool {
	return len(rewards) == 0 || slices.Min(rewards) == slices.Max(rewards)
}

// editGains returns each turn's change in reward: that of the edit it belongs to,
// less a charge for the operators that the edit added. The answer's share counts
// only if the episode passed the gate in the end.
func (c Config) editGains(rules reward.Rules, result env.Result, grades []env.EditGrade) []float64 {
	worth := func(edit int) float64 {
		if edit < 0 {
			return rules.Structure(canvas.Graph{}, nil).S
		}
		g := grades[edit]
		w := g.Parts.Structure - c.OperatorCost*float64(g.Operators)
		if result.Parts.Gate {
			w += rules.Payoff(g.Parts)
		}
		return w
	}
	gains := make([]float64, len(result.Turns))
	for i, turn := range result.Turns {
		if turn.Edit != env.NoEdit {
			gains[i] = worth(turn.Edit) - worth(turn.Edit-1)
		}
	}
	return gains
}

// assignCredit sets the advantage of every rollout in a group, and of each of its
// turns. Under EditCredit a turn's gain is measured against that of the other
// rollouts which stood at the same point, if there are any.
func (c Config) assignCredit(rules reward.Rules, group []*rollout) {
	rewards, gains := make([]float64, len(group)), make([][]float64, len(group))
	type tally struct{ sum, n float64 }
	peers := map[string]tally{} // by the actions so far
	for i, r := range group {
		rewards[i] = r.Parts.Reward
		if c.Credit == EditCredit {
			gains[i] = c.editGains(rules, r.Result, r.grades)
			for turn, history := range r.histories {
				peers[history] = tally{peers[history].sum + gains[i][turn], peers[history].n + 1}
			}
		}
	}
	for i, advantage := range groupAdvantages(rewards) {
		r := group[i]
		r.advantage, r.turnAdvantages = advantage, slices.Repeat([]float64{advantage}, len(r.Turns))
		if c.Credit == EditCredit {
			for turn, history := range r.histories {
				gain := gains[i][turn]
				if p := peers[history]; p.n > 1 {
					gain -= (p.sum - gain) / (p.n - 1)
				}
				r.turnAdvantages[turn] = c.OutcomeWeight*advantage + c.EditWeight*gain
			}
		}
	}
}

// histories yields each turn with the actions that came before it.
func (r *rollout) histories(yield func(int, string) bool) {
	history := ""
	for i, turn := range r.Turns {
		if !yield(i, history) {
			return
		}
		history += turn.Action + "\x00"
	}
}
