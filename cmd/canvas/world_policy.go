package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"al.essio.dev/pkg/shellescape"
	"github.com/urfave/cli/v2"

	"flowcanvas/canvas"
	"flowcanvas/env"
	"flowcanvas/eval"
	"flowcanvas/executor"
	"flowcanvas/internal/rundir"
	"flowcanvas/optimize"
	"flowcanvas/policy"
)

// policyKind says how to play a kind of saved policy, and what it is to an evaluation.
type policyKind struct {
	kind eval.Kind
	// open is given the card's operators that are on offer now.
	open func(w *world, ctx context.Context, engine canvas.Engine, saved policy.Saved) (policy.Policy, error)
}

var policyKinds = map[policy.Kind]policyKind{
	policy.DesignerKind: {eval.Designed, (*world).openDesigner},
	policy.GuidedKind:   {eval.Designed, (*world).openDesigner},
	policy.WorkflowKind: {eval.Fixed, (*world).openWorkflow},
	policy.SelectorKind: {eval.Selected, (*world).openSelector},
}

// checkPolicy reads what a --policy names: the folder of a run or a search, a PEFT folder,
// ollama:MODEL or openai:MODEL. It downloads nothing. A world opened afterwards can build the policy.
func (o *options) checkPolicy(c *cli.Context, spec string) error {
	if executor.IsRemote(spec) {
		o.policies[spec] = policy.Saved{Kind: policy.DesignerKind, Base: spec, Card: o.card}
		return asUsage(executor.CheckSpec(spec))
	}
	saved, err := policy.Find(spec, o.card)
	if err != nil {
		return err
	}
	if _, known := policyKinds[saved.Kind]; !known {
		return fmt.Errorf("%s holds a kind of policy that this canvas does not know, %q", spec, saved.Kind)
	}
	saved.Card = o.override(c, saved.Card)
	if saved.Operators, err = o.savedOperators(c, saved.Operators); err != nil {
		return fmt.Errorf("%s: %w", spec, err)
	}
	if saved.Base != "" {
		replace(c, "designer", &saved.Base, o.designer)
	}
	// A folder may come from anyone, so it cannot choose an executor by itself.
	for _, called := range saved.Calls() {
		if called != o.executor && called != o.designer && !slices.Contains(c.StringSlice("allow-executor"), called) {
			return usagef("%s calls the model %q; to let it, pass --allow-executor %s", spec, called, shellescape.Quote(shellescape.StripUnsafe(called)))
		}
	}
	o.policies[spec] = saved
	return nil
}

// designerEntry makes an entry of a policy that checkPolicy has passed.
func (w *world) designerEntry(ctx context.Context, spec string) (entry eval.Entry, err error) {
	saved := w.policies[spec]
	kind := policyKinds[saved.Kind]
	entry = eval.Entry{Name: spec, Kind: kind.kind, Workflow: canvas.NewFile(saved.Graph, saved.Operators.Defined)}
	if entry.Library, err = saved.Operators.Library(canvas.ValidName); err != nil {
		return entry, err
	} else if w.noCode != nil && kind.kind == eval.Designed {
		entry.Library = entry.Library.WithoutSandbox()
	}
	entry.Make = func(config env.Config) (eval.Candidate, error) {
		offered := saved
		offered.Operators.Only = canvas.Names(config.Engine.Library)
		p, err := kind.open(w, ctx, config.Engine, offered)
		return eval.Candidate{Name: spec, Policy: p}, err
	}
	entry.Designer, err = describePolicy(saved)
	return entry, err
}

func describePolicy(saved policy.Saved) (info eval.DesignerInfo, err error) {
	switch {
	case saved.Dir == "" && saved.Adapter == "":
		return eval.RemoteDesigner(saved.Base, saved.Card), nil
	case saved.Dir == "":
		return eval.SavedDesigner(saved)
	}
	info = eval.DesignerInfo{Model: saved.Base, Local: saved.Local(), Identity: fmt.Sprint(saved.ID, saved.Base, saved.Card), Card: saved.Card}
	if result, err := optimize.ReadResult(saved.Dir); err == nil { // or else its cost is not measured
		info.Training = result.Offline()
	}
	if info.TrainedOn, err = rundir.ReadTrainedOn(saved.Dir); errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return info, err
}

// fixedEnv is where a policy that edits nothing runs some graphs.
func (w *world) fixedEnv(engine canvas.Engine, card policy.Card, graphs ...canvas.Graph) (*env.Env, error) {
	for _, g := range graphs {
		if err := g.Check(engine.Library); err != nil {
			return nil, err
		}
	}
	config := w.config(card)
	config.Engine = engine
	return env.New(config)
}

func (w *world) openWorkflow(_ context.Context, engine canvas.Engine, saved policy.Saved) (policy.Policy, error) {
	e, err := w.fixedEnv(engine, saved.Card, saved.Graph)
	return policy.Workflow{Env: e, Graph: saved.Graph}, err
}

func (w *world) openSelector(ctx context.Context, engine canvas.Engine, saved policy.Saved) (policy.Policy, error) {
	model, err := w.model(ctx, saved.Base, saved.Precision, false)
	if err != nil {
		return nil, err
	}
	e, err := w.fixedEnv(engine, saved.Card, slices.Concat(saved.Controller.Layers...)...)
	return policy.Selector{Env: e, Controller: saved.Controller, Embed: policy.NewEmbedder(model)}, err
}
