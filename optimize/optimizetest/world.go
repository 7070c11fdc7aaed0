// Package optimizetest is a scripted world in which a test can plant the best design, and
// the checks that every method must pass in it.
package optimizetest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"

	"flowcanvas/datasets"
	"flowcanvas/executor"
	"flowcanvas/operators"
)

// ErrOutage is how the executor fails.
var ErrOutage = errors.New("the scripted executor is down")

// Ask is what an operator asks the executor.
type Ask struct {
	Operator, Prompt string
	Examples         []operators.Example
	Planned          bool   // a planner came before it
	Fruit            string // the task is about apples or pears
	Number           int    // and its answer is this plus 1
}

// World is an executor, and an optimizer, that follow a script.
type World struct {
	Knows   func(Ask) bool                             // whether a solver or reviser answers right
	Propose func(prompt string, rng *rand.Rand) string // rng is seeded by the request

	mu      sync.Mutex
	used    int // tokens
	failAt  int // the tokens after which every call fails, if positive
	prompts []string
}

const (
	optimizer = "scripted"
	wrong     = "0"
	// validationFrom is the least number in a validation task.
	validationFrom = 777_000
)

// Tasks returns n tasks, about apples and pears in turn.
func Tasks(from, n int) (tasks []datasets.Task) {
	for i := from; i < from+n; i++ {
		text := fmt.Sprintf("%d %s and one more", i, []string{"apples", "pears"}[i%2])
		tasks = append(tasks, datasets.Task{
			ID: fmt.Sprint(i), Problem: datasets.Problem{Kind: datasets.Math, Text: text}, Gold: datasets.Gold{Answers: []string{fmt.Sprint(i + 1)}},
		})
	}
	return tasks
}

// Identity names the script.
func (w *World) Identity() string { return optimizer }

// Complete answers an operator or a proposer. An operator's call costs 100 tokens, and 10 more for each example.
func (w *World) Complete(_ context.Context, req executor.Request) (reply executor.Reply, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.failAt > 0 && w.used >= w.failAt {
		return reply, ErrOutage
	}
	var prompt strings.Builder
	for _, m := range req.Messages {
		fmt.Fprintln(&prompt, m.Content)
	}
	if req.Executor == optimizer {
		w.prompts = append(w.prompts, prompt.String())
		reply = executor.Reply{Text: w.Propose(prompt.String(), rand.New(rand.NewPCG(uint64(req.Seed), 0))), PromptTokens: prompt.Len() / 4, OutputTokens: 10}
	} else {
		var ask Ask
		err = json.Unmarshal([]byte(prompt.String()), &ask)
		if reply = (executor.Reply{Text: wrong, PromptTokens: 90 + 10*len(ask.Examples), OutputTokens: 10}); w.Knows(ask) {
			reply.Text = fmt.Sprint(ask.Number + 1)
		}
	}
	w.used += reply.Tokens()
	return reply, err
}

// Library has some of the built-in operators' names and roles. Each makes one call, but for the merger and the
// formatter, which make none. The checker is never wrong, and the merger finds a right answer if there is one.
func Library() (library operators.Library) {
	for _, name := range strings.Fields("Plan Custom AnswerGenerate Programmer Verify Revise ScEnsemble Format") {
		op, _ := operators.Builtin().Find(name)
		op.NeedsSandbox = false
		op.Run = func(ctx context.Context, c operators.Call) (operators.Value, error) { return run(ctx, op, c) }
		library = append(library, op)
	}
	return library
}

func run(ctx context.Context, op operators.Operator, c operators.Call) (operators.Value, error) {
	out := c.Input
	if op.Role == operators.Merger || op.Role == operators.Formatter {
		for _, candidate := range out.Candidates {
			if op.Role == operators.Merger && candidate.Answer != wrong && candidate.Answer != "" {
				return candidate, nil
			}
		}
		return out, nil
	}
	ask := Ask{Operator: op.Name, Prompt: c.Prompt, Examples: c.Examples, Planned: c.Input.Notes != ""}
	_, err := fmt.Sscan(c.Problem.Text, &ask.Number, &ask.Fruit)
	text, marshalErr := json.Marshal(ask)
	if err != nil || marshalErr != nil {
		return out, errors.Join(err, marshalErr)
	}
	reply, err := c.Complete(ctx, executor.Request{Messages: []executor.Message{{Role: "user", Content: string(text)}}, MaxTokens: 10})
	switch {
	case op.Role == operators.Planner:
		out.Notes = "a plan"
	case op.Role != operators.Checker:
		out = operators.Value{Text: "Answer: " + reply.Text, Answer: reply.Text}
	case out.Answer == wrong || out.Answer == "":
		out.Verdict = operators.Failed
	default:
		out.Verdict = operators.Passed
	}
	return out, err
}
