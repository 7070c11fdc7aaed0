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

// warmStart teaches the designer the canvas, and saves the result as the starting policy.
func (r *run) warmStart(ctx context.Context) error {
	// GRPO's gradients have another scale, so it starts with an optimiser of its own.
	fresh := r.learner.optimizer
	r.learner.optimizer = newAdamW(len(fresh.mean), warmMomentum)
	teacher := policy.Teacher{Designer: r.designer}
	for step := range r.WarmSteps {
		seqs := make([]lm.Sequence, warmEpisodes)
		var all errgroup.Group
		for i := range seqs {
			task := r.deck.deal(step*warmEpisodes + i)
			all.Go(func() (err error) {
				seqs[i], err = teacher.Demonstrate(ctx, task, stream(r.Seed, teacherStream, step, i))
				return err
			})
		}
		if err := all.Wait(); err != nil {
			return err
		}
		loss, _, err := r.learner.descend(ctx, seqs, imitation(seqs), r.WarmRate*min(1, 2*schedule(step, r.RampSteps, r.WarmSteps)))
		if err != nil {
			return err
		}
		r.OnWarm(step+1, loss)
	}
	r.learner.optimizer = fresh
	if err := r.deck.record(r.Dir.Path(rundir.WarmStart), r.Dir.Path(rundir.Adapter)); err != nil {
		return err
	}
	if err := policy.Save(r.Dir.Path(rundir.WarmStart), r.learner.Adapter(), r.Card); err != nil {
		return err
	}
	return r.save(progress{})
}
