package grpo

import "math/rand/v2"

// span is the range of the answers' scores on one task, over all rollouts that have passed the gate.
type span struct {
	Seen      bool
	Low, High float64
}

// tells reports whether the choice of workflow has mattered.
func (s span) tells() bool { return s.High-s.Low >= minSpread }

// spans has a span for each task of each set that has been played, by the task's place.
type spans [][]span

func (all *spans) at(set, task int) *span {
	for len(*all) <= set {
		*all = append(*all, nil)
	}
	if short := task + 1 - len((*all)[set]); short > 0 {
		(*all)[set] = append((*all)[set], make([]span, short)...)
	}
	return &(*all)[set][task]
}

func (s *span) add(group []*rollout) {
	for _, r := range group {
		if score := r.Parts.Answer; r.err == nil && r.Parts.Gate {
			if !s.Seen {
				*s = span{true, score, score}
			}
			s.Low, s.High = min(s.Low, score), max(s.High, score)
		}
	}
}

// focus returns the place of the task to play for one that was dealt. One that every workflow so
// far has got right, or wrong, teaches nothing of answers. With chance c.Focus it gives way to one
// from its set on which they have differed.
func (c Config) focus(all *spans, set, dealt int, rng *rand.Rand) int {
	if s := all.at(set, dealt); !s.Seen || s.tells() || rng.Float64() >= c.Focus {
		return dealt
	}
	var telling []int
	for task, s := range (*all)[set] {
		if s.tells() {
			telling = append(telling, task)
		}
	}
	if telling == nil {
		return dealt
	}
	return telling[rng.IntN(len(telling))]
}
