package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/urfave/cli/v2"

	"flowcanvas/datasets"
	"flowcanvas/env"
	"flowcanvas/eval"
	"flowcanvas/grpo"
	"flowcanvas/internal/rundir"
	"flowcanvas/policy"
)

func (t *training) sayWarm(step int, loss float64) { sayWarm(step, t.recipe.WarmSteps, loss) }

func sayWarm(step, steps int, loss float64) {
	if step%10 == 0 || step == steps {
		sayf("warm start %d/%d  loss %.2f", step, steps, loss)
	}
}

func (t *training) sayStep(m grpo.Metrics) {
	sayf("step %d/%d  reward %+.2f  gate %3.0f%%  answer %.2f  operators %.1f  entropy %.2f  paid %d of %d tokens  %.1fs",
		m.Step, t.recipe.Steps, m.Reward, 100*m.GateRate, m.Answer, m.Operators, m.Entropy, m.Paid, m.Used, m.Seconds)
	if m.Errors > 0 {
		sayf("  %d rollouts left out: %s", m.Errors, m.FirstError)
	}
}

// closingTable compares the designer with its starting point and with the executor alone.
func (t *training) closingTable(ctx context.Context, w *world, heldOut []datasets.Set) (eval.Plan, error) {
	alone := func(name string) eval.Entry {
		entry := eval.BaselineEntry(name)
		entry.Name = "executor alone (" + name + ")"
		return entry
	}
	designer := func(name, folder string) eval.Entry {
		saved := policy.Saved{Adapter: filepath.Join(t.out, folder), Base: t.designer, Card: t.card}
		return eval.Entry{Name: name, Kind: eval.Designed, Designer: eval.DesignerInfo{Local: true}, Make: func(config env.Config) (eval.Candidate, error) {
			p, err := w.openDesigner(ctx, config.Engine, saved)
			return eval.Candidate{Name: name, Policy: p}, err
		}}
	}
	entries := []eval.Entry{alone("direct"), alone("cot"), designer("designer before GRPO", rundir.WarmStart), designer("designer after GRPO", rundir.Adapter)}
	return t.planOn(w, eval.Plan{Entries: entries}, []datasets.Set{{Tasks: allTasks(heldOut)}})
}

// score returns the rows of the closing table, in the order of its entries.
func (t *training) score(ctx context.Context, w *world, heldOut []datasets.Set) (rows []eval.Result, err error) {
	plan, err := t.closingTable(ctx, w, heldOut)
	if err != nil {
		return nil, err
	}
	progress := newProgress("evaluating", "episodes")
	plan.Progress = progress.show
	report, err := plan.Run(ctx)
	if progress.close(); err != nil {
		return nil, err
	}
	for _, entry := range plan.Entries {
		row := report.Results[slices.IndexFunc(report.Results, func(r eval.Result) bool { return r.Name == entry.Name })]
		row.Details = nil // canvas eval has the full report
		rows = append(rows, row)
	}
	return rows, nil
}

// conclude prints the closing table, and says how to test the designer.
func (t *training) conclude(c *cli.Context, w *world, data trainingData) (err error) {
	results := []eval.Result{}
	if len(data.heldOut) > 0 {
		if results, err = t.score(c.Context, w, data.heldOut); err != nil {
			return err
		}
	}
	if data.tests == nil {
		data.tests = []string{"starter"}
	}
	next := t.evalCommandLine(c, []string{"--policy", t.out, "--baseline", "cot"}, data.tests)
	if t.json {
		return printJSON(map[string]any{"out": t.out, "steps": t.recipe.Steps, "results": results, "next": next})
	}
	if len(results) > 0 {
		fmt.Println("On held-out tasks:")
		if err := eval.WriteTable(os.Stdout, results); err != nil {
			return err
		}
	}
	_, err = fmt.Printf("\nThe designer is in %s. Try it on test tasks:\n  %s\n", t.out, next)
	return err
}

// evalCommandLine is the command that evaluates some candidates on tests, with this one's models and grader.
func (o *options) evalCommandLine(c *cli.Context, candidates, tests []string) string {
	args := slices.Concat([]string{"eval"}, candidates, []string{"--limit", "120"})
	for _, spec := range tests {
		args = append(args, "--data", spec)
	}
	for _, spec := range slices.Concat(o.library.Executors(), o.policyCalls) {
		args = append(args, "--allow-executor", spec)
	}
	repeat := []string{
		"data-dir", "cache-dir", "executor", "executor-seed", "max-tokens", "price", "concurrency", "requests-per-minute", "tokens-per-minute",
		"grader", "grader-dir", "grader-timeout", "grader-jobs",
	}
	if slices.ContainsFunc(tests, datasets.IsFile) {
		repeat = append(repeat, fileFlagNames...)
	}
	return commandLine(c, args, repeat...)
}

// commandLine is a command to paste, starting as this one was started. It repeats
// each of the named flags that differs from its default and from its variable.
func commandLine(c *cli.Context, args []string, repeat ...string) string {
	program := shellescape.Quote(os.Args[0])
	if strings.Contains(os.Args[0], "go-build") {
		program = "go run ./cmd/canvas"
	}
	return program + " " + shellescape.QuoteCommand(append(args, changedFlags(c, repeat)...))
}

// changedFlags returns the arguments that give the named flags the values that they have
// now, where those are not what they would have anyway.
func changedFlags(c *cli.Context, names []string) (args []string) {
	defaults := newOptions()
	defaults.graderFlags() // sets their defaults
	usual := map[string]any{
		"data-dir": os.Getenv("CANVAS_DATA_DIR"), "cache-dir": cmp.Or(os.Getenv("CANVAS_CACHE_DIR"), defaults.cacheDir),
		"executor": defaults.executor, "executor-seed": defaults.executorSeed, "max-tokens": defaults.maxTokens,
		"concurrency": defaults.limits.Concurrency, "grader-timeout": defaults.graderSeconds,
	}
	for _, name := range names {
		value := c.Value(name)
		want, known := usual[name]
		if _, repeats := value.(cli.StringSlice); repeats {
			for _, item := range c.StringSlice(name) {
				args = append(args, "--"+name, item)
			}
		} else if known && value != want || !known && value != nil && value != "" && value != 0 {
			args = append(args, "--"+name, fmt.Sprint(value))
		}
	}
	return args
}
