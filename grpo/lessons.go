package grpo

import (
	"cmp"
	"slices"

	"flowcanvas/internal/lm"
)

// lessonWeight is that of the teacher's lessons at a step. It falls evenly to nothing.
func (c Config) lessonWeight(step int) float64 {
	return c.Imitation * (1 - float64(step)/float64(c.Steps))
}

// withLessons returns the samples' sequences with their lessons among the choices, and
// o's loss plus the lessons' cross-entropy, each of which counts for weight of a choice.
//
// An entropy bonus loses its grip on an action as that becomes rare, and this does not. So a
// structure that takes several right choices, such as a loop, is still tried until they are learnt.
func withLessons(o *objective, weight float64) ([]lm.Sequence, lm.Objective) {
	seqs := sequences(o.samples)
	for i, s := range o.samples {
		seqs[i].Choices = slices.Concat(s.Choices, s.Lessons)
		slices.SortStableFunc(seqs[i].Choices, func(a, b lm.Choice) int { return cmp.Compare(a.At, b.At) })
	}
	return seqs, func(i int, scores []lm.Score) (float64, []lm.Score) {
		var chosen []lm.Score
		for j, c := range seqs[i].Choices {
			if c.Target == nil {
				chosen = append(chosen, scores[j])
			}
		}
		loss, slopes := o.loss(i, chosen)
		share, grad := weight*o.weight(len(chosen)), make([]lm.Score, len(scores))
		for j, c := range seqs[i].Choices {
			if c.Target == nil {
				grad[j], slopes = slopes[0], slopes[1:]
			} else {
				loss, grad[j].LogProb = loss-share*float64(scores[j].LogProb), float32(-share)
			}
		}
		return loss, grad
	}
}
