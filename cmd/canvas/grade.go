package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"runtime/debug"
	"slices"
	"sync"
	"unicode/utf8"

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
		Description: `Each line or row of FILE is a task with its "response"; - means standard input.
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
	g.file = c.Args().First()
	return configureWithArgument(c, "FILE, or - for standard input", &g.config)
}

// A submission is one reply on its way through the graders.
type submission struct {
	task   datasets.Task
	key    reward.TaskKey
	reply  string
	done   chan struct{} // closed once the fields below are set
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
	// Little stays in memory here, so by default the collector would take a third of the time.
	debug.SetGCPercent(400)
	debug.SetMemoryLimit(512 << 20)
	box := sandbox.New() // which starts nothing until there is code to run
	defer box.Close()
	var workers sync.WaitGroup
	defer workers.Wait() // so that no grader command outlives an interruption
	ctx, cancel := context.WithCancel(c.Context)
	defer cancel()

	// Submissions wait in order, so that a slow one holds up only the printing.
	work, inOrder := make(chan *submission, 16), make(chan *submission, 256)
	grader := g.grader(box, nil)
	for range g.gradersAtOnce() {
		workers.Go(func() {
			for {
				select {
				case <-ctx.Done():
					return
				case s := <-work:
					s.graded, s.err = grader(ctx, s.task, s.reply)
					s.task, s.reply = datasets.Task{}, "" // while it waits to be printed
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
		name, r = g.file, file
	}
	// Replies to one task tend to come together, so the last task is kept with its text.
	var last submission
	var lastText []byte
	return datasets.EachRow(r, name, func(line []byte) (err error) {
		response := gjson.GetBytes(line, "response")
		if response.Type == gjson.String && utf8.Valid(line) && gjson.Valid(response.Raw) {
			line = slices.Concat(line[:response.Index], []byte(`""`), line[response.Index+len(response.Raw):])
		}
		if !bytes.Equal(line, lastText) {
			if last.task, err = datasets.ParseTask(line); err != nil {
				return err
			}
			last.key, lastText = reward.KeyOf(last.task), append(lastText[:0], line...)
		}
		s := &submission{task: last.task, key: last.key, reply: response.Str, done: make(chan struct{})}
		if response.Type == gjson.Number {
			s.reply = response.Raw
		} else if response.Type != gjson.String {
			return errors.New(`"response" is missing, or is not text`)
		}
		submit(s)
		return nil
	})
}
