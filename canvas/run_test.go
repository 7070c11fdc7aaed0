package canvas_test

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"flowcanvas/canvas"
	"flowcanvas/datasets"
	"flowcanvas/executor"
	"flowcanvas/internal/sandbox"
	"flowcanvas/operators"
)

type model func(executor.Request) (executor.Reply, error)

func (model) Identity() string { return "test" }
func (m model) Complete(_ context.Context, r executor.Request) (executor.Reply, error) {
	return m(r)
}

type python func(sandbox.Program) sandbox.Result

func (p python) Run(_ context.Context, program sandbox.Program) (sandbox.Result, error) {
	return p(program), nil
}

var problem = datasets.Problem{Kind: datasets.Math, Text: "What is 1 + 1?"}

// asker is a solver that sends the same request n times and joins the replies.
func asker(name string, n int) operators.Operator {
	return operators.Operator{Name: name, Role: operators.Solver, Run: func(ctx context.Context, c operators.Call) (v operators.Value, _ error) {
		for range n {
			reply, err := c.Complete(ctx, executor.Request{Messages: []executor.Message{{Content: c.Prompt}}, MaxTokens: 9, Temperature: 2})
			if err != nil {
				return v, err
			}
			v.Text += reply.Text
		}
		return v, nil
	}}
}

var askers = operators.Library{asker("Once", 1), asker("Twice", 2)}

func run(t *testing.T, s *canvas.Session, g canvas.Graph) canvas.Run {
	t.Helper()
	r, err := s.Run(t.Context(), g)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func texts(r canvas.Run) (all []string) {
	for _, visit := range r.Trace {
		all = append(all, visit.Output.Text)
	}
	return all
}

func TestRepeatsAreSampledInAFixedOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		engine := canvas.Engine{Library: askers, MaxTokens: 5, Executor: model(func(r executor.Request) (executor.Reply, error) {
			time.Sleep(rand.N(time.Second))
			return executor.Reply{Text: fmt.Sprintf("(%v %v %v)", r.MaxTokens, r.Temperature, r.Seed)}, nil
		})}
		sequence := parse(t, "Once -> Once -> Once -> Once -> Once", askers)
		k := texts(run(t, engine.Session(problem), sequence))
		if k[0] != "(5 0 0)" || !strings.HasPrefix(k[1], "(5 0.7 ") || len(slices.Compact(slices.Sorted(slices.Values(k)))) != 5 {
			t.Fatalf("five uses of a request sent %v", k)
		}
		for range 50 {
			got := texts(run(t, engine.Session(problem), parse(t, "[Twice, Once, Twice]", askers)))
			if want := []string{k[0] + k[3], k[1], k[2] + k[4]}; !slices.Equal(got, want) {
				t.Fatalf("branches got %v; want %v", got, want)
			}
		}
		engine.Seed = 1
		if other := texts(run(t, engine.Session(problem), sequence)); other[0] != k[0] || other[1] == k[1] {
			t.Errorf("another seed sent %v, against %v", other, k)
		}
	})
}

func TestBranchesRunConcurrently(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		engine := canvas.Engine{Library: askers, Executor: model(func(executor.Request) (executor.Reply, error) {
			time.Sleep(time.Second)
			return executor.Reply{}, nil
		})}
		start := time.Now()
		run(t, engine.Session(problem), parse(t, "[Twice, Once, Twice]", askers))
		if took := time.Since(start); took != 2*time.Second {
			t.Errorf("took %v of simulated time; want that of the longest branch", took)
		}
	})
}

func TestCostCountsDeletedWorkOnce(t *testing.T) {
	calls := 0
	s := canvas.Engine{Library: askers, Executor: model(func(executor.Request) (executor.Reply, error) {
		calls++
		return executor.Reply{PromptTokens: 7, OutputTokens: 3, Cached: true}, nil
	})}.Session(problem)
	var g canvas.Graph
	for _, step := range []struct {
		edit         string
		total, alone int
	}{{"add Once", 1, 1}, {"add Twice", 3, 3}, {"prompt 1 Other", 4, 3}, {"delete 1", 4, 2}, {"add Once at 0", 4, 3}} {
		g, _ = apply(g, step.edit, askers)
		r := run(t, s, g)
		if want := (canvas.Cost{Calls: step.total, Tokens: 10 * step.total, OutputTokens: 3 * step.total}); s.Cost() != want || calls != step.total || r.Cost.Calls != step.alone {
			t.Fatalf("after %s: %d calls, cost %v, alone %v; want %+v", step.edit, calls, s.Cost(), r.Cost, step)
		}
	}
}

