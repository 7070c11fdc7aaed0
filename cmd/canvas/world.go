package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"flowcanvas/canvas"
	"flowcanvas/datasets"
	"flowcanvas/env"
	"flowcanvas/executor"
	"flowcanvas/internal/lm"
	"flowcanvas/internal/sandbox"
	"flowcanvas/policy"
	"flowcanvas/reward"
)

// world is the executor, sandbox and models that a command works with.
type world struct {
	engine       canvas.Engine
	grader       reward.Grader
	cache        *executor.Cache
	pool         *executor.Pool
	spending     *executor.Account
	sandbox      *sandbox.Sandbox
	noCode       error // why code cannot run, if it cannot
	models       map[modelKey]*lm.Model
	policies     map[string]policy.Saved
	seed         uint64
	dryRun, json bool
	closing      sync.Once
}

type modelKey struct {
	name      string
	precision lm.Precision
}

// open loads the executors, after the designers of the checked policies and those
// that preload, if any, asks for: they are usually smaller, so a mistake in one shows sooner.
func (o *options) open(ctx context.Context, preload func(*world) error) (*world, error) {
	openCache := executor.OpenCache
	if o.dryRun {
		openCache = executor.ReadCache
	}
	cache, err := openCache(o.cacheDir)
	if err != nil {
		return nil, err
	}
	w := &world{
		cache: cache, spending: executor.NewAccount(o.cap), sandbox: sandbox.New(), models: map[modelKey]*lm.Model{},
		policies: o.policies, seed: o.seed, dryRun: o.dryRun, json: o.json,
	}
	checked := make(chan error)
	go func() { checked <- w.sandbox.Check(ctx) }()
	if preload != nil {
		err = preload(w)
	}
	if err == nil {
		err = o.openModels(ctx, w)
	}
	if w.noCode = <-checked; err != nil || ctx.Err() != nil {
		w.close()
		return nil, cmp.Or(err, ctx.Err())
	}
	w.engine = canvas.Engine{
		Library: o.library, Executor: w.pool, Sandbox: cache.Runner(w.sandbox),
		Seed: o.executorSeed, MaxTokens: o.maxTokens,
	}
	w.grader = o.grader(w.engine.Sandbox, sayFirst(10))
	if o.dryRun { // a grader of the user's own may cost money too
		w.grader = func(context.Context, datasets.Task, string) (reward.Graded, error) { return reward.Graded{}, nil }
	}
	return w, nil
}

func (o *options) openModels(ctx context.Context, w *world) (err error) {
	specs := slices.Concat([]string{o.executor}, o.library.Executors(), o.otherExecutors)
	for _, spec := range slices.Sorted(maps.Keys(o.policies)) {
		saved := o.policies[spec]
		library, err := saved.Operators.Library(canvas.ValidName)
		if specs = slices.Concat(specs, library.Executors(), saved.Calls()); err == nil && saved.Local() {
			_, err = w.model(ctx, saved.Base, saved.Precision, false)
		}
		if err != nil {
			return err
		}
	}
	if err := o.checkPrices(specs); err != nil {
		return err
	}
	w.pool, err = executor.OpenPool(ctx, specs, executor.PoolOptions{
		Cache: w.cache, Account: w.spending, Limits: o.limits, Prices: o.prices, Progress: downloadProgress, DryRun: o.dryRun,
	})
	return err
}

// close may be called more than once.
func (w *world) close() {
	w.closing.Do(func() {
		w.cache.Close()
		w.sandbox.Close()
		if err := w.spending.Flush(); err != nil {
			sayf("%v", err)
		}
	})
}

// config is the environment of a fixed workflow, which fails if it needs code that cannot run.
func (w *world) config(card policy.Card) env.Config {
	return env.Config{Engine: w.engine, Grader: w.grader, Rules: card.Rules, MaxTurns: card.MaxTurns, NoFeedback: card.NoFeedback}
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

// designerEnv offers a designer those of its card's operators that can run here, on an engine.
func (w *world) designerEnv(engine canvas.Engine, card policy.Card) (_ *env.Env, err error) {
	config := w.config(card)
	config.Engine = engine
	if config.Engine.Library, err = card.Operators.Library(canvas.ValidName); err != nil {
		return nil, err
	}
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
