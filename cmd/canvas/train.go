package main

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"flowcanvas/grpo"
	"flowcanvas/internal/lm"
	"flowcanvas/internal/rundir"
)

// training is the state of canvas train.
type training struct {
	*options
	recipe      grpo.Config
	lora        lm.LoRA
	targets     string
	out, resume string
	evalTasks   int
	allowTest   bool
}

// localFlags describe this machine or this invocation, not the run, so they are not saved.
var localFlags = []string{"out", "resume", "config", "json", "dry-run", "allow-executor", "data-dir", "cache-dir", "kernels", "help"}

func trainCommand() *cli.Command {
	t := &training{options: newOptions(), recipe: grpo.Defaults(), lora: lm.LoRA{Rank: 16, Alpha: 32}, targets: "q_proj,k_proj,v_proj,o_proj", evalTasks: 60}
	r := &t.recipe
	return &cli.Command{
		Name:  "train",
		Usage: "train a designer with GRPO",
		Description: `canvas train
canvas train --data gsm8k:train --steps 20 --out runs/gsm8k
canvas train --resume runs/gsm8k`,
		HideHelpCommand: true,
		OnUsageError:    onUsageError,
		Flags: slices.Concat(t.flags(), []cli.Flag{
			stringFlag(general, &t.out, "out", "`DIR` for the run (default: a new one in runs/)"),
			stringFlag(general, &t.resume, "resume", "continue the run in `DIR`"),
			intFlag(general, &r.Steps, "steps", "GRPO steps"),
			intFlag(general, &t.evalTasks, "eval-tasks", "validation tasks of each --data in the closing table; 0 for no table"),
			boolFlag(general, &t.allowTest, "train-on-test", "allow a test split as training data"),

			intFlag(learning, &r.Tasks, "tasks", "tasks in a step"),
			intFlag(learning, &r.Group, "group", "rollouts of each task"),
			floatFlag(learning, &r.Temperature, "temperature", "of the designer's sampling"),
			intFlag(learning, &r.WarmSteps, "warm-steps", "supervised updates before GRPO"),
			floatFlag(learning, &r.WarmRate, "warm-lr", "their peak learning rate"),
			stringFlag(learning, (*string)(&r.Credit), "credit", "edit, or outcome as under --rules paper"),
			floatFlag(learning, &r.OutcomeWeight, "outcome-weight", "weight of the group advantage under edit credit"),
			floatFlag(learning, &r.EditWeight, "edit-weight", "weight of an edit's change in reward"),
			floatFlag(learning, &r.OperatorCost, "operator-cost", "taken from that change for each operator added"),
			floatFlag(learning, &r.TextCost, "text-cost", "and for a reflection or a prompt of the designer's own"),
			intFlag(learning, &r.Epochs, "epochs", "updates on each batch"),
			stringFlag(learning, (*string)(&r.Loss), "loss", "token, grpo, dr-grpo, dapo or gspo"),
			floatFlag(learning, &r.Clip, "clip", "how far the probability ratio may fall below 1; --loss gspo has its own default"),
			floatFlag(learning, &r.ClipHigh, "clip-high", "and rise above it: as --clip, unless --loss dapo or gspo gives its own"),
			boolFlag(learning, &r.NoTokenMask, "no-token-mask", "put loss on observations too (an ablation)"),
			boolFlag(learning, &t.card.OneTurn, "one-turn", "write the whole workflow in one message (an ablation)"),
			floatFlag(learning, &r.Beta, "beta", "weight of the KL to the starting policy"),
			floatFlag(learning, &r.Entropy, "entropy", "weight of the entropy bonus"),
			floatFlag(learning, &r.Imitation, "imitation", "weight of the pull towards the warm start's teacher; it fades to 0"),
			floatFlag(learning, &r.Focus, "focus", "chance that a task on which all workflows have scored alike gives way to another"),
			floatFlag(learning, &r.Rate, "lr", "peak learning rate"),
			intFlag(learning, &r.RampSteps, "lr-warmup", "steps to reach it; cosine decay follows"),
			floatFlag(learning, &r.Momentum, "momentum", "AdamW's β₁"),
			floatFlag(learning, &r.WeightDecay, "weight-decay", "AdamW's"),
			floatFlag(learning, &r.MaxNorm, "max-grad-norm", "longer gradients are scaled down to this"),
			intFlag(learning, &t.lora.Rank, "lora-rank", "rank of the adapter"),
			floatFlag(learning, &t.lora.Alpha, "lora-alpha", "the adapter is scaled by alpha/rank"),
			stringFlag(learning, &t.targets, "lora-targets", "projections to adapt"),
		}),
		Before: t.configure,
		Action: t.run,
	}
}

