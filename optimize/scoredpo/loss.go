package scoredpo

import (
	"context"
	"math"
	"slices"

	"flowcanvas/internal/lm"
)

const beta = 0.1 // ScoreFlow's

// learn makes one epoch of updates. The reference is the designer that wrote the
// workflows, whose log-probabilities the sampler has recorded.
func (t *trainer) learn(ctx context.Context, groups []group) error {
	groups = slices.DeleteFunc(groups, func(g group) bool { return slices.Min(g.scores) == slices.Max(g.scores) })
	for batch := range slices.Chunk(groups, updateTasks) {
		var seqs []lm.Sequence
		var scores [][]float64
		for _, g := range batch {
			seqs, scores = append(seqs, g.seqs...), append(scores, g.scores)
		}
		// A pair's loss joins two sequences, so its slopes are worked out before the backward pass.
		now, err := t.learner.Scores(ctx, t.learner.Adapter(), seqs, t.learner.Temperature)
		if err != nil {
			return err
		}
		ratios := make([]float64, len(seqs))
		for i, seq := range seqs {
			for j, choice := range seq.Choices {
				ratios[i] += float64(now[i][j].LogProb - choice.LogProb)
			}
		}
		_, slopes := loss(scores, ratios)
		linear := func(i int, choices []lm.Score) (float64, []lm.Score) {
			return 0, slices.Repeat([]lm.Score{{LogProb: float32(slopes[i])}}, len(choices))
		}
		if _, _, err := t.learner.Descend(ctx, seqs, linear, t.learner.Rate); err != nil {
			return err
		}
	}
	return nil
}

// loss is Score-DPO, and its slope in each ratio r = log π − log π_ref. It is the mean of
//
//	−log σ(β·[s_w·r_w − (1 − s_l)·r_l])
//
// over the pairs within each group that have s_w > s_l, weighted by (s_w − s_l)³. ScoreFlow draws
// pairs with those weights, which has the same expectation. ratios holds the groups in a row.
func loss(groups [][]float64, ratios []float64) (value float64, slopes []float64) {
	slopes = make([]float64, len(ratios))
	first, total := 0, 0.0
	for _, scores := range groups {
		r, slope := ratios[first:], slopes[first:]
		for w, high := range scores {
			for l, low := range scores {
				if weight := math.Pow(high-low, 3); high > low {
					margin := beta * (high*r[w] - (1-low)*r[l])
					pull := weight * beta / (1 + math.Exp(margin))
					value, total = value+weight*math.Log1p(math.Exp(-margin)), total+weight
					slope[w], slope[l] = slope[w]-pull*high, slope[l]+pull*(1-low)
				}
			}
		}
		first += len(scores)
	}
	// Pairs that differ only a little in cost must not count as much as a right answer against a wrong one.
	total = max(total, 1)
	for i := range slopes {
		slopes[i] /= total
	}
	return value / total, slopes
}
