package optimize

import (
	"context"
	"math/rand/v2"

	"flowcanvas/env"
	"flowcanvas/grpo"
	"flowcanvas/internal/lm"
	"flowcanvas/policy"
)

// Student is a model that a search makes a designer of, and how it learns.
type Student struct {
	Model *lm.Model // loaded for training
	LoRA  lm.LoRA
	// Recipe gives the warm start, the temperature and AdamW's settings.
	Recipe grpo.Config
	OnWarm func(step int, loss float64)
}

// WarmStart teaches a new adapter to play in an environment, as training does. It is not a
// step, calls no executor and leaves [Run.Rand] alone.
func (r *Run) WarmStart(ctx context.Context, s Student, e *env.Env) (*grpo.Learner, error) {
	adapter, err := s.Model.NewAdapter(s.LoRA, rand.New(rand.NewPCG(r.Seed, 1)))
	if err != nil {
		return nil, err
	}
	s.Recipe.Seed = r.Seed
	learner, err := grpo.NewLearner(s.Recipe, adapter)
	if err != nil {
		return nil, err
	}
	deck := grpo.NewDeck(r.Train, r.Seed)
	if err := learner.WarmStart(ctx, policy.NewDesigner(e, learner.Sampler, r.Card.Style), deck, s.OnWarm); err != nil {
		return nil, err
	}
	return learner, deck.Record(r.Dir.Path(""))
}
