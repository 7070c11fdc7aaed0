package main

import (
	"context"
	"errors"
	"io"

	"github.com/urfave/cli/v2"

	"flowcanvas/grpo"
	"flowcanvas/internal/lm"
	"flowcanvas/optimize"
	"flowcanvas/optimize/adas"
	"flowcanvas/optimize/aflow"
	"flowcanvas/optimize/bootstrap"
	"flowcanvas/optimize/gepa"
	"flowcanvas/optimize/maas"
	"flowcanvas/optimize/prune"
	"flowcanvas/optimize/scoredpo"
	"flowcanvas/policy"
)

// method is a method's side of canvas optimize.
type method struct {
	flags    []cli.Flag // its own, which no other method accepts
	proposes bool       // it calls the --optimizer
	// check, if set, looks at the settings before anything is loaded.
	check    func(*cli.Context) error
	build    func(context.Context, *world) (optimize.Method, error)
	conclude func(io.Writer) error // if set, adds to the closing summary
}

// plain is the build of a method that needs no model of its own.
func plain(search optimize.Method) func(context.Context, *world) (optimize.Method, error) {
	return func(context.Context, *world) (optimize.Method, error) { return search, nil }
}

func (o *optimization) allMethods() map[string]method {
	return map[string]method{
		"aflow":      {proposes: true, build: plain(aflow.Search)},
		"adas":       {proposes: true, build: plain(adas.Search)},
		"gepa":       {proposes: true, build: plain(gepa.Search)},
		"bootstrap":  {build: plain(bootstrap.Search)},
		"prune":      {build: plain(prune.Search)},
		"maas":       {build: o.maas},
		"score-dpo":  o.scoreDPO(),
		"procedural": o.procedural(),
	}
}

func (o *optimization) maas(ctx context.Context, w *world) (optimize.Method, error) {
	model, err := w.model(ctx, o.designer, o.card.Precision, false)
	if err != nil {
		return nil, err
	}
	return maas.Method(o.designer, policy.NewEmbedder(model)), nil
}

func (o *optimization) scoreDPO() method {
	const heading = "score-dpo"
	config := scoredpo.Config{Recipe: grpo.Defaults(), LoRA: lm.LoRA{Rank: 8, Alpha: 16, Targets: []string{"q_proj", "k_proj", "v_proj", "o_proj"}}}
	config.Recipe.WarmSteps, config.Recipe.Rate = 30, 3e-4
	config.OnWarm = func(step int, loss float64) { sayWarm(step, config.Recipe.WarmSteps, loss) }
	return method{
		flags: []cli.Flag{
			intFlag(heading, &config.Recipe.WarmSteps, "warm-steps", "supervised updates on random legal workflows, before any is scored"),
			floatFlag(heading, &config.Recipe.Rate, "lr", "learning rate"),
			intFlag(heading, &config.LoRA.Rank, "lora-rank", "rank of the adapter, whose alpha is twice that"),
		},
		check: func(*cli.Context) error {
			config.LoRA.Alpha = 2 * float64(config.LoRA.Rank)
			return asUsage(errors.Join(config.Recipe.Validate(), config.LoRA.Validate()))
		},
		build: func(ctx context.Context, w *world) (_ optimize.Method, err error) {
			config.Model, err = w.model(ctx, o.designer, o.card.Precision, true)
			return scoredpo.Method(config), err
		},
	}
}
