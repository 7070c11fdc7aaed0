package scoredpo

import (
	"context"
	"math"
	"slices"

	"flowcanvas/internal/lm"
)

const beta = 0.1 // ScoreFlow's

// learn makes a round's updates. ScoreFlow draws pairs by their weight. Here a task is drawn by
// that of all its pairs, which then count by theirs: the same in expectation, and a task's workflows
// share most of their tokens.
func (t *trainer) learn(ctx context.Context, groups []group) error {
	weights := make([]float64, len(groups))
	for i, g := range groups {
		weights[i] = totalWeight(g.scores)
	}
	if slices.Max(weights) == 0 {
		return nil
	}
	for range updates {
		batch := make([]group, updateTasks)
		for i := range batch {
			batch[i] = groups[t.Pick(weights)]
		}
		if err := t.update(ctx, batch); err != nil {
			return err
		}
	}
	return nil
}

// update descends once. The reference is the designer that wrote the workflows, whose
// log-probabilities the sampler has recorded.
func (t *trainer) update(ctx context.Context, batch []group) error {
	var seqs []lm.Sequence
	for _, g := range batch {
		seqs = append(seqs, g.seqs...)
	}
	// A pair's loss joins two sequences, so its slopes are worked out before the backward pass.
	now, err := t.learner.Scores(ctx, t.learner.Adapter(), seqs, t.learner.Temperature)
	if err != nil {
		return err
	}
	var slopes []float64
	for _, g := range batch {
		ratios := make([]float64, len(g.seqs))
		for i, seq := range g.seqs {
			for j, choice := range seq.Choices {
				ratios[i] += float64(now[len(slopes)+i][j].LogProb - choice.LogProb)
			}
		}
		_, own := loss(g.scores, ratios)
		slopes = append(slopes, own...)
	}
	linear := func(i int, choices []lm.Score) (float64, []lm.Score) {
		return 0, slices.Repeat([]lm.Score{{LogProb: float32(slopes[i] / updateTasks)}}, len(choices))
	}
	t.updated++
	_, _, err = t.learner.Descend(ctx, seqs, linear, t.learner.Rate*min(1, float64(t.updated)/updates))
	return err
}

// weight is that of a pair, and 0 unless the first scores higher.
func weight(high, low float64) float64 { return math.Pow(max(high-low, 0), 3) }

func totalWeight(scores []float64) (total float64) {
	for _, high := range scores {
		for _, low := range scores {
			total += weight(high, low)
		}
	}
	return total
}

// loss is Score-DPO on one task's workflows, and its slope in each ratio r = log π − log π_ref.
// It is the weighted mean over pairs of
//
//	−log σ(β·[s_w·r_w − (1 − s_l)·r_l])
func loss(scores, ratios []float64) (value float64, slopes []float64) {
	slopes, total := make([]float64, len(ratios)), totalWeight(scores)
	for w, high := range scores {
		for l, low := range scores {
			share, margin := weight(high, low)/total, beta*(high*ratios[w]-(1-low)*ratios[l])
			value += share * math.Log1p(math.Exp(-margin))
			pull := share * beta / (1 + math.Exp(margin))
			slopes[w] -= pull * high
			slopes[l] += pull * (1 - low)
		}
	}
	return value, slopes
}
