package main

import (
	"context"
	"errors"
	"os"
	"runtime"
	"strings"

	"github.com/urfave/cli/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"flowcanvas/canvas"
	"flowcanvas/datasets"
	"flowcanvas/env"
	"flowcanvas/eval"
	"flowcanvas/executor"
	"flowcanvas/operators"
	"flowcanvas/policy"
)

// checkCandidates lets mistakes show before any download. It returns the workflows and
// baselines, other than self-consistency.
func (o *options) checkCandidates(c *cli.Context) (fixed []eval.Entry, err error) {
	for _, spec := range c.StringSlice("policy") {
		if err := o.checkPolicy(c, spec); err != nil {
			return nil, err
		}
	}
	for _, given := range c.StringSlice("workflow") {
		dsl, err := readWorkflow(given, o.library)
		if err != nil {
			return nil, usagef("--workflow %q: %w", given, err)
		}
		fixed = append(fixed, eval.WorkflowEntry(dsl))
	}
	for _, name := range c.StringSlice("baseline") {
		if err := eval.CheckBaseline(name); err != nil {
			return nil, asUsage(err)
		} else if name != eval.SelfConsistency {
			fixed = append(fixed, eval.BaselineEntry(name))
		}
	}
	if !c.IsSet("data") || !c.IsSet("policy") && !c.IsSet("workflow") && !c.IsSet("baseline") {
		return nil, usagef("eval needs --data, and at least one --policy, --workflow or --baseline")
	}
	return fixed, nil
}

// readWorkflow returns the checked DSL that an argument is, or names the file of.
func readWorkflow(given string, library operators.Library) (string, error) {
	graph, err := canvas.Parse(given, library)
	if err != nil {
		data, readErr := os.ReadFile(given)
		if readErr != nil && strings.ContainsAny(given, "./") {
			return "", readErr
		} else if readErr == nil {
			text, _, _ := transform.String(unicode.BOMOverride(unicode.UTF8.NewDecoder()), string(data)) // these decoders never fail
			graph, err = canvas.Parse(text, library)
		}
	}
	if err == nil && graph.Size() == 0 {
		err = errors.New("the workflow is empty")
	}
	return graph.String(), err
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

// entry makes a candidate once the models are loaded.
type entry func(*world) (eval.Candidate, error)

// evaluate scores the entries in turn, for a table that compares nothing and is not kept.
func (w *world) evaluate(ctx context.Context, entries []entry, tasks []datasets.Task) ([]eval.Result, error) {
	results := make([]eval.Result, len(entries))
	for i, candidate := range entries {
		runtime.GC() // frees the arenas of the last trainer or sampler
		c, err := candidate(w)
		if err != nil {
			return nil, err
		}
		progress := newProgress("evaluating "+c.Name, "tasks")
		results[i], err = eval.Run(ctx, c, tasks, w.seed, progress.show)
		if progress.close(); err != nil {
			return nil, err
		}
	}
	return results, nil
}
