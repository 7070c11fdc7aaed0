package reward

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"flowcanvas/datasets"
)

// maxCommandOutput is how much of each of a command's two outputs is kept, from the end.
const maxCommandOutput = 1 << 20

// Command is a user's own grader. It is trusted, and so runs outside the sandbox.
// It reads a task line with its "response" from standard input, and prints a score
// from 0 to 1, either bare or in the JSON form of [Graded].
type Command struct {
	Line    string // for sh -c
	Dir     string // where it runs
	Timeout time.Duration
	Jobs    int // runs at once
	// Log, if set, gets each error in full. The one returned then leaves out what the
	// command printed, which may quote the gold answer or a key.
	Log func(error)
}

// Grader returns a grader that runs c once for each reply.
func (c Command) Grader() Grader {
	slots := make(chan struct{}, c.Jobs)
	return func(ctx context.Context, task datasets.Task, reply string) (Graded, error) {
		select {
		case slots <- struct{}{}:
			defer func() { <-slots }()
		case <-ctx.Done():
			return Graded{}, ctx.Err()
		}
		graded, err := c.grade(ctx, task, reply)
		if err == nil {
			return graded, nil
		}
		const format = "grading %s: the grader command %w"
		if quoting, ok := errors.AsType[quotingError](err); ok && c.Log != nil {
			c.Log(fmt.Errorf(format, task.ID, err))
			err = quoting.error
		}
		return Graded{}, fmt.Errorf(format, task.ID, err)
	}
}

// A quotingError is a failure, with what the command printed.
type quotingError struct {
	error
	printed string
}

func (e quotingError) Error() string { return e.error.Error() + e.printed }

func (c Command) grade(ctx context.Context, task datasets.Task, reply string) (Graded, error) {
	extracted := task.Problem.Extract(reply)
	input, err := commandInput(task, reply, extracted)
	if err != nil {
		return Graded{}, err
	}
	limited, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	var stdout, stderr tail
	cmd := exec.CommandContext(limited, "sh", "-c", c.Line)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = c.Dir, bytes.NewReader(input), &stdout, &stderr
	cmd.WaitDelay = time.Second // for a child that it leaves holding its output open
	cancelWithChildren(cmd)
	switch err := cmd.Run(); {
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		return readVerdict(bytes.TrimSpace(stdout), extracted)
	case ctx.Err() != nil:
		return Graded{}, fmt.Errorf("was stopped: %w", ctx.Err())
	case limited.Err() != nil:
		return Graded{}, fmt.Errorf("took longer than %v", c.Timeout)
	default:
		return Graded{}, quotingError{fmt.Errorf("failed: %w", err), stderr.lastLine()}
	}
}

// commandInput is one task line, with the reply and what extraction finds in it.
func commandInput(task datasets.Task, reply, extracted string) ([]byte, error) {
	p, gold := task.Problem, task.Gold
	type meta struct {
		EntryPoint string          `json:"entry_point,omitempty"`
		Test       string          `json:"test,omitempty"`
		Examples   []string        `json:"examples,omitempty"`
		Cases      []datasets.Case `json:"cases,omitempty"`
		Reference  string          `json:"reference,omitempty"`
		Labels     []string        `json:"labels,omitempty"`
	}
	line, err := json.Marshal(map[string]any{
		"id": task.ID, "source": task.Source, "problem": p.Text, "problem_type": p.Kind,
		"ground_truth": append([]string{}, gold.Answers...), // never null
		"meta":         meta{p.EntryPoint, gold.Test, p.Examples, gold.Cases, gold.Reference, p.Labels},
		"response":     reply, "extracted": extracted,
	})
	return append(line, '\n'), err
}

func readVerdict(output []byte, extracted string) (Graded, error) {
	graded := Graded{Score: -1, Extracted: extracted}
	var err error
	if bytes.HasPrefix(output, []byte("{")) {
		err = json.Unmarshal(output, &graded)
	} else {
		graded.Score, err = strconv.ParseFloat(string(output), 64)
	}
	if inRange := 0 <= graded.Score && graded.Score <= 1; err != nil || !inRange {
		return Graded{}, quotingError{errors.New(`must print only a number from 0 to 1, or {"score": NUMBER}`), fmt.Sprintf("; it printed %.100q", output)}
	}
	return graded, nil
}

// tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	if *t = append(*t, p...); len(*t) > 2*maxCommandOutput {
		*t = append((*t)[:0], (*t)[len(*t)-maxCommandOutput:]...)
	}
	return len(p), nil
}

// lastLine returns it as the end of an error message, or "" if there is none.
func (t *tail) lastLine() string {
	text := strings.TrimSpace(string(*t))
	if text == "" {
		return ""
	}
	return fmt.Sprintf(": %.300s", text[strings.LastIndexByte(text, '\n')+1:])
}