func (t *training) configure(c *cli.Context) error {
	if t.resume != "" {
		if err := restoreRun(c, t.resume, "run", "steps", "eval-tasks"); err != nil {
			return err
		}
		t.out = t.resume
	}
	if err := t.resolve(c); err != nil {
		return err
	}
	if t.preset == "paper" && !c.IsSet("credit") {
		t.recipe.Credit = grpo.OutcomeCredit
	}
	low, high := t.recipe.Loss.Clips()
	if !c.IsSet("clip") {
		t.recipe.Clip = low
	}
	if !c.IsSet("clip-high") {
		if t.recipe.ClipHigh = high; high == low {
			t.recipe.ClipHigh = t.recipe.Clip
		}
	}
	t.recipe.Seed, t.lora.Targets = t.seed, strings.Split(strings.ReplaceAll(t.targets, " ", ""), ",")
	if t.evalTasks < 0 {
		return usagef("eval-tasks cannot be negative")
	}
	if err := errors.Join(t.recipe.Validate(), t.lora.Validate()); err != nil || t.resume != "" {
		return asUsage(err)
	}
	t.out = cmp.Or(t.out, newRunFolder())
	// A run must mean the same files when it is resumed or evaluated from elsewhere.
	t.designer = absolute(t.designer)
	return rundir.CheckUnused(t.out)
}

// absoluteSpec makes the folder in an executor's spec absolute, so that a saved run means the same one anywhere.
func absoluteSpec(spec string) string {
	if folder, local := strings.CutPrefix(spec, "hf:"); local {
		return "hf:" + absolute(folder)
	}
	return spec
}

// absolute makes a path absolute, and leaves alone a name that is no path.
func absolute(name string) string {
	if _, err := os.Stat(name); err == nil {
		if path, err := filepath.Abs(name); err == nil {
			return path
		}
	}
	return name
}

func (t *training) run(c *cli.Context) error {
	data, err := t.loadData(c)
	if err != nil {
		return err
	}
	job := grpo.Job{Config: t.recipe, LoRA: t.lora, Card: t.card, OnWarm: t.sayWarm, OnStep: t.sayStep}
	w, err := t.open(c.Context, func(w *world) (err error) {
		if !t.dryRun {
			job.Model, err = w.model(c.Context, t.designer, t.card.Precision, true)
		}
		return err
	})
	if err != nil {
		return err
	}
	defer w.close()
	job.Paid, job.NoSandbox = w.cache.Paid, w.noCode != nil
	if job.Data, err = w.gradable(data.train); err != nil {
		return err
	}
	if data.heldOut, err = w.gradable(data.heldOut); err != nil {
		return err
	}
	if job.Env, err = w.designerEnv(w.engine, t.card); err != nil {
		return err
	}
	if t.dryRun {
		return t.rehearse(c.Context, w, job, data)
	}

	if job.Dir, err = openRun(t.out, t.resume != ""); err != nil {
		return err
	}
	defer job.Dir.Close()
	settings := currentSettings(c, localFlags)
	settings["data"] = data.specs
	if err := t.writeSettings(job.Dir, settings); err != nil { // first, so that a folder with anything in it can be resumed
		return err
	}
	if err := w.account(t.out); err != nil {
		return err
	}
	defer w.close() // the last of the spending is recorded while the folder is still ours

	sayf("training %s on %d tasks, in %s", t.designer, countTasks(job.Data), t.out)
	if err = grpo.Train(c.Context, job); err == nil {
		err = t.conclude(c, w, data)
	}
	if err != nil {
		return howToContinue(c, t.out, err)
	}
	return nil
}
