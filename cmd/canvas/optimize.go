package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"flowcanvas/canvas"
	"flowcanvas/executor"
	"flowcanvas/internal/rundir"
	"flowcanvas/optimize"
	"flowcanvas/reward"
)

// startFile is a search's own copy of its --workflow.
const startFile = "start.yaml"

// optimization is the state of canvas optimize.
type optimization struct {
	*options
	methods         map[string]method
	method          string
	optimizer, gate string
	workflow        string
	start           canvas.Graph
	budget          float64 // so that 2e6 is a number
	validationTasks int
	out, resume     string
	student         optimize.Student
}

func optimizeCommand() *cli.Command {
	o := &optimization{options: newOptions(), gate: string(optimize.MeanGate), budget: 300_000, validationTasks: 60, student: newStudent()}
	o.methods, o.preset, o.costFlag = o.allMethods(), "lean", "task-budget"
	o.card.Rules, _ = reward.Preset(o.preset)
	flags := []cli.Flag{
		stringFlag(general, &o.method, "method", "`NAME`, one of "+o.methodNames()),
		floatFlag(general, &o.budget, "budget", "the most `TOKENS` that the executor and the optimizer may use, cached or not"),
		stringFlag(general, &o.workflow, "workflow", "start from this workflow's `DSL` or file (default: the method's own)"),
		&cli.StringSliceFlag{Name: "validation", Usage: "`TASKS` that choose the best (default: the validation split of each --data, or a third of a file)"},
		intFlag(general, &o.validationTasks, "validation-tasks", "draw at most `N` from each"),
		stringFlag(general, &o.gate, "gate", "mean keeps a candidate whose mean reward is higher; paired also asks for a significant sign test"),
		stringFlag(general, &o.out, "out", "`DIR` for the search (default: a new one in runs/)"),
		stringFlag(general, &o.resume, "resume", "continue the search in `DIR`, with a larger --budget if you like"),
		stringFlag(models, &o.optimizer, "optimizer", "the model that proposes changes, written like --executor (default: the executor)"),
		intFlag(models, &o.student.Recipe.WarmSteps, "warm-steps", "supervised updates that teach --designer the canvas, for score-dpo and procedural"),
	}
	for _, name := range slices.Sorted(maps.Keys(o.methods)) {
		flags = append(flags, o.methods[name].flags...)
	}
	return &cli.Command{
		Name:  "optimize",
		Usage: "search for a better workflow, prompts or designer within a budget of tokens",
		Description: `canvas optimize --method aflow --data gsm8k --budget 500000 --out runs/aflow
canvas optimize --method gepa --data tasks.jsonl --workflow mine.yaml --optimizer ollama:qwen3
canvas optimize --resume runs/aflow --budget 1e6`,
		HideHelpCommand: true,
		OnUsageError:    onUsageError,
		Flags:           slices.DeleteFunc(append(flags, o.flags()...), func(f cli.Flag) bool { return f.Names()[0] == "dry-run" }),
		Before:          o.configure,
		Action:          o.run,
	}
}

func (o *optimization) methodNames() string {
	return strings.Join(slices.Sorted(maps.Keys(o.methods)), ", ")
}

// otherFlags names the flags that only methods that were not chosen take.
func (o *optimization) otherFlags() (names []string) {
	for _, m := range o.methods {
		names = append(names, m.accepts()...)
	}
	own := o.methods[o.method].accepts()
	slices.Sort(names)
	return slices.DeleteFunc(names, func(name string) bool { return slices.Contains(own, name) })
}

func (o *optimization) configure(c *cli.Context) (err error) {
	if o.resume != "" {
		if err := o.restore(c); err != nil {
			return err
		}
	}
	if err := o.resolve(c); err != nil {
		return err
	}
	m, known := o.methods[o.method]
	switch stray := slices.IndexFunc(o.otherFlags(), c.IsSet); {
	case !known:
		return usagef("--method must be one of %s", o.methodNames())
	case stray >= 0:
		return usagef("--%s does not apply to --method %s", o.otherFlags()[stray], o.method)
	case !(o.budget >= 1 && o.budget <= 1e15) || o.budget != math.Trunc(o.budget):
		return usagef("budget must be a number of tokens, such as 500000 or 2e6")
	case o.validationTasks < 1:
		return usagef("validation-tasks must be at least 1")
	case o.gate != string(optimize.MeanGate) && o.gate != string(optimize.PairedGate):
		return usagef("gate must be mean or paired")
	}
	o.optimizer, o.designer = absoluteSpec(cmp.Or(o.optimizer, o.executor)), absolute(o.designer)
	if err := executor.CheckSpec(o.optimizer); err != nil {
		return usagef("--optimizer: %w", err)
	}
	o.otherExecutors = append(o.otherExecutors, o.optimizer)
	if o.workflow != "" {
		if o.start, err = o.readWorkflow(c, o.workflow); err != nil {
			return err
		}
	}
	o.student.LoRA.Alpha = 2 * float64(o.student.LoRA.Rank)
	if err := cmp.Or(checkGate(o.library, o.card.Rules), o.student.Recipe.Validate(), o.student.LoRA.Validate()); err != nil {
		return asUsage(err)
	}
	if m.check != nil {
		if err := m.check(c); err != nil {
			return err
		}
	}
	if o.resume != "" {
		return nil
	}
	o.out = cmp.Or(o.out, newRunFolder())
	return rundir.CheckUnused(o.out)
}

