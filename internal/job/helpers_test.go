package job

import (
	"context"
	"fmt"
	"hash/crc32"
	"strings"
	"sync"
	"testing"

	"flowcanvas/canvas"
	"flowcanvas/datasets"
	"flowcanvas/env"
	"flowcanvas/executor"
	"flowcanvas/internal/sandbox"
	"flowcanvas/operators"
	"flowcanvas/policy"
	"flowcanvas/reward"
)

const designerSpec = "openai:designer"

// world is a scripted model and sandbox, with no cache, that list all that they are asked.
type world struct {
	// before, if set, may hold up or fail a request.
	before func(context.Context, executor.Request) error

	mu       sync.Mutex
	requests []executor.Request
	programs []sandbox.Program
}

func (*world) Identity() string { return "scripted" }

// Complete designs, or writes what serves as a program, a function and an answer alike.
func (w *world) Complete(ctx context.Context, req executor.Request) (executor.Reply, error) {
	if w.before != nil {
		if err := w.before(ctx, req); err != nil {
			return executor.Reply{}, err
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.requests = append(w.requests, req)
	text := fmt.Sprintf("```python\ndef f():\n    return %d\n```\nAnswer: %[1]d", crc32.ChecksumIEEE([]byte(asJSON(req)))%1e6)
	if req.Executor == designerSpec {
		turns := []string{"add Programmer", "default", "add Custom at 0", "default", "add Format", "default", "finish"}
		text = turns[len(req.Messages)/2-1]
	}
	return executor.Reply{Text: text, PromptTokens: 90, OutputTokens: 10, Dollars: 0.001}, nil
}

// Run prints the code's last word, after a byte that is no text.
func (w *world) Run(_ context.Context, p sandbox.Program) (sandbox.Result, error) {
	words := strings.Fields(strings.ReplaceAll(p.Code, "print(f())", ""))
	if len(words) == 0 {
		return sandbox.Result{Finished: true}, nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.programs = append(w.programs, p)
	return sandbox.Result{Finished: true, Stdout: "\xff " + words[len(words)-1]}, nil
}

// attach gives a job its policy: the workflow in its name, or a designer.
func (w *world) attach(t testing.TB, j *Job) *Job {
	t.Helper()
	recorded := Executor(w)
	e, err := env.New(env.Config{
		Engine: Instrument(canvas.Engine{Library: operators.Builtin(), Executor: recorded, Sandbox: w}), Grader: Ungraded, Rules: j.Setup.Card.Rules,
	})
	check(t, err)
	j.Policy = policy.Remote{Env: e, Executor: recorded, Spec: designerSpec}
	if j.Setup.Name != designerSpec {
		graph, err := canvas.Parse(j.Setup.Name, operators.Builtin())
		check(t, err)
		j.Policy = policy.Workflow{Env: e, Graph: graph}
	}
	t.Cleanup(func() { j.Close() })
	return j
}

func (w *world) start(t testing.TB, dir, name string, tasks []datasets.Task, approve ...string) *Job {
	t.Helper()
	rules, _ := reward.Preset("default")
	j, err := New(dir, Setup{Name: name, Executor: "openai:scripted", Card: policy.Card{Rules: rules}, Approve: approve}, tasks)
	check(t, err)
	return w.attach(t, j)
}

func (w *world) resume(t testing.TB, dir string) *Job {
	t.Helper()
	j, err := Open(dir)
	check(t, err)
	return w.attach(t, j)
}

func run(t testing.TB, j *Job) *Job {
	t.Helper()
	check(t, j.Run(t.Context(), 4, func(int, int) {}))
	return j
}

func sums(n int) (tasks []datasets.Task) {
	for i := range n {
		tasks = append(tasks, datasets.Task{ID: fmt.Sprint("secret-", i), Problem: datasets.Problem{Kind: datasets.Math, Text: fmt.Sprintf("What is the secret sum %d + 1?", i)}})
	}
	return tasks
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
