package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"flowcanvas/canvas"
	"flowcanvas/datasets"
	"flowcanvas/eval"
	"flowcanvas/internal/job"
	"flowcanvas/internal/rundir"
)

// answering is the state of canvas run.
type answering struct {
	*options
	listenOptions
	policy, workflow    string
	out, resume, replay string
	noStore             bool
	dollarCap           float64
	timeLimit           time.Duration
	queue               int

	entry    eval.Entry // of a workflow; a policy's needs the world
	approve  []string
	terminal *terminal // nil unless a person is there to approve
	dir      *rundir.Dir
	job      *job.Job
	world    *world
	flush    func() // sends the last spans
}

func runCommand() *cli.Command {
	a := &answering{options: newOptions(), listenOptions: newListenOptions(""), queue: 256}
	a.file.Ungraded = true
	graded := []string{"grader", "grader-dir", "grader-timeout", "grader-jobs", "dry-run"}
	return &cli.Command{
		Name:      "run",
		Usage:     "answer a problem, a file of them or chat requests, with a policy or a workflow",
		ArgsUsage: "[PROBLEM, or - for standard input]",
		Description: `canvas run --policy runs/mine "A hall has 14 rows of 12 chairs. How many chairs has it?"
canvas run --workflow "Programmer -> Format" --approve Programmer "What is 17 * 23?"
canvas run --workflow workflow.yaml --data tickets.csv --labels billing,shipping --out answers/tickets
canvas run --resume answers/tickets
canvas run --policy runs/mine --listen 127.0.0.1:8000`,
		HideHelpCommand: true,
		OnUsageError: func(c *cli.Context, err error, _ bool) error {
			if _, flag, _ := strings.Cut(err.Error(), "not defined: "); strings.Contains(flag, " ") {
				return usagef("put -- before a problem that starts with a hyphen")
			}
			return onUsageError(c, err, false)
		},
		Flags: slices.Concat([]cli.Flag{
			stringFlag(general, &a.policy, "policy", "a `DIR` that train or optimize wrote, ollama:MODEL or openai:MODEL"),
			stringFlag(general, &a.workflow, "workflow", "a workflow's `DSL`, or its file"),
			stringFlag(general, &a.out, "out", "`DIR` for the trace and the answers (default: a new one in "+answersDir+"/, or none with --listen)"),
			stringFlag(general, &a.resume, "resume", "continue the run in `DIR`"),
			stringFlag(general, &a.replay, "replay", "check that a `TRACE`, or a run's folder, gives the same answers with no model"),
			boolFlag(general, &a.noStore, "no-store", "write no trace, answer or cached reply to the disk"),
			&cli.Float64Flag{Category: spending, Name: "dollar-cap", Usage: "stop before paying more than `DOLLARS` at --price, resumes included", Destination: &a.dollarCap, DefaultText: "none"},
			&cli.DurationFlag{Category: spending, Name: "time-limit", Usage: "stop after a `TIME` such as 90s; with --listen, for each request", Destination: &a.timeLimit, DefaultText: "none"},
			intFlag(serving, &a.queue, "queue", "requests that may wait, beside the --concurrency at work; more get 429"),
		}, approvalFlags(), a.listenFlags(), slices.DeleteFunc(a.flags(), func(f cli.Flag) bool { return slices.Contains(graded, f.Names()[0]) })),
		Action: a.run,
	}
}

func (a *answering) run(c *cli.Context) (err error) {
	if c.Args().Present() {
		if err := configureWithArgument(c, "problem, in quotes", new(string)); err != nil {
			return err
		}
	}
	if a.replay != "" {
		return a.runReplay(c)
	}
	defer func() { err = errors.Join(err, a.close()) }()
	if a.resume != "" {
		if err := a.reopen(c); errors.Is(err, rundir.ErrInUse) && a.listen == "" {
			return a.relay(c, err)
		} else if err != nil {
			return err
		}
	}
	if err := a.configure(c); err != nil {
		return err
	}
	if a.listen != "" {
		return a.serveChat(c)
	}
	var tasks []datasets.Task
	if a.job == nil {
		if tasks, err = a.tasks(c); err != nil {
			return err
		}
	} else if !a.job.Ready(a.terminal != nil) { // so no model need be loaded
		return a.report(c, nil)
	}
	if err := a.start(c.Context, c, tasks); err != nil {
		return err
	}
	return a.report(c, a.answer(c))
}

