package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/urfave/cli/v2"

	"flowcanvas/datasets"
	"flowcanvas/eval"
	"flowcanvas/internal/rundir"
)

// evaluation is the state of canvas eval.
type evaluation struct {
	*options
	plan        eval.Plan
	out, resume string
}

func evalCommand() *cli.Command {
	e := &evaluation{options: newOptions(), plan: eval.Plan{Samples: 1, Temperature: 0.7}}
	p := &e.plan
	return &cli.Command{
		Name:  "eval",
		Usage: "compare designers, workflows and baselines on the same tasks",
		Description: `canvas eval --data gsm8k --limit 64 --policy runs/mine --baseline cot --baseline self-consistency --out evals/mine
canvas eval --data tasks.jsonl --workflow "[Custom, Programmer] -> ScEnsemble" --stress
canvas eval --resume evals/mine`,
		HideHelpCommand: true,
		OnUsageError:    onUsageError,
		Flags: slices.Concat([]cli.Flag{
			&cli.StringSliceFlag{Name: "policy", Usage: "a designer: a run folder or PEFT adapter `DIR`, ollama:MODEL or openai:MODEL"},
			&cli.StringSliceFlag{Name: "workflow", Usage: "a workflow's `DSL`, or its YAML or JSON file"},
			&cli.StringSliceFlag{Name: "baseline", Usage: "direct, cot, program, self-refine or self-consistency"},
			intFlag(general, &p.SelfConsistencyTokens, "self-consistency-tokens", "its mean budget for a task; 0 matches each candidate's"),
			intFlag(general, &p.Samples, "samples", "play each task `N` times, for pass@k"),
			floatFlag(general, &p.Temperature, "temperature", "of the executor, with several samples"),
			boolFlag(general, &p.Stress, "stress", "also score under paraphrase, distractors, failing operators, a withheld operator and a tight budget"),
			stringFlag(general, &e.out, "out", "`DIR` for the reports and traces"),
			stringFlag(general, &e.resume, "resume", "continue the evaluation in `DIR`"),
		}, e.flags()),
		Before: e.configure,
		Action: e.run,
	}
}

// pacingFlags may change from one run of an evaluation to the next. A price may not, since it is in the traces.
func pacingFlags() []string {
	return slices.DeleteFunc(slices.Concat(localFlags, spendingFlagNames), func(name string) bool { return name == "price" })
}

func (e *evaluation) configure(c *cli.Context) error {
	if e.resume != "" {
		if err := checkResume(c, "evaluation", pacingFlags()); err != nil {
			return err
		}
		workDir, err := eval.WorkDir(e.resume)
		if err == nil {
			err = applyFile(c, filepath.Join(e.resume, rundir.Config))
		}
		if err != nil {
			return fmt.Errorf("%s is not an evaluation that can be resumed: %w", e.resume, err)
		}
		e.out = e.resume
		if err := returnTo(workDir, &e.out, &e.dataDir, &e.cacheDir); err != nil {
			return err
		}
	}
	if err := e.resolve(c); err != nil {
		return err
	}
	e.plan.SelfConsistency = slices.Contains(c.StringSlice("baseline"), eval.SelfConsistency)
	switch {
	case e.plan.Samples < 1:
		return usagef("samples must be at least 1")
	case e.plan.SelfConsistencyTokens > 0 && !e.plan.SelfConsistency:
		return usagef("--self-consistency-tokens needs --baseline %s", eval.SelfConsistency)
	case c.IsSet("temperature") && e.plan.Samples == 1:
		return usagef("--temperature needs --samples of 2 or more; a single run is greedy")
	}
	if err := e.plan.Validate(); err != nil || e.out == "" {
		return asUsage(err)
	}
	return eval.CheckFolder(e.out)
}

func (e *evaluation) run(c *cli.Context) error {
	fixed, err := e.checkCandidates(c)
	if err != nil {
		return err
	}
	sets, err := e.load(c, c.StringSlice("data"), datasets.Test, e.limit)
	if err != nil {
		return err
	}
	w, err := e.open(c.Context, nil)
	if err != nil {
		return err
	}
	defer w.close()
	plan, err := e.planOn(w, e.plan, sets)
	if err != nil {
		return err
	}
	for _, spec := range c.StringSlice("policy") {
		designer, err := w.designerEntry(c.Context, spec)
		if err != nil {
			return err
		}
		plan.Entries = append(plan.Entries, designer)
	}
	plan.Entries = append(plan.Entries, fixed...)
	if e.dryRun {
		return e.rehearse(c, w, plan)
	}
	if e.out != "" {
		// Tasks, candidates and operators count by what they are, and not by the flags that gave them.
		plan.Settings = currentSettings(c, append(pacingFlags(), "data", "limit", "policy", "workflow", "baseline", "operator-file"))
		plan.Settings["operators"] = e.card.Operators
		if plan.Folder, err = eval.OpenFolder(e.out, plan); err != nil {
			return err
		}
		defer plan.Folder.Close()
		defer w.close() // the last of the spending is recorded while the folder is still ours
		if err := errors.Join(w.account(e.out), rundir.WriteJSON(filepath.Join(e.out, rundir.Config), givenSettings(c))); err != nil {
			return err
		}
	}

	progress := newProgress("evaluating", "episodes")
	plan.Progress = progress.show
	report, err := plan.Run(c.Context)
	progress.close()
	switch {
	case err != nil && e.out != "":
		return howToContinue(c, e.out, err)
	case err != nil:
		return err
	case e.json:
		return printJSON(report)
	}
	if err = report.WriteText(os.Stdout); err == nil && e.out != "" {
		_, err = fmt.Printf("\nThe full report is %s\n", filepath.Join(e.out, eval.MarkdownFile))
	}
	return err
}

// planOn fills in a plan's tasks, and what it takes from a world.
func (o *options) planOn(w *world, plan eval.Plan, sets []datasets.Set) (_ eval.Plan, err error) {
	plan.Config, plan.Seed, plan.Paid, plan.InFlight = w.config(o.card), o.seed, w.cache.Paid, max(eval.DefaultInFlight, 2*o.limits.Concurrency)
	plan.Sets, err = w.gradable(sets)
	return plan, err
}

// givenSettings are the flags that were set. Saving the defaults too would, on
// resuming, make them replace a designer's own settings.
func givenSettings(c *cli.Context) map[string]any {
	except := slices.Clone(localFlags)
	for _, flag := range c.Command.Flags {
		if name := flag.Names()[0]; !c.IsSet(name) {
			except = append(except, name)
		}
	}
	return currentSettings(c, except)
}

// rehearse is a dry run of the plan. Episodes already played are in the cache, so they cost nothing.
func (e *evaluation) rehearse(c *cli.Context, w *world, plan eval.Plan) error {
	if e.out != "" {
		if err := w.account(e.out); err != nil {
			return err
		}
	}
	if _, err := plan.Run(c.Context); err != nil {
		return err
	}
	if slices.ContainsFunc(plan.Entries, func(entry eval.Entry) bool { return entry.Designer.Local }) {
		return w.estimate("A trained designer is taken to build random legal workflows.")
	}
	return w.estimate()
}
