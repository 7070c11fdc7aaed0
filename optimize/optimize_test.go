package optimize_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"flowcanvas/canvas"
	"flowcanvas/internal/lm"
	"flowcanvas/internal/lm/lmtest"
	"flowcanvas/optimize"
	"flowcanvas/optimize/optimizetest"
)

// knowing is a world in which each solver is right on so many of every 12 tasks.
func knowing(shares map[string]int) *optimizetest.World {
	return &optimizetest.World{Knows: func(a optimizetest.Ask) bool { return a.Number%12 < shares[a.Operator] }}
}

// validating is the method that validates some workflows in turn.
func validating(dsls ...string) optimize.Method {
	return func(ctx context.Context, r *optimize.Run) error {
		for _, dsl := range dsls {
			if _, err := r.Validate(ctx, r.Workflow(r.Chain(dsl))); err != nil {
				return err
			}
		}
		return nil
	}
}

// proposing is the method that validates changes to its start for ever.
func proposing(ctx context.Context, r *optimize.Run) error {
	start, err := r.Begin(ctx)
	for err == nil {
		var p optimize.Proposal
		if p, err = r.Propose(ctx, r.Chat("Change it."), start.Graph); err == nil && p.Flaw != nil {
			err = r.Skip(p.Flaw)
		} else if err == nil {
			_, err = r.Validate(ctx, p.Candidate)
		}
	}
	return err
}

