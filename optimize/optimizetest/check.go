package optimizetest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"flowcanvas/canvas"
	"flowcanvas/datasets"
	"flowcanvas/env"
	"flowcanvas/internal/rundir"
	"flowcanvas/optimize"
	"flowcanvas/policy"
	"flowcanvas/reward"
)

// Search is a method in a world.
type Search struct {
	World  *World
	Method optimize.Method
	Budget int
	Start  string              // DSL; may be empty
	Adjust func(*optimize.Job) // may be nil
}

// Outcome is what a search left.
type Outcome struct {
	optimize.Result
	Dir    string
	Log    []optimize.Step
	Policy policy.Saved
}

// Run starts or resumes the search in a folder, under the lean rules with 60 training and 12 validation tasks.
func (s Search) Run(t testing.TB, path string) (o Outcome, err error) {
	t.Helper()
	rules, _ := reward.Preset("lean")
	job := optimize.Job{
		Method: "test", Config: env.Config{Engine: canvas.Engine{Library: Library(), Executor: s.World}, Rules: rules}, Card: policy.Card{Rules: rules},
		Train: []datasets.Set{{Tasks: Tasks(10, 60)}}, Validation: Tasks(validationFrom, 12), Budget: s.Budget, Seed: 1, Optimizer: optimizer,
	}
	job.Start, err = canvas.Parse(s.Start, Library())
	must(t, err)
	job.Dir, err = rundir.Open(path)
	must(t, err)
	defer job.Dir.Close()
	if s.Adjust != nil {
		s.Adjust(&job)
	}
	if o.Result, err = optimize.Optimize(t.Context(), job, s.Method); err != nil {
		return o, err
	}
	o.Dir = path
	o.Log, err = optimize.ReadLog(job.Dir.Path(optimize.LogFile))
	must(t, err)
	o.Policy, err = policy.Find(path, policy.Card{})
	must(t, err)
	return o, nil
}

// Check runs a search, and fails the test unless it keeps to its budget, accounts for every token and
// shows no proposer a validation task. It then runs it again, stopped by too small a budget and by an
// outage that leaves half a line in each log, and expects the same steps and policy.
func (s Search) Check(t *testing.T) Outcome {
	t.Helper()
	w := s.World
	whole, err := s.Run(t, t.TempDir())
	must(t, err)
	if w.used > s.Budget || w.used != whole.Tokens+whole.Abandoned {
		t.Errorf("the executor counted %d tokens, of a budget of %d, and the search %d and %d", w.used, s.Budget, whole.Tokens, whole.Abandoned)
	}
	for _, prompt := range w.prompts {
		if strings.Contains(prompt, fmt.Sprint(validationFrom/100)) {
			t.Fatalf("the optimizer saw a validation task:\n%s", prompt)
		}
	}

	dir, short := t.TempDir(), s
	w.used, short.Budget = 0, whole.Tokens/3
	if _, err := short.Run(t, dir); err != nil && !errors.Is(err, optimize.ErrBudget) || w.used > short.Budget {
		t.Fatalf("with a budget of %d it used %d: %v", short.Budget, w.used, err)
	}
	w.used, w.failAt = 0, whole.Tokens/3
	if _, err := s.Run(t, dir); !errors.Is(err, ErrOutage) {
		t.Fatalf("an outage ended the search with %v", err)
	}
	for _, name := range []string{optimize.LogFile, rundir.Episodes} {
		data, err := os.ReadFile(filepath.Join(dir, name))
		must(t, errors.Join(err, os.WriteFile(filepath.Join(dir, name), append(data, `{"version":1,"st`...), 0o600)))
	}
	w.used, w.failAt = 0, 0
	resumed, err := s.Run(t, dir)
	must(t, err)
	if got, want := resumed.timeless(), whole.timeless(); !reflect.DeepEqual(got, want) {
		t.Errorf("resumed, it left\n%+v\nand unbroken\n%+v", got.Result, want.Result)
	}
	checkProblems(t, dir)
	if w.used-resumed.Abandoned >= whole.Tokens {
		t.Errorf("resuming used all %d tokens again", w.used)
	}
	return whole
}

// checkProblems fails unless each task's problem is stored once, and its other episodes say where.
func checkProblems(t *testing.T, dir string) {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(dir, rundir.Episodes))
	must(t, err)
	first, played := map[string]optimize.Place{}, map[int]int{}
	for text := range bytes.Lines(data[:bytes.LastIndexByte(data, '\n')+1]) { // without what a kill left
		var line optimize.EpisodeLine
		must(t, json.Unmarshal(text, &line))
		at, seen := first[line.TaskID]
		if line.ProblemAt != at || seen == (line.Problem != nil) {
			t.Fatalf("task %s was first played at %+v, and a line has %+v and %+v", line.TaskID, at, line.ProblemAt, line.Problem)
		} else if !seen {
			first[line.TaskID] = optimize.Place{Step: line.Step, Episode: played[line.Step]}
		}
		played[line.Step]++
	}
}

// timeless leaves out what two equal searches need not agree on.
func (o Outcome) timeless() Outcome {
	o.Dir, o.Policy.Dir, o.Policy.Adapter, o.Seconds, o.Abandoned = "", "", "", 0, 0
	o.Log = append([]optimize.Step(nil), o.Log...)
	for i := range o.Log {
		o.Log[i].Seconds = 0
	}
	return o
}

// Skips joins the reasons for which proposals were skipped.
func (o Outcome) Skips() (reasons string) {
	for _, s := range o.Log {
		if s.Kind == optimize.Skipped {
			reasons += s.Text + "\n"
		}
	}
	return reasons
}

func must(t testing.TB, err error) {
	if t.Helper(); err != nil {
		t.Fatal(err)
	}
}

// Costly is an Adjust under which each needless call loses a tenth of the reward.
func Costly(job *optimize.Job) {
	job.Config.Rules.Lambda, job.Config.Rules.Budget = 1, 1000
	job.Card.Rules = job.Config.Rules
}
