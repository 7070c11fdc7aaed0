package main

import (
	"context"

	"flowcanvas/canvas"
	"flowcanvas/env"
	"flowcanvas/executor"
	"flowcanvas/guide"
	"flowcanvas/internal/lm"
	"flowcanvas/policy"
)

// openDesigner opens a local or remote designer, with its procedural graph if it has one.
func (w *world) openDesigner(ctx context.Context, engine canvas.Engine, saved policy.Saved) (policy.Policy, error) {
	in, _, err := w.loadDesigner(ctx, saved)
	if err != nil {
		return nil, err
	}
	e, err := w.designerEnv(engine, saved.Card)
	if err != nil {
		return nil, err
	}
	if saved.Kind == policy.GuidedKind {
		e = e.WithAdvisor(guide.New(saved.GuideGraph, saved.Guide.Settings, w.pool))
	}
	return in(e, w.pool), nil
}

// loadDesigner returns what puts a greedy designer in any environment, and its adapter if it has one.
func (w *world) loadDesigner(ctx context.Context, saved policy.Saved) (in func(*env.Env, executor.Executor) policy.Policy, adapter *lm.Adapter, _ error) {
	if !saved.Local() {
		return func(e *env.Env, pool executor.Executor) policy.Policy {
			return policy.Remote{Env: e, Executor: pool, Spec: saved.Base}
		}, nil, nil
	} else if w.dryRun {
		return func(e *env.Env, _ executor.Executor) policy.Policy { return policy.Random{Env: e} }, nil, nil
	}
	model, err := w.model(ctx, saved.Base, saved.Precision, false)
	if err == nil && saved.Adapter != "" {
		adapter, err = model.LoadAdapter(saved.Adapter)
	}
	if err != nil {
		return nil, nil, err
	}
	loaded := policy.NewDesigner(nil, model.NewSampler(adapter), saved.Style)
	return func(e *env.Env, _ executor.Executor) policy.Policy {
		designer := *loaded
		designer.Env = e
		return &designer
	}, adapter, nil
}
