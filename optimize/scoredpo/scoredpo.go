// Package scoredpo trains a designer as ScoreFlow does. In each round the designer writes
// several workflows for each of some tasks without seeing them run. They are then scored, and
// a few updates of Score-DPO prefer the better of every pair.
package scoredpo

import (
	"context"
	"fmt"
	"math/rand/v2"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"flowcanvas/canvas"
	"flowcanvas/env"
	"flowcanvas/grpo"
	"flowcanvas/internal/kernel"
	"flowcanvas/internal/lm"
	"flowcanvas/internal/rundir"
	"flowcanvas/optimize"
	"flowcanvas/policy"
	"flowcanvas/reward"
)

const (
	tasks       = 24 // in a round
	samples     = 8  // workflows for each, as in ScoreFlow
	updates     = 5  // in a round; the learning rate rises over the first round's
	updateTasks = 4  // whose pairs make one update
)

// group is the workflows that were written for one task.
type group struct {
	seqs   []lm.Sequence
	scores []float64 // from 0 to 1
}

type trainer struct {
	*optimize.Run
	learner *grpo.Learner
	updated int
	card    policy.Card
	writer  *policy.Designer // samples, and runs nothing
	player  *policy.Designer // is greedy, and runs what it has written
}

// Method trains until the budget is spent.
func Method(s optimize.Student) optimize.Method {
	return func(ctx context.Context, r *optimize.Run) error {
		last, err := r.Begin(ctx)
		if err != nil {
			return err
		}
		t, err := newTrainer(ctx, r, s)
		if err != nil {
			return err
		}
		for round := 1; ; round++ {
			groups, err := t.sample(ctx)
			if err != nil {
				return err
			}
			if err := t.learn(ctx, groups); err != nil {
				return err
			}
			if last, err = r.Validate(ctx, t.candidate(round, last.Number)); err != nil {
				return err
			}
		}
	}
}

func newTrainer(ctx context.Context, r *optimize.Run, s optimize.Student) (*trainer, error) {
	t, config := &trainer{Run: r, card: r.Card.Current()}, r.Config
	t.card.NoFeedback, config.NoFeedback = true, true
	e, err := env.New(config)
	if err != nil {
		return nil, err
	}
	if t.learner, err = r.WarmStart(ctx, s, e); err != nil {
		return nil, err
	}
	t.writer, t.player = policy.NewDesigner(e.Dry(), t.learner.Sampler, t.card.Style), policy.NewDesigner(e, t.learner.Sampler, t.card.Style)
	t.writer.Temperature = s.Recipe.Temperature
	return t, nil
}

// sample writes and scores a round's workflows.
func (t *trainer) sample(ctx context.Context) ([]group, error) {
	batch := t.Batch(tasks)
	groups, graphs := make([]group, len(batch)), make([][]canvas.Graph, len(batch))
	var all errgroup.Group
	for i, task := range batch {
		groups[i].seqs, graphs[i] = make([]lm.Sequence, samples), make([]canvas.Graph, samples)
		for j := range samples {
			rng := rand.New(rand.NewPCG(t.Rand.Uint64(), 0))
			all.Go(func() error {
				rollout, err := t.writer.Rollout(ctx, task, rng)
				groups[i].seqs[j], graphs[i][j] = rollout.Sequence, rollout.Graph
				return err
			})
		}
	}
	if err := all.Wait(); err != nil {
		return nil, err
	}
	for _, g := range groups {
		for _, seq := range g.seqs {
			t.CountDesigner(len(seq.Tokens))
		}
	}
	rewards, err := t.TryGroups(ctx, batch, graphs)
	for i := range rewards {
		for _, score := range rewards[i] {
			if t.card.Rules.Weights != (reward.Weights{}) { // the structural reward takes it down to −1
				score = (score + 1) / 2
			}
			groups[i].scores = append(groups[i].scores, score)
		}
	}
	return groups, err
}

// candidate is the designer as it is now.
func (t *trainer) candidate(round, parent int) optimize.Candidate {
	adapter, model := t.learner.Adapter().Clone(), t.learner.Model().Name
	return optimize.Candidate{
		Key: optimize.Digest(kernel.Cast[byte](adapter.Params())), Name: fmt.Sprintf("designer after round %d", round), Parent: parent, Policy: t.player,
		Save: func(dir string) (policy.Manifest, error) {
			return policy.Manifest{Kind: policy.DesignerKind, Model: model, Card: t.card}, policy.Save(filepath.Join(dir, rundir.Adapter), adapter, t.card)
		},
	}
}
