package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/urfave/cli/v2"

	"flowcanvas/canvas"
	"flowcanvas/datasets"
	"flowcanvas/eval"
	"flowcanvas/executor"
	"flowcanvas/internal/job"
	"flowcanvas/internal/rundir"
)

// answersDir holds the folders of the runs that have no --out.
const answersDir = "answers"

// start loads the models, and begins the job or gets a resumed one ready to go on.
func (a *answering) start(ctx context.Context, c *cli.Context, tasks []datasets.Task) error {
	tracer, flush, err := openTracer(ctx)
	if err != nil {
		return err
	}
	if a.flush = flush; a.noStore {
		a.cacheDir = ""
	}
	if a.world, err = a.open(ctx, nil); err != nil {
		return err
	}
	w := a.world
	w.engine, w.grader = job.Instrument(w.engine), job.Ungraded
	if w.pool.Wrap(job.Executor); c.IsSet("dollar-cap") {
		w.spending.CapDollars(a.dollarCap)
	}
	candidate, setup, err := a.candidate(ctx)
	if err != nil {
		return err
	}
	if a.job != nil {
		err = a.job.Setup.Check(setup)
	} else {
		err = a.makeFolder()
	}
	if err == nil && a.dir != nil {
		settings := givenSettings(c)
		maps.DeleteFunc(settings, func(name string, _ any) bool { return slices.Contains(invocationFlags(), name) })
		err = errors.Join(w.account(a.out), rundir.WriteJSON(filepath.Join(a.out, rundir.Config), settings))
	}
	if err == nil && a.job == nil {
		a.job, err = job.New(a.out, setup, tasks)
	}
	if err != nil {
		return err
	}
	if a.job.Policy, a.job.Tracer = candidate.Policy, tracer; a.terminal != nil {
		a.job.Ask, a.terminal.dir = a.terminal.ask, a.out
	}
	return nil
}

// candidate makes the policy as eval does, and says what its answers depend on.
func (a *answering) candidate(ctx context.Context) (candidate eval.Candidate, setup job.Setup, err error) {
	w, entry, card := a.world, a.entry, a.card
	if a.policy != "" {
		if entry, err = w.designerEntry(ctx, a.policy); err != nil {
			return candidate, setup, err
		}
		card = w.policies[a.policy].Card
	}
	config := w.config(card)
	if entry.Library != nil {
		config.Engine.Library = entry.Library
	}
	card.Operators.Only = canvas.Names(config.Engine.Library)
	setup = job.Setup{
		Name: entry.Name, Designer: entry.Designer.Identity, Card: card.Current(), Seed: a.seed,
		Executor: a.executor, Identity: w.pool.Identity(), ExecutorSeed: a.executorSeed, MaxTokens: a.maxTokens,
		NoSandbox: w.noCode != nil, Approve: a.approve, WorkDir: absolute("."),
	}
	if graph := entry.Workflow.Graph; graph.Size() > 0 {
		setup.Workflow = &graph
		if err := graph.Check(config.Engine.Library.WithoutSandbox()); err != nil && w.noCode != nil {
			return candidate, setup, fmt.Errorf("the workflow runs code: %w", w.noCode)
		}
	}
	candidate, err = entry.Make(config)
	return candidate, setup, err
}

// makeFolder gives a new run its folder, unless it is to have none.
func (a *answering) makeFolder() (err error) {
	if a.out == "" && (a.noStore || a.listen != "") {
		return nil
	}
	if a.out == "" {
		if err = os.MkdirAll(answersDir, 0o700); err == nil {
			a.out, err = os.MkdirTemp(answersDir, time.Now().Format("20060102-150405-"))
		}
		if err != nil {
			return fmt.Errorf("%w; choose a folder with --out, or none with --no-store", err)
		}
	}
	if a.dir, err = rundir.Create(a.out); err == nil {
		sayf("recording the run in %s", a.out)
	}
	return err
}

// answer returns what stopped the job, if anything did.
func (a *answering) answer(c *cli.Context) error {
	ctx := c.Context
	if a.timeLimit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, a.timeLimit, fmt.Errorf("the time limit of %v is reached", a.timeLimit))
		defer cancel()
	}
	show := func(int, int) {}
	if c.IsSet("data") && a.terminal == nil {
		progress := newProgress("answering", "tasks")
		defer progress.close()
		show = progress.show
	}
	return a.job.Run(ctx, a.limits.Concurrency, show)
}

// spent is what the run has paid for, with its earlier parts.
func (a *answering) spent() (executor.Spending, error) {
	if a.world != nil {
		return a.world.spending.Spent(), nil
	}
	account := executor.NewAccount(nil)
	err := account.Load(a.out)
	return account.Spent(), err
}

// close records the last of the spending while the folder is still ours.
func (a *answering) close() (err error) {
	if a.world != nil {
		a.world.close()
	}
	if a.job != nil {
		err = a.job.Close()
	}
	if a.dir != nil {
		err = errors.Join(err, a.dir.Close())
	}
	if a.flush != nil {
		a.flush()
	}
	return err
}
