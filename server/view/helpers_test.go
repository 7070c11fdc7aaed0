package view

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"flowcanvas/canvas"
	"flowcanvas/datasets"
	"flowcanvas/env"
	"flowcanvas/eval"
	"flowcanvas/executor"
	"flowcanvas/grpo"
	"flowcanvas/internal/rundir"
	"flowcanvas/operators"
	"flowcanvas/policy"
	"flowcanvas/reward"
)

// model always answers 42, at about a real model's length.
type model struct{}

func (model) Identity() string { return "test" }
func (model) Complete(context.Context, executor.Request) (executor.Reply, error) {
	return executor.Reply{Text: strings.Repeat("I think. ", 20) + "Answer: 42", PromptTokens: 90, OutputTokens: 10}, nil
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func testConfig() env.Config {
	return env.Config{Engine: canvas.Engine{Library: operators.Builtin().WithoutSandbox(), Executor: model{}}, Rules: must(reward.Preset("default"))}
}

// puzzle is too long for a designer to see whole. The answer is 42 if n is even.
func puzzle(n int) datasets.Task {
	return datasets.Task{
		ID: fmt.Sprint("puzzle/", n), Source: "puzzles", Gold: datasets.Gold{Answers: []string{fmt.Sprint(42 + n%2)}},
		Problem: datasets.Problem{Kind: datasets.Math, Text: fmt.Sprintf("Puzzle %d. %sWhat is it?", n, strings.Repeat("It is long. ", 30))},
	}
}

// writeRun writes a training run whose steps each have three groups of four random episodes.
func writeRun(dir string, steps int) string {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		panic(err)
	}
	write(dir, rundir.Config, `{"version": 1, "warm-steps": 80, "steps": 9}`)
	designer, rng := policy.Random{Env: must(env.New(testConfig()))}, rand.New(rand.NewPCG(1, 2))
	var records []grpo.Record
	for i := range 12 {
		records = append(records, grpo.Record{Episode: must(designer.Play(context.Background(), puzzle(i/4), rng)), Group: i / 4, Kind: "math"})
		if i%4 == 0 {
			records[i].Problem = new(puzzle(i / 4).Problem)
		}
	}
	metrics, episodes := must(os.Create(filepath.Join(dir, rundir.Metrics))), must(os.Create(filepath.Join(dir, rundir.Episodes)))
	defer metrics.Close()
	defer episodes.Close()
	var lines strings.Builder
	for _, r := range records {
		must(0, rundir.NewEncoder(&lines).Encode(r))
	}
	for step := 1; step <= steps; step++ {
		must(0, rundir.NewEncoder(metrics).Encode(grpo.Metrics{Version: 1, Step: step, Reward: float64(step) / 8, Seconds: rng.Float64(), Answer: rng.Float64()}))
		must(episodes.WriteString(strings.ReplaceAll(lines.String(), `"step":0`, fmt.Sprint(`"step":`, step))))
	}
	return dir
}

// writeEvaluation evaluates a random designer and a fixed workflow.
func writeEvaluation(dir string, tasks int) string {
	plan := eval.Plan{Sets: []datasets.Set{{Name: "puzzles"}}, Config: testConfig()}
	for n := range tasks {
		plan.Sets[0].Tasks = append(plan.Sets[0].Tasks, puzzle(n))
	}
	plan.Entries = []eval.Entry{
		{Name: "random", Kind: eval.Designed, Make: func(c env.Config) (eval.Candidate, error) {
			return eval.Candidate{Policy: policy.Random{Env: must(env.New(c))}}, nil
		}},
		{Name: "planner", Kind: eval.Fixed, Make: func(c env.Config) (eval.Candidate, error) {
			return eval.Candidate{Policy: policy.Workflow{Env: must(env.New(c)), Graph: must(canvas.Parse("Plan", c.Engine.Library))}}, nil
		}},
	}
	plan.Folder = must(eval.OpenFolder(dir, plan))
	defer plan.Folder.Close()
	must(plan.Run(context.Background()))
	return dir
}

func read(dir, name string) string { return string(must(os.ReadFile(filepath.Join(dir, name)))) }

// write changes a file in place.
func write(dir, name, content string) {
	must(0, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
}

// client asks about one folder.
type client struct {
	handler http.Handler
	folder  string
}

func open(dir string, tasks ...datasets.Task) client {
	return client{(&Viewer{Paths: []string{dir}, Tasks: tasks}).Handler(), dir}
}

func (c client) get(path, query string) gjson.Result {
	reply := httptest.NewRecorder()
	c.handler.ServeHTTP(reply, httptest.NewRequest("GET", "/api/"+path+"?folder="+url.QueryEscape(c.folder)+"&"+query, nil))
	return gjson.Parse(reply.Body.String())
}

// expect takes pairs of a gjson path and the JSON that it should give.
func expect(t testing.TB, reply gjson.Result, pairs ...string) {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if got := reply.Get(pairs[i]).Raw; got != pairs[i+1] {
			t.Errorf("%s is %s, want %s, in %.300s", pairs[i], got, pairs[i+1], reply.Raw)
		}
	}
}

func expectRefusal(t *testing.T, reply gjson.Result, want string) {
	t.Helper()
	if !strings.Contains(reply.Get("detail").Str, want) {
		t.Errorf("got %.300s, want a refusal with %q", reply.Raw, want)
	}
}
