package grpo

import (
	"context"
	"slices"

	"flowcanvas/internal/lm"
)

// Learner turns batches of samples into updates of an adapter.
type Learner struct {
	Config
	*lm.Trainer
	optimizer *AdamW
	reference *lm.Adapter // the starting policy; nil to leave KL unmeasured
	unmasked  bool        // actions are sampled from the whole vocabulary
}

// NewLearner returns a learner that changes the adapter in place.
func NewLearner(c Config, adapter *lm.Adapter) (*Learner, error) {
	trainer, err := lm.NewTrainer(adapter)
	return &Learner{Config: c, Trainer: trainer, optimizer: NewAdamW(len(adapter.Params()), c.Momentum)}, err
}

// learn makes Epochs updates. The statistics are those of the first, when the policy
// is still the one that sampled, but for ClipFraction, which is the mean over all.
func (l *Learner) learn(ctx context.Context, samples []sample, rate, lessonWeight float64) (stats Stats, err error) {
	if l.NoTokenMask {
		if samples, err = l.unmask(ctx, samples); err != nil {
			return stats, err
		}
	}
	seqs := sequences(samples)
	var reference [][]lm.Score
	if compared := seqs; l.reference != nil {
		if l.Beta == 0 { // KL is only reported, so one rollout's estimate will do
			compared = seqs[:min(len(seqs), 1)]
		}
		if reference, err = l.Scores(ctx, l.reference, compared, l.Temperature); err != nil {
			return stats, err
		}
	}
	var clipped float64
	for epoch := range l.Epochs {
		o := objective{Config: l.Config, samples: samples, reference: reference, choices: countChoices(seqs), openBonus: l.unmasked}
		taught, total := withLessons(&o, lessonWeight)
		loss, norm, err := l.Descend(ctx, taught, total, rate)
		if err != nil {
			return stats, err
		}
		if clipped += o.stats.ClipFraction; epoch == 0 {
			stats = o.stats
			stats.Loss, stats.GradNorm, stats.KL = loss, norm, stats.KL/float64(max(o.compared, 1))
		}
	}
	stats.ClipFraction = clipped / float64(l.Epochs)
	return stats, nil
}

func sequences(samples []sample) []lm.Sequence {
	seqs := make([]lm.Sequence, len(samples))
	for i, s := range samples {
		seqs[i] = s.Sequence
	}
	return seqs
}

// unmask treats every token after a sample's first choice as chosen. One that was not
// takes the advantage of the choice before it, and the probability that it has now.
func (l *Learner) unmask(ctx context.Context, samples []sample) ([]sample, error) {
	all := make([]sample, len(samples))
	added := make([][]int, len(samples))
	for i, s := range samples {
		out := &all[i]
		out.Tokens, out.Lessons = s.Tokens, s.Lessons
		for j, choice := range s.Choices {
			end := len(s.Tokens)
			if j+1 < len(s.Choices) {
				end = s.Choices[j+1].At
			}
			out.Choices = append(out.Choices, choice)
			for at := choice.At + 1; at < end; at++ {
				added[i], out.Choices = append(added[i], len(out.Choices)), append(out.Choices, lm.Choice{At: at})
			}
			out.Advantages = append(out.Advantages, slices.Repeat(s.Advantages[j:j+1], end-choice.At)...)
		}
	}
	scores, err := l.Scores(ctx, l.Adapter(), sequences(all), l.Temperature)
	if err != nil {
		return nil, err
	}
	for i := range all {
		for _, j := range added[i] {
			all[i].Choices[j].LogProb = scores[i][j].LogProb
		}
	}
	return all, nil
}

// Descend makes one AdamW update.
func (l *Learner) Descend(ctx context.Context, seqs []lm.Sequence, objective lm.Objective, rate float64) (loss, norm float64, err error) {
	loss, grad, err := l.Gradient(ctx, seqs, l.Temperature, objective)
	if err != nil {
		return 0, 0, err
	}
	if norm, err = clipGradient(grad, l.MaxNorm); err != nil {
		return 0, 0, err
	}
	l.Update(func(params []float32) { l.optimizer.Apply(params, grad, rate, l.WeightDecay) })
	return loss, norm, nil
}
