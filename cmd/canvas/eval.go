package main

import (
	"context"
	"errors"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"flowcanvas/canvas"
	"flowcanvas/datasets"
	"flowcanvas/eval"
	"flowcanvas/operators"
	"flowcanvas/policy"
)

func evalCommand() *cli.Command {
	o := newOptions()
	return &cli.Command{
		Name:  "eval",
		Usage: "score designers, workflows and baselines on the same tasks",
		Description: `canvas eval --data gsm8k --limit 64 --policy runs/mine --baseline cot
canvas eval --data tasks.jsonl --workflow "[Custom, Programmer] -> ScEnsemble"`,
		HideHelpCommand: true,
		OnUsageError:    onUsageError,
		Flags: slices.Concat([]cli.Flag{
			&cli.StringSliceFlag{Name: "policy", Usage: "a run folder or PEFT adapter `DIR`"},
			&cli.StringSliceFlag{Name: "workflow", Usage: "a workflow's `DSL`, or a file that holds it"},
			&cli.StringSliceFlag{Name: "baseline", Usage: "the executor alone: direct or cot"},
		}, o.flags()),
		Before: o.resolve,
		Action: func(c *cli.Context) error { return evaluate(c, o) },
	}
}

// entry makes a candidate once the models are loaded. Making entries first lets
// mistakes show before any download.
type entry func(*world) (eval.Candidate, error)

func evaluate(c *cli.Context, o *options) error {
	entries, designers, err := o.entries(c)
	if err != nil {
		return err
	}
	if entries == nil || !c.IsSet("data") {
		return usagef("eval needs --data, and at least one --policy, --workflow or --baseline")
	}
	sets, err := o.load(c, c.StringSlice("data"), datasets.Test, o.limit)
	if err != nil {
		return err
	}
	w, err := o.open(c.Context, func(w *world) error {
		for _, saved := range designers {
			if _, err := w.model(c.Context, saved.Base, saved.Precision, false); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	defer w.close()
	if sets, err = w.gradable(sets); err != nil {
		return err
	}
	results, err := w.evaluate(c.Context, entries, allTasks(sets))
	if err != nil {
		return err
	}
	if o.json {
		return printJSON(map[string]any{"results": results, "executor_tokens_paid": w.cache.Paid()})
	}
	return eval.WriteTable(os.Stdout, results)
}

func (o *options) entries(c *cli.Context) (entries []entry, designers []policy.Saved, err error) {
	for _, dir := range c.StringSlice("policy") {
		saved, err := policy.Find(dir, o.card)
		if err != nil {
			return nil, nil, err
		}
		saved.Card = o.override(c, saved.Card)
		replace(c, "designer", &saved.Base, o.designer)
		designers = append(designers, saved)
		entries = append(entries, func(w *world) (eval.Candidate, error) { return w.designer(c.Context, dir, saved) })
	}
	for _, given := range c.StringSlice("workflow") {
		dsl, err := readWorkflow(given)
		if err != nil {
			return nil, nil, usagef("--workflow %q: %w", given, err)
		}
		entries = append(entries, func(w *world) (eval.Candidate, error) { return eval.Workflow(dsl, w.config(o.card)) })
	}
	for _, name := range c.StringSlice("baseline") {
		if err := eval.CheckBaseline(name); err != nil {
			return nil, nil, asUsage(err)
		}
		entries = append(entries, func(w *world) (eval.Candidate, error) { return eval.Baseline(name, w.config(o.card)) })
	}
	return entries, designers, nil
}

// readWorkflow returns the checked DSL that an argument is, or names the file of.
func readWorkflow(given string) (string, error) {
	graph, err := canvas.Parse(given, operators.Builtin())
	if err != nil {
		data, readErr := os.ReadFile(given)
		if readErr != nil && strings.ContainsAny(given, "./") {
			return "", readErr
		} else if readErr == nil {
			text, _, _ := transform.String(unicode.BOMOverride(unicode.UTF8.NewDecoder()), string(data)) // these decoders never fail
			graph, err = canvas.Parse(text, operators.Builtin())
		}
	}
	if err == nil && graph.Size() == 0 {
		err = errors.New("the workflow is empty")
	}
	return graph.String(), err
}

// evaluate scores the entries in turn.
func (w *world) evaluate(ctx context.Context, entries []entry, tasks []datasets.Task) ([]eval.Result, error) {
	results := make([]eval.Result, len(entries))
	for i, candidate := range entries {
		runtime.GC() // frees the arenas of the last trainer or sampler
		c, err := candidate(w)
		if err != nil {
			return nil, err
		}
		progress := newMeter(int64(len(tasks)), func(done int64) { sayf("evaluating %s: %d of %d tasks", c.Name, done, len(tasks)) })
		if results[i], err = eval.Run(ctx, c, tasks, w.seed, func() { progress.add(1) }); err != nil {
			return nil, err
		}
	}
	return results, nil
}
