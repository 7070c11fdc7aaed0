package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/urfave/cli/v2"

	"flowcanvas/env"
	"flowcanvas/executor"
	"flowcanvas/internal/kernel"
	"flowcanvas/internal/lm"
	"flowcanvas/policy"
	"flowcanvas/reward"
)

// The headings of --help.
const (
	general  = ""
	models   = "Models"
	rewards  = "Reward"
	learning = "Learning"
)

// options are the settings that every command has.
type options struct {
	dataOptions
	executorOptions
	graderOptions
	spendingOptions
	json             bool
	seed             uint64
	config, cacheDir string
	designer, kernel string
	preset           string
	costFlag         string // names the rules' budget, since optimize has a --budget of its own
	card             policy.Card
	policies         map[string]policy.Saved // those that checkPolicy has passed
	policyCalls      []string                // the executors that the policy being made calls by itself
	otherExecutors   []string                // those that only one candidate's operators call
}

func newOptions() *options {
	o := &options{
		executorOptions: newExecutorOptions(),
		spendingOptions: spendingOptions{limits: executor.Limits{Concurrency: executor.DefaultConcurrency}},
		policies:        map[string]policy.Saved{},
		designer:        "HuggingFaceTB/SmolLM2-135M-Instruct", kernel: kernel.Name(), preset: "default", costFlag: "budget",
		card: policy.Card{Style: policy.Style{ThinkTokens: 16, PromptTokens: 24}, Precision: lm.BF16, MaxTurns: env.DefaultMaxTurns},
	}
	o.card.Rules, _ = reward.Preset(o.preset)
	if dir, err := os.UserCacheDir(); err == nil {
		o.cacheDir = filepath.Join(dir, "canvas")
	}
	return o
}

func (o *options) flags() []cli.Flag {
	flags := []cli.Flag{
		stringFlag(general, &o.cacheDir, "cache-dir", "`DIR` for executor replies and data sets", "CANVAS_CACHE_DIR"),
		stringFlag(general, &o.config, "config", "read settings from a YAML `FILE`; flags win"),
		boolFlag(general, &o.json, "json", "print the result as JSON"),
		&cli.Uint64Flag{Name: "seed", Usage: "seeds everything but the executor", Destination: &o.seed},

		stringFlag(models, &o.designer, "designer", "Hugging Face `NAME` or folder"),
		stringFlag(models, (*string)(&o.card.Precision), "precision", "the designer's arithmetic: bf16 or f32"),
		intFlag(models, &o.card.ThinkTokens, "think-tokens", "longest reflection before an action; 0 for none"),
		intFlag(models, &o.card.PromptTokens, "prompt-tokens", "longest prompt that the designer may write; 0 for none"),
		boolFlag(models, &o.card.NoActionMask, "no-action-mask", "let the designer write illegal actions"),
		boolFlag(models, &o.card.NoFeedback, "no-feedback", "show the designer no results of running its workflow"),
		stringFlag(models, &o.kernel, "kernels", fmt.Sprintf("instruction set, one of %v", kernel.Names()), "CANVAS_KERNELS"),

		stringFlag(rewards, &o.preset, "rules", "default, paper or lean; the flags below override it"),
		intFlag(rewards, &o.card.MaxTurns, "max-turns", "turns in an episode"),
	}
	r := &o.card.Rules
	return slices.Concat(o.dataFlags(), flags, o.executorFlags(), operatorFlags(), o.spendingFlags(), o.graderFlags(), []cli.Flag{
		floatFlag(rewards, &r.Threshold, "threshold", "structural reward that releases the answer's share"),
		floatFlag(rewards, &r.Lambda, "lambda", "share of the answer's reward lost at the full budget"),
		intFlag(rewards, &r.Budget, o.costFlag, "executor tokens at which that cost is full"),
		intFlag(rewards, &r.Size, "size", "operators that earn the size term"),
		floatFlag(rewards, &r.Weights.Checker, "checker-weight", "reward for a checker"),
		floatFlag(rewards, &r.Weights.Format, "format-weight", "reward for Format"),
		floatFlag(rewards, &r.Weights.Size, "size-weight", "reward for size"),
		floatFlag(rewards, &r.Weights.Control, "control-weight", "reward for a control structure"),
	})
}

// resolve reads --config, fills in what follows from other settings, and checks the result.
func (o *options) resolve(c *cli.Context) error {
	if c.Args().Present() && c.Command.ArgsUsage == "" {
		return usagef("unexpected argument %q; see --help", c.Args().First())
	}
	if o.config != "" {
		var skip []string
		if c.IsSet("rules") { // the file's values for what that flag decides would undo it
			skip = []string{"threshold", "lambda", o.costFlag, "size", "checker-weight", "format-weight", "size-weight", "control-weight", "credit"}
		}
		if c.IsSet("loss") {
			skip = append(skip, "clip", "clip-high")
		}
		if err := applyFile(c, o.config, skip...); err != nil {
			return asUsage(err)
		}
	}
	base := o.card
	var err error
	if base.Rules, err = reward.Preset(o.preset); err != nil {
		return asUsage(err)
	}
	o.card = o.override(c, base)
	switch {
	case o.card.MaxTurns < 2:
		err = errors.New("max-turns must be at least 2")
	case o.card.Precision != lm.BF16 && o.card.Precision != lm.F32:
		err = errors.New("precision must be bf16 or f32")
	}
	return asUsage(errors.Join(err, o.card.Validate(), o.card.Rules.Validate(), kernel.Use(o.kernel), o.checkData(), o.checkExecutor(), o.checkOperators(c), o.checkSpending(c, absoluteSpec(o.executor))))
}

// override returns card with each setting that the user gave in place of its own.
func (o *options) override(c *cli.Context, card policy.Card) policy.Card {
	given, r := o.card, &card.Rules
	if c.IsSet("rules") {
		*r, _ = reward.Preset(o.preset)
	}
	replace(c, "precision", &card.Precision, given.Precision)
	replace(c, "think-tokens", &card.ThinkTokens, given.ThinkTokens)
	replace(c, "prompt-tokens", &card.PromptTokens, given.PromptTokens)
	replace(c, "no-action-mask", &card.NoActionMask, given.NoActionMask)
	replace(c, "no-feedback", &card.NoFeedback, given.NoFeedback)
	replace(c, "max-turns", &card.MaxTurns, given.MaxTurns)
	replace(c, "threshold", &r.Threshold, given.Rules.Threshold)
	replace(c, "lambda", &r.Lambda, given.Rules.Lambda)
	replace(c, o.costFlag, &r.Budget, given.Rules.Budget)
	replace(c, "size", &r.Size, given.Rules.Size)
	replace(c, "checker-weight", &r.Weights.Checker, given.Rules.Weights.Checker)
	replace(c, "format-weight", &r.Weights.Format, given.Rules.Weights.Format)
	replace(c, "size-weight", &r.Weights.Size, given.Rules.Weights.Size)
	replace(c, "control-weight", &r.Weights.Control, given.Rules.Weights.Control)
	return card
}

func replace[T any](c *cli.Context, flag string, setting *T, given T) {
	if c.IsSet(flag) {
		*setting = given
	}
}