// invocationFlags are not saved with a run, and may be given when it is resumed.
func invocationFlags() []string {
	names := []string{"time-limit", "accept", "edit", "reject", "queue"}
	for _, flag := range new(listenOptions).listenFlags() {
		names = append(names, flag.Names()[0])
	}
	return names
}

// reopen takes up the run that --resume names, with its settings and any decisions given now.
func (a *answering) reopen(c *cli.Context) error {
	if c.Args().Present() {
		return usagef("--resume continues the run's own problems, and takes no other")
	}
	if err := checkResume(c, "run", slices.Concat(pacingFlags(), invocationFlags(), []string{"dollar-cap"})); err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(a.resume, job.TraceFile)); err != nil {
		return fmt.Errorf("%s is not a folder of canvas run, or the run never began and needs its command again, with a new --out: %w", a.resume, err)
	}
	a.out = a.resume
	err := applyFile(c, filepath.Join(a.out, rundir.Config))
	if err == nil {
		a.dir, err = rundir.Open(a.out)
	}
	if err == nil {
		a.job, err = job.Open(absolute(a.out))
	}
	if err == nil {
		err = decide(c, a.job)
	}
	if err != nil {
		return err
	}
	return returnTo(a.job.Setup.WorkDir, &a.out, &a.dataDir, &a.cacheDir)
}

// configure lets every mistake show before a model is loaded.
func (a *answering) configure(c *cli.Context) (err error) {
	if err := a.resolve(c); err != nil {
		return err
	}
	sources := 0
	for _, given := range []bool{c.Args().Present(), c.IsSet("data"), a.listen != ""} {
		if given {
			sources++
		}
	}
	switch {
	case (a.policy == "") == (a.workflow == ""):
		return usagef("run needs either --policy or --workflow")
	case sources != 1 && a.resume == "":
		return usagef("run needs exactly one of a problem in quotes, --data and --listen")
	case a.noStore && a.out != "":
		return usagef("--no-store writes no folder, so it cannot be used with --out")
	case !(a.dollarCap >= 0) || a.timeLimit < 0 || a.queue < 0:
		return usagef("dollar-cap, time-limit and queue cannot be negative")
	case c.IsSet("dollar-cap") && len(a.prices) == 0:
		return usagef("--dollar-cap needs --price")
	case a.policy != "":
		err = a.checkPolicy(c, a.policy)
	default:
		var graph canvas.Graph
		graph, err = a.readWorkflow(c, a.workflow)
		a.entry = eval.GraphEntry(graph.String(), graph)
	}
	if err == nil {
		err = a.checkApproval(c)
	}
	if err == nil && a.resume == "" && a.out != "" {
		err = rundir.CheckUnused(a.out)
	}
	return err
}

func (a *answering) tasks(c *cli.Context) ([]datasets.Task, error) {
	if c.IsSet("data") {
		sets, err := a.load(c, c.StringSlice("data"), datasets.Test, a.limit)
		return allTasks(sets), err
	}
	reading, err := a.fileOptions(c)
	if err != nil {
		return nil, asUsage(err)
	}
	text := c.Args().First()
	if text == "-" {
		if text, err = readText(text); err != nil {
			return nil, err
		}
	} else if info, err := os.Stat(text); err == nil && !info.IsDir() && filepath.Ext(text) != "" {
		return nil, usagef("%s is a file: give it as --data for a task on each row, or as standard input, with -, for one problem", text)
	}
	task, err := datasets.Pose(text, reading)
	if err == nil && reading.Kind == "" {
		sayf("taking this as a %s problem; --problem-type says otherwise", task.Problem.Kind)
	}
	return []datasets.Task{task}, asUsage(err)
}

// readText reads a file, or standard input for "-", however an editor has marked it and ended its lines.
func readText(path string) (_ string, err error) {
	const limit = 16 << 20
	file := os.Stdin
	if path != "-" {
		if file, err = os.Open(path); err != nil {
			return "", err
		}
		defer file.Close()
	}
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), limit+1))
	if len(data) > limit {
		return "", fmt.Errorf("%s holds over %d MiB", file.Name(), limit>>20)
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n"), err
}
