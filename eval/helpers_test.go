package eval

import (
	"context"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"flowcanvas/canvas"
	"flowcanvas/datasets"
	"flowcanvas/env"
	"flowcanvas/executor"
	"flowcanvas/operators"
	"flowcanvas/policy"
	"flowcanvas/reward"
)

var puzzleNumber = regexp.MustCompile(`(?i)puzzle (\d+)`)

// model answers with a function of the request and of the number of the puzzle in it.
type model struct {
	say   func(puzzle int, r executor.Request) (string, error)
	calls atomic.Int64
}

func (*model) Identity() string { return "test" }

// Complete charges 100 tokens, and more for a long problem.
func (m *model) Complete(_ context.Context, r executor.Request) (executor.Reply, error) {
	m.calls.Add(1)
	var puzzle int
	if found := puzzleNumber.FindStringSubmatch(asked(r)); found != nil {
		puzzle, _ = strconv.Atoi(found[1])
	}
	text, err := m.say(puzzle, r)
	return executor.Reply{Text: text, PromptTokens: 90 + strings.Count(asked(r), "!"), OutputTokens: 10}, err
}

func asked(r executor.Request) string { return r.Messages[len(r.Messages)-1].Content }

func always(text string) *model {
	return &model{say: func(int, executor.Request) (string, error) { return text, nil }}
}

// guess is right with some probability, and otherwise seldom repeats itself.
func guess(p float64, puzzle int, r executor.Request) string {
	h := fnv.New64a()
	fmt.Fprint(h, r.Messages, r.Seed)
	if rng := rand.New(rand.NewPCG(h.Sum64(), uint64(puzzle))); rng.Float64() >= p {
		return fmt.Sprint("The answer is ", 100+rng.IntN(1000))
	}
	return "The answer is 42"
}

func guesser(p float64) *model {
	return &model{say: func(puzzle int, r executor.Request) (string, error) { return guess(p, puzzle, r), nil }}
}

// puzzles are numbered from first, and the answer to each is 42.
func puzzles(name string, first, n int) datasets.Set {
	set := datasets.Set{Name: name}
	for i := first; i < first+n; i++ {
		set.Tasks = append(set.Tasks, datasets.Task{
			ID: fmt.Sprint(i), Source: name, Gold: datasets.Gold{Answers: []string{"42"}},
			Problem: datasets.Problem{Kind: datasets.Math, Text: fmt.Sprintf("What is the solution to puzzle %d?", i)},
		})
	}
	return set
}

func plan(m executor.Executor, set datasets.Set, entries ...Entry) Plan {
	rules, _ := reward.Preset("default")
	config := env.Config{Engine: canvas.Engine{Library: operators.Builtin(), Executor: m}, Rules: rules}
	return Plan{Sets: []datasets.Set{set}, Entries: entries, Config: config}
}

func mustRun(t testing.TB, p Plan) Report {
	t.Helper()
	report, err := p.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func text(t *testing.T, report Report) string {
	t.Helper()
	var out strings.Builder
	if err := report.WriteText(&out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func mustMatch(t *testing.T, text string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(text) {
			t.Errorf("no %q in:\n%s", pattern, text)
		}
	}
}

// dabbler adds a solver and up to three other operators at random. One that is not on offer is rejected.
type dabbler struct{ env *env.Env }

func (d dabbler) Play(ctx context.Context, task datasets.Task, rng *rand.Rand) (_ policy.Episode, err error) {
	others := []string{"add Review", "add Revise", "add Custom", "add Format"}
	script := []string{"add Custom", "add AnswerGenerate"}[rng.IntN(2):]
	for range rng.IntN(4) {
		script = append(script, others[rng.IntN(len(others))])
	}
	ep, seen := d.env.Reset(task)
	for script = append(script, "finish"); err == nil && !seen.Done; {
		action := "default"
		if !seen.Prompt {
			action, script = script[0], script[min(1, len(script)-1):]
		}
		seen, err = ep.Step(ctx, action)
	}
	return policy.Episode{Result: ep.Result()}, err
}

func randomDesigner() Entry {
	return Entry{Name: "random", Kind: Designed, Designer: DesignerInfo{Local: true}, Make: func(config env.Config) (Candidate, error) {
		e, err := env.New(config)
		return Candidate{Policy: dabbler{e}}, err
	}}
}