func TestControlFlow(t *testing.T) {
	write := func(name string, role operators.Role) operators.Operator {
		return operators.Operator{Name: name, Role: role, Run: func(_ context.Context, c operators.Call) (operators.Value, error) {
			return operators.Value{Text: c.Input.Text + name}, nil
		}}
	}
	library := operators.Library{
		write("A", operators.Solver), write("B", operators.Solver), write("R", operators.Reviser), write("P", operators.Planner),
		{Name: "Three", Role: operators.Checker, Run: func(_ context.Context, c operators.Call) (operators.Value, error) {
			c.Input.Verdict = map[bool]operators.Verdict{true: operators.Passed, false: operators.Failed}[len(c.Input.Text) >= 3]
			return c.Input, nil
		}},
	}
	for dsl, want := range map[string]string{
		"A -> Three ? A : B":          "AA",
		"(A) * 3 -> Three ? A : B":    "AAAB",
		"(A) * 3 -> Three ? A : done": "AAA",
		"(A) * 3 -> Three -> R":       "AAA",
		"A -> (Three -> B) * 9":       "ABB",
		"(A -> Three) * 9":            "AAA",
		"A -> [P, Three, B, A]":       "AB",
		"(A) * 3 -> Three -> (B) * 2": "AAABB",
	} {
		if got := run(t, canvas.Engine{Library: library}.Session(problem), parse(t, dsl, library)).Output.Text; got != want {
			t.Errorf("%s gave %q; want %q", dsl, got, want)
		}
	}
}

func TestOnlyOutagesAreErrors(t *testing.T) {
	outage := errors.New("connection refused")
	failure := outage
	engine := canvas.Engine{Library: askers, Executor: model(func(executor.Request) (executor.Reply, error) {
		return executor.Reply{Text: "x"}, failure
	})}
	s, g := engine.Session(problem), parse(t, "[Twice, Twice]", askers)
	if _, err := s.Run(t.Context(), g); !errors.Is(err, outage) {
		t.Errorf("an outage gave %v", err)
	}
	failure = nil
	if r := run(t, s, g); r.Output.Text != "xx" || s.Cost().Calls != 4 {
		t.Errorf("after the outage: %+v at cost %v", r.Output, s.Cost())
	}
	failure = fmt.Errorf("server: %w", executor.ErrTooLong)
	if r := run(t, engine.Session(problem), g); r.Output.Text != "" || r.Output.Failure == "" {
		t.Errorf("a prompt too long gave %+v", r.Output)
	}
}

func TestEditByEditMatchesAFreshRun(t *testing.T) {
	digit := func(v any) uint32 { return crc32.ChecksumIEEE(fmt.Append(nil, v)) % 3 }
	var calls atomic.Int64
	engine := canvas.Engine{
		Library: builtin,
		Executor: model(func(r executor.Request) (executor.Reply, error) {
			calls.Add(1)
			return executor.Reply{Text: fmt.Sprint("Answer: ", digit(r)), OutputTokens: 1 + int(digit(r))}, nil
		}),
		Sandbox: python(func(p sandbox.Program) sandbox.Result {
			return sandbox.Result{Finished: digit(p) > 0, Stdout: fmt.Sprint(digit(p))}
		}),
	}
	rng := rand.New(rand.NewPCG(1, 2))
	op := func() string { return " " + builtin[rng.IntN(len(builtin))].Name }
	for range 60 {
		var g canvas.Graph
		s, paid := engine.Session(problem), int64(0)
		var runs, fresh []canvas.Run
		for range 14 {
			id := fmt.Sprint(1 + rng.IntN(g.LastID+1))
			edits := []string{
				"add" + op(), "add" + op() + " at " + id, "parallel Custom" + op() + op(), "if Verify" + op(), "loop 2" + op() + op(),
				"delete " + id, "modify " + id + op(), "prompt " + id + op(),
			}
			g, _ = apply(g, edits[rng.IntN(len(edits))], builtin)
			calls.Store(0)
			runs = append(runs, run(t, s, g))
			paid += calls.Load()
			other := engine.Session(problem)
			fresh = append(fresh, run(t, other, g))
			if alone := runs[len(runs)-1].Cost; alone != other.Cost() || int(paid) != s.Cost().Calls {
				t.Fatalf("%v: cost alone %v, fresh %v; %d calls made, %d counted", g, alone, other.Cost(), paid, s.Cost().Calls)
			}
		}
		for i := range runs {
			if fmt.Sprint(runs[i]) != fmt.Sprint(fresh[i]) || !reflect.DeepEqual(runs[i].Output, fresh[i].Output) {
				t.Fatalf("edit %d:\n%+v\nbut afresh\n%+v", i, runs[i], fresh[i])
			}
		}
	}
}
