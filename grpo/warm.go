package grpo

import (
	"context"

	"golang.org/x/sync/errgroup"

	"flowcanvas/internal/lm"
	"flowcanvas/internal/rundir"
	"flowcanvas/policy"
)

const (
	warmEpisodes = 2 // in each update
	warmMomentum = 0.8
)

// WarmStart teaches the canvas to a designer that samples the learner's adapter.
func (l *Learner) WarmStart(ctx context.Context, designer *policy.Designer, deck *Deck, onStep func(step int, loss float64)) error {
	// Later gradients have another scale, so they get an optimiser of their own.
	fresh := l.optimizer
	l.optimizer = NewAdamW(len(fresh.mean), warmMomentum)
	teacher := policy.Teacher{Designer: designer}
	for step := range l.WarmSteps {
		seqs := make([]lm.Sequence, warmEpisodes)
		var all errgroup.Group
		for i := range seqs {
			task := deck.Deal(step*warmEpisodes + i)
			all.Go(func() (err error) {
				seqs[i], err = teacher.Demonstrate(ctx, task, stream(l.Seed, teacherStream, step, i))
				return err
			})
		}
		if err := all.Wait(); err != nil {
			return err
		}
		loss, _, err := l.Descend(ctx, seqs, imitation(seqs), l.WarmRate*min(1, 2*schedule(step, l.RampSteps, l.WarmSteps)))
		if err != nil {
			return err
		}
		onStep(step+1, loss)
	}
	l.optimizer = fresh
	return nil
}

// warmStart saves the designer that [Learner.WarmStart] makes as the starting policy.
func (r *run) warmStart(ctx context.Context) error {
	if err := r.learner.WarmStart(ctx, r.designer, r.deck, r.OnWarm); err != nil {
		return err
	}
	if err := r.deck.Record(r.Dir.Path(rundir.WarmStart), r.Dir.Path(rundir.Adapter)); err != nil {
		return err
	}
	if err := policy.Save(r.Dir.Path(rundir.WarmStart), r.learner.Adapter(), r.Card); err != nil {
		return err
	}
	return r.save(progress{})
}
