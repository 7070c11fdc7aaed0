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
// 0 where all rewards are equal. Dr. GRPO does not divide.
func (l Loss) groupAdvantages(rewards []float64) []float64 {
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
		if advantages[i] = r - mean; l != DrGRPO {
			advantages[i] /= max(math.Sqrt(variance), minSpread)
		}
	}
	return advantages
}

func flat(rewards []float64) bool {
	return len(rewards) == 0 || slices.Min(rewards) == slices.Max(rewards)
}

// standing is what the canvas was worth before a turn, or after it.
type standing struct {
	structure float64 // S, less the charge for operators
	payoff    float64 // the answer's share, which counts only if the episode passes the gate in the end
	place     place
}

// place is what makes two standings alike.
type place struct {
	group     int
	empty     bool
	structure float64
	right     bool
}

// gain is one turn's change in half of its standing.
type gain struct {
	rollout *rollout
	turn    int
	from    place
	value   float64
}

// assignCredit sets the advantage of every rollout, and of each of its turns.
//
// Under EditCredit a turn also gets the change in reward that it made, less the mean
// change made by other rollouts from a like standing. Structure does not depend on
// the task, so its changes are compared across groups; the answer's are not.
func (c Config) assignCredit(rules reward.Rules, groups [][]*rollout) {
	weight := 1.0
	if c.Credit == EditCredit {
		weight = c.OutcomeWeight
	}
	var structure, payoff []gain
	for g, group := range groups {
		rewards := make([]float64, len(group))
		for i, r := range group {
			rewards[i] = r.Parts.Reward
		}
		for i, advantage := range c.Loss.groupAdvantages(rewards) {
			r := group[i]
			r.advantage, r.turnAdvantages = advantage, slices.Repeat([]float64{weight * advantage}, len(r.Turns))
			if c.Credit != EditCredit {
				continue
			}
			now := standing{structure: rules.Structure(canvas.Graph{}, nil).S, place: place{group: g, empty: true}}
			for t, turn := range r.Turns {
				next := now
				if turn.Edit != env.NoEdit {
					if t > 0 && r.Turns[t-1].Edit == turn.Edit {
						continue // a prompt turn, which shares its edit's credit
					}
					next = c.standing(rules, r, turn.Edit, g)
				}
				// The opening edit is judged by where the episode ends. By its own change, a plain
				// solver would lose to any loop, in structure and in answers, whatever came next.
				reached := next
				if turn.Edit == 0 {
					reached = c.standing(rules, r, len(r.grades)-1, g)
				}
				structure = append(structure, gain{r, t, place{empty: now.place.empty, structure: now.place.structure}, reached.structure - now.structure})
				payoff = append(payoff, gain{r, t, now.place, reached.payoff - now.payoff})
				now = next
			}
		}
	}
	c.addGains(structure)
	c.addGains(payoff)
}

func (c Config) standing(rules reward.Rules, r *rollout, edit, group int) standing {
	g := r.grades[edit]
	s := standing{
		structure: g.Parts.Structure - c.OperatorCost*float64(g.Operators),
		place:     place{group, g.Operators == 0, g.Parts.Structure, g.Parts.Answer >= 0.5},
	}
	if r.Parts.Gate {
		s.payoff = rules.Payoff(g.Parts)
	}
	return s
}

// addGains adds each gain, less its peers' mean, to the turns of its edit.
func (c Config) addGains(gains []gain) {
	type tally struct{ sum, n float64 }
	type visit struct {
		place
		*rollout
	}
	all, own := map[place]tally{}, map[visit]tally{}
	for _, g := range gains {
		v := visit{g.from, g.rollout}
		all[g.from], own[v] = tally{all[g.from].sum + g.value, all[g.from].n + 1}, tally{own[v].sum + g.value, own[v].n + 1}
	}
	for _, g := range gains {
		a, o, turns := all[g.from], own[visit{g.from, g.rollout}], g.rollout.Turns
		if a.n > o.n {
			g.value -= (a.sum - o.sum) / (a.n - o.n)
		}
		for t := g.turn; t == g.turn || t < len(turns) && turns[t].Edit == turns[g.turn].Edit && turns[t].Edit != env.NoEdit; t++ {
			g.rollout.turnAdvantages[t] += c.EditWeight * g.value
		}
	}
}

// choiceAdvantages gives each choice its turn's advantage. Under EditCredit, the choice
// to write free text is charged TextCost, since the text is slow and defeats the cache.
// Its tokens then share one choice's weight, or their noise would drown the actions.
func (c Config) choiceAdvantages(r *rollout) []float64 {
	open := make([]float64, len(r.turnAdvantages)) // choices over the whole vocabulary
	for i, choice := range r.Choices {
		if choice.Legal.Only == nil {
			open[r.TurnOf[i]]++
		}
	}
	advantages := make([]float64, len(r.Choices))
	for i, choice := range r.Choices {
		advantages[i] = r.turnAdvantages[r.TurnOf[i]]
		switch only := choice.Legal.Only; {
		case c.Credit != EditCredit:
		case only == nil:
			advantages[i] /= open[r.TurnOf[i]]
		case slices.Contains(only[len(only)-choice.Aside:], r.Tokens[choice.At]):
			advantages[i] -= c.EditWeight * c.TextCost
		}
	}
	return advantages
}
