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

// startingPolicy returns the designer that [Learner.WarmStart] makes. A resumed run
// has saved it, and makes it again only if it cannot be read.
func (r *run) startingPolicy(ctx context.Context, resumed bool) (*lm.Adapter, error) {
	dir := r.Dir.Path(rundir.WarmStart)
	if saved, err := r.Model.LoadAdapter(dir); resumed && err == nil {
		return saved, nil
	}
	if err := r.learner.WarmStart(ctx, r.designer, r.deck, r.OnWarm); err != nil {
		return nil, err
	}
	lists := []string{dir}
	if !resumed {
		lists = append(lists, r.Dir.Path(rundir.Adapter))
	}
	if err := r.deck.Record(lists...); err != nil {
		return nil, err
	}
	if err := policy.Save(dir, r.learner.Adapter(), r.Card); err != nil {
		return nil, err
	}
	return r.Model.LoadAdapter(dir)
}
