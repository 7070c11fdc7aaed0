package main

import (
	"context"
	"fmt"

	"github.com/urfave/cli/v2"

	"flowcanvas/canvas"
	"flowcanvas/env"
	"flowcanvas/eval"
	"flowcanvas/executor"
	"flowcanvas/policy"
)

// checkPolicy reads what a --policy names: a run folder, a PEFT folder, ollama:MODEL
// or openai:MODEL. It downloads nothing. A world opened afterwards can build the policy.
func (o *options) checkPolicy(c *cli.Context, spec string) error {
	saved := policy.Saved{Card: o.card}
	if executor.IsRemote(spec) {
		if err := executor.CheckSpec(spec); err != nil {
			return asUsage(err)
		}
	} else {
		var err error
		if saved, err = policy.Find(spec, o.card); err != nil {
			return err
		}
		saved.Card = o.override(c, saved.Card)
		if saved.Operators, err = o.savedOperators(c, saved.Operators); err != nil {
			return fmt.Errorf("%s: %w", spec, err)
		}
		replace(c, "designer", &saved.Base, o.designer)
	}
	o.policies[spec] = saved
	return nil
}

// designerEntry makes an entry of a policy that checkPolicy has passed.
func (w *world) designerEntry(ctx context.Context, spec string) (entry eval.Entry, err error) {
	saved := w.policies[spec]
	entry = eval.Entry{Name: spec, Kind: eval.Designed, Designer: eval.RemoteDesigner(spec, saved.Card)}
	if entry.Library, err = saved.Operators.Library(canvas.ValidName); err != nil {
		return entry, err
	} else if w.noCode != nil {
		entry.Library = entry.Library.WithoutSandbox()
	}
	if !executor.IsRemote(spec) {
		entry.Designer, err = eval.SavedDesigner(saved)
	}
	entry.Make = func(config env.Config) (eval.Candidate, error) {
		offered := saved
		offered.Operators.Only = canvas.Names(config.Engine.Library)
		remote := executor.IsRemote(spec)
		if !remote && !w.dryRun {
			return w.designer(ctx, config.Engine, spec, offered)
		}
		e, err := w.designerEnv(config.Engine, offered.Card)
		if remote {
			return eval.Candidate{Name: spec, Policy: policy.Remote{Env: e, Executor: w.pool, Spec: spec}}, err
		}
		return eval.Candidate{Name: spec, Policy: policy.Random{Env: e}}, err
	}
	return entry, err
}
