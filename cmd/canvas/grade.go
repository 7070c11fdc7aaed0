package main

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
	"github.com/urfave/cli/v2"

	"flowcanvas/datasets"
	"flowcanvas/internal/sandbox"
	"flowcanvas/reward"
)

// regrading is the state of canvas grade.
type regrading struct {
	graderOptions
	json         bool
	config, file string
}

func gradeCommand() *cli.Command {
	g := &regrading{}
	return &cli.Command{
		Name:      "grade",
		Usage:     "grade replies that were made elsewhere",
		ArgsUsage: "FILE",
		Description: `Each line of FILE is a task with its "response"; - means standard input.
For each, in order, it prints a line with "score" and "extracted".

echo '{"problem": "6*7?", "problem_type": "math", "ground_truth": 42, "response": "It is 42."}' | canvas grade -`,
		HideHelpCommand: true,
		OnUsageError:    onUsageError,
		Flags: append([]cli.Flag{
			stringFlag(general, &g.config, "config", "read settings from a YAML `FILE`; flags win"),
			boolFlag(general, &g.json, "json", "print one JSON object, with the totals and every result"),
			&cli.Uint64Flag{Name: "seed", Usage: "has no effect, as grading draws no random numbers"},
		}, g.graderFlags()...),
		Before: g.configure,
		Action: g.run,
	}
}

func (g *regrading) configure(c *cli.Context) error {
	if g.file = c.Args().First(); g.file == "" {
		return usagef("grade needs a FILE, or - for standard input; see --help")
	}
	// The library stops reading flags at FILE.
	later := flag.NewFlagSet("", flag.ContinueOnError)
	later.SetOutput(io.Discard)
	for _, f := range c.Command.Flags {
		name, define := f.Names()[0], later.Func
		if _, isSwitch := f.(*cli.BoolFlag); isSwitch {
			define = later.BoolFunc
		}
		if name != "help" {
			define(name, "", func(value string) error { return c.Set(name, value) })
		}
	}
	if err := later.Parse(c.Args().Tail()); err != nil {
		return onUsageError(c, err, false)
	} else if later.NArg() > 0 {
		return usagef("unexpected argument %q; grade takes one FILE", later.Arg(0))
	}
	if g.config == "" {
		return nil
	}
	return asUsage(applyFile(c, g.config))
}

// A submission is one reply on its way through the graders.
type submission struct {
	task   datasets.Task
	reply  string
	done   chan struct{} // closed once the fields below are set
	key    reward.TaskKey
	graded reward.Graded
	err    error
}

// result is the line to print. One that reports an error has no score.
func (s *submission) result() any {
	if s.err != nil {
		return map[string]string{"error": s.err.Error()}
	}
	return s.graded
}

func (g *regrading) run(c *cli.Context) error {
	box := sandbox.New() // which starts nothing until there is code to run
	defer box.Close()
	var workers sync.WaitGroup
	defer workers.Wait() // so that no grader command outlives an interruption
	ctx, cancel := context.WithCancel(c.Context)
	defer cancel()

	// Submissions wait in order, so that a slow one holds up only the printing.
	work, inOrder := make(chan *submission, g.gradersAtOnce()), make(chan *submission, 256)
	grader := g.grader(box)
	for range g.gradersAtOnce() {
		workers.Go(func() {
			for {
				select {
				case <-ctx.Done():
					return
				case s := <-work:
					s.graded, s.err = grader(ctx, s.task, s.reply)
					s.key, s.task, s.reply = reward.KeyOf(s.task), datasets.Task{}, ""
					close(s.done)
				}
			}
		})
	}
	var readErr error
	go func() {
		defer close(inOrder)
		readErr = g.read(func(s *submission) { inOrder <- s; work <- s })
	}()
	report := newGradeReport(g.json)
	for {
		s, more, err := await(ctx, inOrder, report.out)
		if more {
			_, _, err = await(ctx, s.done, report.out)
		}
		switch {
		case err != nil:
			return err
		case !more:
			if err := cmp.Or(report.out.Flush(), readErr); err != nil {
				return err
			}
			return report.finish()
		}
		if err := report.add(s); err != nil {
			return err
		}
	}
}

// await receives from ch. If it must wait it flushes out first, so that a caller can
// send a line and read its grade.
func await[T any](ctx context.Context, ch <-chan T, out *bufio.Writer) (v T, open bool, err error) {
	select {
	case v, open = <-ch:
		return v, open, ctx.Err()
	default:
	}
	if err := out.Flush(); err != nil {
		return v, false, err
	}
	select {
	case v, open = <-ch:
	case <-ctx.Done():
	}
	return v, open, ctx.Err()
}

func (g *regrading) read(submit func(*submission)) error {
	name, r := "standard input", io.Reader(os.Stdin)
	if g.file != "-" {
		file, err := os.Open(g.file)
		if err != nil {
			return err
		}
		defer file.Close()
		if name, r = g.file, file; strings.EqualFold(filepath.Ext(name), ".gz") {
			if r, err = gzip.NewReader(file); err != nil {
				return fmt.Errorf("%s is not a gzip file: %w", name, err)
			}
		}
	}
	return datasets.EachLine(r, name, func(line []byte) error {
		task, err := datasets.ParseTask(line)
		if err != nil {
			return err
		}
		response := gjson.GetBytes(line, "response")
		if response.Type != gjson.String && response.Type != gjson.Number {
			return errors.New(`"response" is missing, or is not text`)
		}
		reply := response.Str
		if response.Type == gjson.Number {
			reply = response.Raw
		}
		submit(&submission{task: task, reply: reply, done: make(chan struct{})})
		return nil
	})
}

// gradeReport prints grades as they come or, as one JSON object, at the end.
type gradeReport struct {
	out      *bufio.Writer
	lines    *json.Encoder
	results  []any // nil unless they wait for the end
	tally    reward.Tally
	firstErr error
}

func newGradeReport(asOne bool) *gradeReport {
	r := &gradeReport{out: bufio.NewWriter(os.Stdout)}
	r.lines = json.NewEncoder(r.out)
	r.lines.SetEscapeHTML(false)
	if asOne {
		r.results = []any{}
	}
	return r
}

func (r *gradeReport) add(s *submission) error {
	r.tally.Add(s.key, s.graded, s.err)
	r.firstErr = cmp.Or(r.firstErr, s.err)
	if r.results == nil {
		return r.lines.Encode(s.result())
	}
	r.results = append(r.results, s.result())
	return nil
}

func (r *gradeReport) finish() error {
	summary := r.tally.Summary()
	if r.results != nil {
		if err := printJSON(struct {
			reward.Summary
			Results []any `json:"results"`
		}{summary, r.results}); err != nil {
			return err
		}
	}
	if r.firstErr != nil {
		return fmt.Errorf("%d of %d replies could not be graded; the first: %w", summary.Errors, summary.Replies, r.firstErr)
	}
	totals := fmt.Sprintf("replies %d, tasks %d, score %.4f", summary.Replies, summary.Tasks, summary.Score)
	for _, k := range slices.Sorted(maps.Keys(summary.PassAt)) {
		totals += fmt.Sprintf(", pass@%d %.4f", k, summary.PassAt[k])
	}
	sayf("%s", totals)
	return nil
}
