package main

import (
	"context"
	"io"
	"slices"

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
	flags []cli.Flag // its own, which no other method accepts
	uses  []string   // the flags that it shares with only some others
	// check, if set, looks at the settings before anything is loaded.
	check    func(*cli.Context) error
	build    func(context.Context, *world) (optimize.Method, error)
	conclude func(io.Writer) error // if set, adds to the closing summary
}

// The flags of a method that asks the optimizer, that loads the designer's model, and that has it edit the canvas.
var (
	proposing = []string{"optimizer"}
	embedding = []string{"designer", "precision"}
	designing = append([]string{"warm-steps", "max-turns", "think-tokens", "prompt-tokens", "no-action-mask"}, embedding...)
)

// accepts names the flags that the method takes and some other does not.
func (m method) accepts() []string {
	names := slices.Clone(m.uses)
	for _, flag := range m.flags {
		names = append(names, flag.Names()[0])
	}
	return names
}

// plain is the build of a method that needs no model of its own.
func plain(search optimize.Method) func(context.Context, *world) (optimize.Method, error) {
	return func(context.Context, *world) (optimize.Method, error) { return search, nil }
}

func (o *optimization) allMethods() map[string]method {
	return map[string]method{
		"aflow":      {uses: proposing, build: plain(aflow.Search)},
		"adas":       {uses: proposing, build: plain(adas.Search)},
		"gepa":       {uses: proposing, build: plain(gepa.Search)},
		"bootstrap":  {build: plain(bootstrap.Search)},
		"prune":      {build: plain(prune.Search)},
		"maas":       {uses: embedding, build: o.maas},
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
	return method{
		uses: designing,
		flags: []cli.Flag{
			floatFlag(heading, &o.student.Recipe.Rate, "lr", "learning rate"),
			intFlag(heading, &o.student.LoRA.Rank, "lora-rank", "rank of the adapter, whose alpha is twice that"),
		},
		build: func(ctx context.Context, w *world) (optimize.Method, error) {
			student, err := o.loadStudent(ctx, w)
			return scoredpo.Method(student), err
		},
	}
}

func newStudent() optimize.Student {
	s := optimize.Student{Recipe: grpo.Defaults(), LoRA: lm.LoRA{Rank: 8, Targets: []string{"q_proj", "k_proj", "v_proj", "o_proj"}}}
	s.Recipe.WarmSteps, s.Recipe.Rate = 30, 3e-4
	return s
}

func (o *optimization) loadStudent(ctx context.Context, w *world) (s optimize.Student, err error) {
	s = o.student
	s.OnWarm = func(step int, loss float64) { sayWarm(step, s.Recipe.WarmSteps, loss) }
	s.Model, err = w.model(ctx, o.designer, o.card.Precision, true)
	return s, err
}
