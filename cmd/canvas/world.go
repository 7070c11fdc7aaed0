package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"flowcanvas/canvas"
	"flowcanvas/datasets"
	"flowcanvas/env"
	"flowcanvas/eval"
	"flowcanvas/executor"
	"flowcanvas/internal/lm"
	"flowcanvas/internal/sandbox"
	"flowcanvas/policy"
	"flowcanvas/reward"
)

// world is the executor, sandbox and models that a command works with.
type world struct {
	engine  canvas.Engine
	grader  reward.Grader
	cache   *executor.Cache
	sandbox *sandbox.Sandbox
	noCode  error // why code cannot run, if it cannot
	models  map[modelKey]*lm.Model
	seed    uint64
}

type modelKey struct {
	name      string
	precision lm.Precision
}

// open loads the executor, after the designers that preload asks for: they are
// usually smaller, so a mistake in one shows sooner.
func (o *options) open(ctx context.Context, preload func(*world) error) (*world, error) {
	cache, err := executor.OpenCache(o.cacheDir)
	if err != nil {
		return nil, err
	}
	w := &world{cache: cache, sandbox: sandbox.New(), models: map[modelKey]*lm.Model{}, seed: o.seed}
	checked := make(chan error)
	go func() { checked <- w.sandbox.Check(ctx) }()
	var backend executor.Executor
	if err = preload(w); err == nil {
		backend, err = executor.Open(ctx, o.executor, downloadProgress)
	}
	if w.noCode = <-checked; err != nil || ctx.Err() != nil {
		w.close()
		return nil, cmp.Or(err, ctx.Err())
	}
	w.engine = canvas.Engine{
		Library: o.library, Executor: cache.Executor(backend), Sandbox: cache.Runner(w.sandbox),
		Seed: o.executorSeed, MaxTokens: o.maxTokens,
	}
	w.grader = o.grader(w.engine.Sandbox)
	return w, nil
}

func (w *world) close() {
	w.cache.Close()
	w.sandbox.Close()
}

// config is the environment of a fixed workflow, which fails if it needs code that cannot run.
func (w *world) config(card policy.Card) env.Config {
	return env.Config{Engine: w.engine, Grader: w.grader, Rules: card.Rules, MaxTurns: card.MaxTurns}
}

// gradable leaves out the code tasks if code cannot run, and fails if nothing else is there.
func (w *world) gradable(sets []datasets.Set) (kept []datasets.Set, err error) {
	if w.noCode == nil {
		return sets, nil
	}
	for _, set := range sets {
		all := len(set.Tasks)
		set.Tasks = slices.DeleteFunc(set.Tasks, func(t datasets.Task) bool { return t.Problem.Kind == datasets.Code })
		if len(set.Tasks) == 0 {
			return nil, fmt.Errorf("%s: code tasks cannot be graded: %w", set.Name, w.noCode)
		}
		if kept = append(kept, set); len(set.Tasks) < all {
			sayf("leaving out the %d code tasks of %s: %v", all-len(set.Tasks), set.Name, w.noCode)
		}
	}
	return kept, nil
}

// designerEnv offers a designer only the operators that can run here.
func (w *world) designerEnv(card policy.Card) (*env.Env, error) {
	config := w.config(card)
	if w.noCode != nil {
		sayf("leaving out the operators that run code: %v", w.noCode)
		config.Engine.Library = config.Engine.Library.WithoutSandbox()
	}
	return env.New(config)
}

func (w *world) model(ctx context.Context, name string, precision lm.Precision, training bool) (m *lm.Model, err error) {
	key := modelKey{name, precision}
	if w.models[key] == nil {
		w.models[key], err = lm.Load(ctx, name, lm.Options{Precision: precision, Training: training, Progress: downloadProgress})
	}
	return w.models[key], err
}

// designer loads a saved designer, which plays greedily.
func (w *world) designer(ctx context.Context, name string, saved policy.Saved) (eval.Candidate, error) {
	model, err := w.model(ctx, saved.Base, saved.Precision, false)
	if err != nil {
		return eval.Candidate{}, err
	}
	adapter, err := model.LoadAdapter(saved.Adapter)
	if err != nil {
		return eval.Candidate{}, err
	}
	e, err := w.designerEnv(saved.Card)
	return eval.Candidate{Name: name, Policy: policy.NewDesigner(e, model.NewSampler(adapter), saved.Style)}, err
}
