package procedural

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"testing"

	"flowcanvas/canvas"
	"flowcanvas/datasets"
	"flowcanvas/env"
	"flowcanvas/executor"
	"flowcanvas/guide"
	"flowcanvas/internal/rundir"
	"flowcanvas/operators"
	"flowcanvas/optimize"
	"flowcanvas/policy"
	"flowcanvas/reward"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// The planted design is Count for math and Recall for qa. Guess is never right.
var names = []string{"Guess", "Count", "Recall"}

const goldPrefix = "7391"

func library() (l operators.Library) {
	for _, name := range names {
		l = append(l, operators.Operator{Name: name, Role: operators.Solver, Run: func(ctx context.Context, c operators.Call) (operators.Value, error) {
			reply, err := c.Complete(ctx, executor.Request{Messages: []executor.Message{{Role: "user", Content: name + " " + c.Problem.Text}}, MaxTokens: 20})
			return operators.Value{Text: reply.Text, Answer: reply.Text}, err
		}})
	}
	return l
}

func tasks(split string, first int) (tasks []datasets.Task) {
	for i := first; i < first+8; i++ {
		kind := []datasets.Kind{datasets.Math, datasets.QA}[i%2]
		tasks = append(tasks, datasets.Task{
			ID: fmt.Sprint(i), Problem: datasets.Problem{Kind: kind, Text: fmt.Sprint(kind, " ", split, " ", i)},
			Gold: datasets.Gold{Answers: []string{fmt.Sprint(goldPrefix, i)}},
		})
	}
	return tasks
}

var (
	advised   = regexp.MustCompile(`advice: (?:Next: )?(add \w+|finish)`)
	firstEdge = regexp.MustCompile(`from here:\n.*?-> (add \w+|finish)`)
	errDown   = errors.New("the executor is down")
)

// world is every model of a search. Its designer takes the first advice that it is given.
type world struct {
	refine func(round int, prompt string) string
	failAt int // the call from which it is down; 0 for never

	mu            sync.Mutex
	calls, tokens int
	asked         map[string][]string // by executor
}

func (*world) Identity() string { return "world" }

func (w *world) Complete(_ context.Context, req executor.Request) (executor.Reply, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.calls++; w.failAt > 0 && w.calls >= w.failAt {
		return executor.Reply{}, errDown
	}
	w.asked[req.Executor] = append(w.asked[req.Executor], fmt.Sprint(req.Messages))
	last, reply := req.Messages[len(req.Messages)-1].Content, executor.Reply{PromptTokens: 9, OutputTokens: 1}
	switch words := strings.Fields(last); req.Executor {
	case "refiner":
		reply.Text = w.refine(len(w.asked["refiner"]), last)
	case "openai:guide":
		if found := firstEdge.FindStringSubmatch(last); found != nil {
			reply.Text = "Next: " + found[1]
		}
	case "designer":
		if found := advised.FindStringSubmatch(last); found != nil {
			reply.Text = found[1]
		} else if reply.Text = "finish"; strings.HasSuffix(last, "prompt?") {
			reply.Text = "default"
		} else if len(req.Messages) == 2 {
			reply.Text = "add Guess"
		}
	default:
		if reply.Text = "0"; words[0]+words[1] == "Countmath" || words[0]+words[1] == "Recallqa" {
			reply.Text = goldPrefix + words[3]
		}
	}
	w.tokens += reply.Tokens()
	return reply, nil
}

// says is a refiner that gives its replies in turn, and then repeats the last.
func says(replies ...string) *world {
	return &world{refine: func(round int, _ string) string { return replies[min(round, len(replies))-1] }}
}

func newSearch(mode Mode, expert *guide.Graph) Search {
	return Search{Mode: mode, Expert: expert, Guide: guide.Defaults(), Batch: 4, Designer: Designer{
		In: func(e *env.Env, pool executor.Executor) policy.Policy {
			return policy.Remote{Env: e, Executor: pool, Spec: "designer"}
		},
		Save: func(string) (policy.Manifest, error) { return policy.Manifest{Model: "openai:designer"}, nil },
	}}
}

func (w *world) run(t *testing.T, s Search, dir string, budget int) (optimize.Result, error) {
	folder := must(rundir.Open(dir))
	defer folder.Close()
	rules := must(reward.Preset("lean"))
	w.asked = map[string][]string{}
	return optimize.Optimize(t.Context(), optimize.Job{
		Method: "procedural", Config: env.Config{Engine: canvas.Engine{Library: library(), Executor: w}, Rules: rules}, Card: policy.Card{Rules: rules},
		Train: []datasets.Set{{Tasks: tasks("training", 10)}}, Validation: tasks("held-out", 20),
		Budget: budget, Gate: optimize.MeanGate, Seed: 1, Optimizer: "refiner", Dir: folder,
	}, s.Run)
}

func verdicts(dir string) string {
	var all []string
	for _, e := range must(guide.Store(dir).History()) {
		all = append(all, string(e.Verdict))
	}
	return strings.Join(all, " ")
}