// restore takes the settings of the search that is resumed.
func (o *optimization) restore(c *cli.Context) error {
	if err := restoreRun(c, o.resume, "search", "budget"); err != nil {
		return err
	}
	if o.out = o.resume; o.workflow != "" { // the folder may have moved
		o.workflow = filepath.Join(o.resume, startFile)
	}
	steps, err := optimize.ReadLog(filepath.Join(o.resume, optimize.LogFile))
	if len(steps) > 0 && float64(steps[len(steps)-1].Spent) > o.budget {
		return usagef("the search has used %d tokens already, which is over that --budget", steps[len(steps)-1].Spent)
	} else if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	return err
}

func (o *optimization) run(c *cli.Context) error {
	data, err := o.loadData(c)
	if err != nil {
		return err
	}
	w, err := o.open(c.Context, nil)
	if err != nil {
		return err
	}
	defer w.close()
	job, err := o.job(w, data)
	if err != nil {
		return err
	}
	search, err := o.methods[o.method].build(c.Context, w)
	if err != nil {
		return err
	}
	if job.Dir, err = openRun(o.out, o.resume != ""); err != nil {
		return err
	}
	defer job.Dir.Close()
	defer w.close() // the last of the spending is recorded while the folder is still ours
	if err := errors.Join(w.account(o.out), o.saveSettings(c, job.Dir, data)); err != nil {
		return err
	}

	sayf("%s on %d training and %d validation tasks, with %d tokens, in %s", o.method, len(allTasks(job.Train)), len(job.Validation), job.Budget, o.out)
	result, err := optimize.Optimize(c.Context, job, search)
	if errors.Is(err, optimize.ErrBudget) {
		return fmt.Errorf("%w\nTo continue with more: %s", err, o.withMore(c))
	} else if err != nil {
		return howToContinue(c, o.out, err)
	}
	return o.conclude(c, result, data)
}

func (o *optimization) job(w *world, data searchData) (job optimize.Job, err error) {
	job = optimize.Job{
		Method: o.method, Config: w.config(o.card), Card: o.card, Start: o.start, Budget: int(o.budget), Gate: optimize.Gate(o.gate), Seed: o.seed,
		Optimizer: o.optimizer, Paid: w.cache.Paid, OnStep: o.sayStep,
	}
	if slices.Contains(o.methods[o.method].uses, "optimizer") {
		job.Sampler = w.pool.Sampler(o.optimizer)
	}
	if w.noCode != nil {
		sayf("leaving out the operators that run code: %v", w.noCode)
		job.Config.Engine.Library = o.library.WithoutSandbox()
		if o.start.Check(job.Config.Engine.Library) != nil {
			return job, fmt.Errorf("--workflow runs code: %w", w.noCode)
		}
	}
	if job.Train, err = w.gradable(data.train); err != nil {
		return job, err
	}
	validation, err := w.gradable(data.validation)
	job.Validation = allTasks(validation)
	return job, err
}

func (o *optimization) saveSettings(c *cli.Context, dir *rundir.Dir, data searchData) error {
	settings := currentSettings(c, append(o.otherFlags(), localFlags...))
	settings["data"], settings["validation"], settings["budget"] = data.specs, data.validationSpecs, int(o.budget)
	if o.workflow != "" {
		file, err := canvas.NewFile(o.start, o.card.Operators.Defined).YAML()
		if err == nil {
			err = rundir.Write(dir.Path(startFile), file)
		}
		if err != nil {
			return err
		}
		settings["workflow"] = absolute(dir.Path(startFile))
	}
	return o.writeSettings(dir, settings)
}