func run(t *testing.T, s optimizetest.Search) optimizetest.Outcome {
	t.Helper()
	got, err := s.Run(t, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return got
}

func TestEveryBudgetStopsAtTheSameStepEachTime(t *testing.T) {
	method := validating("Custom", "[Custom, Programmer, AnswerGenerate] -> ScEnsemble", "Plan -> Custom")
	for budget := 1600; budget < 8000; budget += 170 {
		s := optimizetest.Search{World: knowing(nil), Method: method, Budget: budget}
		first, second := run(t, s), run(t, s)
		if first.Tokens+first.Abandoned > budget || first.Tokens != second.Tokens {
			t.Errorf("with %d tokens it used %d and %d, and then %d", budget, first.Tokens, first.Abandoned, second.Tokens)
		}
	}
	if _, err := (optimizetest.Search{World: knowing(nil), Method: method, Budget: 1000}).Run(t, t.TempDir()); !errors.Is(err, optimize.ErrBudget) {
		t.Errorf("a budget too small for the starting point gives %v", err)
	}
}

func TestGates(t *testing.T) {
	world := knowing(map[string]int{"Custom": 2, "AnswerGenerate": 4, "Programmer": 12})
	for _, c := range []struct {
		gate optimize.Gate
		ties bool
		want []bool
	}{
		{optimize.MeanGate, false, []bool{true, false, true, false, true}},
		{optimize.MeanGate, true, []bool{true, true, true, false, true}},
		{optimize.PairedGate, false, []bool{true, false, false, false, true}}, // 2 wins may be luck, and 10 are not
	} {
		got := run(t, optimizetest.Search{World: world, Budget: 1e6, Adjust: func(job *optimize.Job) { job.Gate = c.gate },
			Method: func(ctx context.Context, r *optimize.Run) error {
				r.AcceptTies = c.ties
				return validating("Custom", "Custom -> Format", "AnswerGenerate", "Custom", "Plan -> AnswerGenerate", "Programmer")(ctx, r)
			}})
		var accepted []bool
		for _, s := range got.Log {
			accepted = append(accepted, s.Accepted)
		}
		if !slices.Equal(accepted, c.want) || got.Policy.Graph.String() != "Programmer" {
			t.Errorf("%s, ties %v: accepted %v, and kept %s", c.gate, c.ties, accepted, got.Policy.Graph)
		}
	}
}

func TestAResumeThatCannotMatchItsLogLosesNothing(t *testing.T) {
	s := optimizetest.Search{World: knowing(map[string]int{"Programmer": 9}), Method: validating("Custom", "Programmer"), Budget: 1e6}
	for want, change := range map[string]func(s *optimizetest.Search, dir string){
		"step 1 of": func(s *optimizetest.Search, _ string) {
			s.Adjust = func(job *optimize.Job) { job.Validation[3].Gold.Answers = []string{"9"} }
		},
		"step 2 of":          func(s *optimizetest.Search, _ string) { s.Method = validating("Custom", "AnswerGenerate") },
		"have changed":       func(s *optimizetest.Search, _ string) { s.Method = validating("Custom") },
		"lacks the episodes": func(_ *optimizetest.Search, dir string) { _ = os.Truncate(filepath.Join(dir, "episodes.jsonl"), 99) },
		"log is gone":        func(_ *optimizetest.Search, dir string) { _ = os.Remove(filepath.Join(dir, optimize.LogFile)) },
		"version 2": func(_ *optimizetest.Search, dir string) {
			_ = os.WriteFile(filepath.Join(dir, optimize.LogFile), []byte(`{"version":2}`+"\n"), 0o600)
		},
	} {
		changed, dir := s, run(t, s).Dir
		change(&changed, dir)
		_, err := changed.Run(t, dir)
		if kept, _ := os.ReadFile(filepath.Join(dir, "workflow.yaml")); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(string(kept), "Programmer") {
			t.Errorf("want %q, got %v, and the workflow is now\n%s", want, err, kept)
		}
	}
}

func TestRepliesAreReadAsEdits(t *testing.T) {
	for reply, want := range map[string]string{
		"Hm.\nadd Plan at 0\nfinish\nadd Format":             "Plan -> Custom",
		"If it fails, revise:\n```\nif Verify Revise\r\n```": "Custom -> Verify ? Revise : done",
		"- parallel Custom Programmer\n- add ScEnsemble":     "[Custom, Programmer] -> ScEnsemble",
		"add Verify\nadd Programmer\nadd Plan":               "Programmer",
		"add Plan at 0\ndelete 1":                            "no solver",
		"add Plan":                                           "candidate 1 again",
		"add Plan at 0\nadd":                                 `"add"`,
		"":                                                   "no edit",
		"parallel Custom ScEnsemble":                         "merges branches",
		"prompt 1 " + strings.Repeat("long ", canvas.MaxPromptBytes): "over 4096 bytes",
	} {
		world := knowing(nil)
		world.Propose = func(string, *rand.Rand) string { return reply }
		got := run(t, optimizetest.Search{World: world, Method: proposing, Budget: 1e6})
		if third := got.Log[2]; third.Name != want && !strings.Contains(third.Text, want) || got.Stop != optimize.Stalled || got.Candidates > 2 {
			t.Errorf("%.40q gives %s%s, and the search ends with %q", reply, third.Name, third.Text, got.Stop)
		}
	}
}

func TestAModelInThisProcessProposesOnlyLegalEdits(t *testing.T) {
	model, err := lm.Load(t.Context(), lmtest.Write(t, "llama"), lm.Options{Precision: lm.Int8})
	if err != nil {
		t.Fatal(err)
	}
	got := run(t, optimizetest.Search{World: knowing(nil), Method: proposing, Budget: 80_000, Start: "Plan -> Custom",
		Adjust: func(job *optimize.Job) { job.Sampler = model.NewSampler(nil) }})
	for skip := range strings.Lines(got.Skips()) {
		if !strings.Contains(skip, "again") && !strings.Contains(skip, "no solver") {
			t.Error(skip)
		}
	}
	if got.Candidates < 5 || got.OptimizerTokens == 0 || got.Tokens > got.Budget {
		t.Errorf("got %+v", got.Result)
	}
}

func TestWithoutAndScript(t *testing.T) {
	library := optimizetest.Library()
	g, _ := canvas.Parse("[Custom, Programmer] -> Verify ? Revise : Format -> (Verify -> Revise) * 2", library)
	for want, ids := range map[string][]int{
		"Programmer -> Verify ? Revise : done -> (Revise) * 2": {1, 5, 6},
		"[Custom, Programmer]":                                 {3, 6, 7},
		"Verify -> (Verify -> Revise) * 2":                     {1, 2, 4},
	} {
		if got := optimize.Without(g, ids); got.String() != want || got.Check(library) != nil {
			t.Errorf("without %v: %s", ids, got)
		}
	}
	g.Stages[1].Nodes[1].Prompt = "Look\nagain."
	const want = "add Programmer\nif Verify Revise Format\nprompt 3 Look again.\nloop 2 Verify Revise\nfinish"
	if got := optimize.Script(optimize.Without(g, []int{1})); got != want {
		t.Errorf("the script is\n%s", got)
	}
}
