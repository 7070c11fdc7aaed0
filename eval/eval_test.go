package eval

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"flowcanvas/datasets"
	"flowcanvas/executor"
)

// failsOn is right, but for the puzzles on which it has an outage.
func failsOn(fails func(puzzle int, r executor.Request) bool) *model {
	return &model{say: func(puzzle int, r executor.Request) (string, error) {
		if fails(puzzle, r) {
			return "", errors.New("connection refused")
		}
		return "The answer is 42.", nil
	}}
}

func reasons(r executor.Request) bool { return strings.Contains(r.Messages[0].Content, "step by step") }

func TestErrorsStayInTheDenominator(t *testing.T) {
	tasks := slices.Concat(puzzles("a", 0, 5).Tasks, puzzles("b", 5, 5).Tasks)
	p := plan(failsOn(func(puzzle int, _ executor.Request) bool { return puzzle == 7 }), datasets.Set{Tasks: tasks})
	p.Entries = []Entry{BaselineEntry("cot")}
	report, err := p.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	r := report.Results[0]
	if r.Score != 0.9 || r.Errors != 1 || r.Tokens != 90 || r.Parts[0].Score != 1 || r.Parts[1].Score != 0.8 {
		t.Fatalf("%+v", r)
	}
	if math.Abs(r.ScoreCI[0]-0.5958) > 1e-4 || math.Abs(r.ScoreCI[1]-0.9821) > 1e-4 {
		t.Errorf("interval %v", r.ScoreCI)
	}
	mustMatch(t, text(t, Report{Results: []Result{r}}), "1 of 10 tasks could not run.*connection refused")
}

func TestAnOutageIsNoScore(t *testing.T) {
	p := plan(failsOn(func(int, executor.Request) bool { return true }), puzzles("a", 0, 3), BaselineEntry("cot"))
	if r, err := p.Run(t.Context()); err == nil || !strings.Contains(err.Error(), "connection refused") {
		t.Errorf("%+v, %v", r, err)
	}
}

func TestNobodyWinsByAnothersOutages(t *testing.T) {
	m := failsOn(func(_ int, r executor.Request) bool { return reasons(r) })
	report := mustRun(t, plan(m, puzzles("a", 0, 40), BaselineEntry("direct"), BaselineEntry("cot")))
	if c := report.Comparisons[0]; c.Difference.Difference != 1 || c.Verdict != Inconclusive {
		t.Errorf("%+v", c)
	}
	mustMatch(t, text(t, report), `cot +40 +- +- `, "cot: 40 of 40 tasks could not run")
}

func TestACandidateMeetsTheBetterBaselineOfEachSet(t *testing.T) {
	// Reasoning solves puzzles 0 to 9, and a direct answer 100 to 104.
	m := &model{say: func(puzzle int, r executor.Request) (string, error) {
		if reasons(r) && puzzle < 10 || !reasons(r) && puzzle >= 100 && puzzle < 105 {
			return "The answer is 42", nil
		}
		return "The answer is 7", nil
	}}
	p := plan(m, puzzles("sums", 0, 10), BaselineEntry("direct"), BaselineEntry("cot"), WorkflowEntry("Custom -> Format"))
	p.Sets = append(p.Sets, puzzles("facts", 100, 10))
	all := mustRun(t, p).Comparisons
	if c := all[len(all)-1]; len(all) != 3 || c.Against != "the better of direct and cot" || c.SetMean.Difference != -0.25 || c.Wins != 0 || c.Losses != 5 {
		t.Errorf("%+v", all)
	}
	p.Sets[1] = puzzles("more", 200, 10)
	if all := mustRun(t, p).Comparisons; len(all) != 2 {
		t.Errorf("cot is never behind, so two comparisons suffice: %+v", all)
	}
}

func TestVerdictsAndTheMeanOfSets(t *testing.T) {
	// Reasoning solves puzzles 0 to 9 and 100 to 159, and a direct answer 100 to 158.
	m := &model{say: func(puzzle int, r executor.Request) (string, error) {
		if reasons(r) && puzzle < 160 || puzzle >= 100 && puzzle < 159 {
			return "The answer is 42", nil
		}
		return "The answer is 7", nil
	}}
	p := plan(m, puzzles("small", 0, 10), BaselineEntry("direct"), WorkflowEntry("Custom -> Format"))
	p.Sets = append(p.Sets, puzzles("large", 100, 120))
	p.Sets[0].Sample = true
	report := mustRun(t, p)
	if r := report.Results[0]; r.Name != "Custom -> Format" || r.Score != 70.0/130 || r.SetMean.Score != 0.75 || r.Parts[0].Score != 1 {
		t.Errorf("%+v", r)
	}
	c := report.Comparisons[0]
	if c.Verdict != Better || c.Wins != 11 || c.Losses != 0 || c.Parts[0].Verdict != Better || c.Parts[1].Verdict != Inconclusive ||
		math.Abs(c.SetMean.Difference-(1+1.0/120)/2) > 1e-9 {
		t.Errorf("%+v", c)
	}
	mustMatch(t, text(t, report), `mean of sets +75.0`, `large +\+0.8 .* inconclusive`, "small is only a sample")
}

func TestSelfConsistencyGetsEachSubjectsTokens(t *testing.T) {
	long := puzzles("long", 1000, 300)
	for i := range long.Tasks {
		long.Tasks[i].Problem.Text += strings.Repeat("!", 100+i)
	}
	p := plan(guesser(0.5), puzzles("short", 0, 300), WorkflowEntry("Plan -> Custom -> Format"), randomDesigner(), BaselineEntry("cot"))
	p.Sets, p.SelfConsistency = append(p.Sets, long), true
	report := mustRun(t, p)
	var pairs []string
	for _, c := range report.Comparisons {
		pairs = append(pairs, c.Name+" v "+c.Against)
		for _, part := range c.Parts {
			if strings.HasPrefix(c.Against, SelfConsistency) && math.Abs(*part.TokenRatio-1) > 0.03 {
				t.Errorf("%s on %s: a token ratio of %v", c.Against, part.Name, *part.TokenRatio)
			}
		}
	}
	const fixed = "Plan -> Custom -> Format"
	if want := []string{
		fixed + " v random", fixed + " v cot", fixed + " v self-consistency for " + fixed, "random v cot", "random v self-consistency for random",
	}; !slices.Equal(pairs, want) {
		t.Errorf("pairs: %q", pairs)
	}
}

func TestVotingBeatsOneSample(t *testing.T) {
	p := plan(guesser(0.5), puzzles("a", 0, 200), BaselineEntry("cot"))
	p.SelfConsistency, p.SelfConsistencyTokens = true, 900
	report := mustRun(t, p)
	if r := report.Results[1]; r.Name != SelfConsistency || r.Calls != 9 || r.Score < 0.95 || report.Comparisons[0].Verdict != Worse {
		t.Errorf("%+v\n%+v", r, report.Comparisons)
	}
	p.SelfConsistencyTokens = 10
	mustMatch(t, text(t, mustRun(t, p)), "spent 100 tokens a task on a budget of 10")
	p.Entries, p.SelfConsistencyTokens = nil, 0
	if r := mustRun(t, p).Results[0]; r.Calls != usualSamples {
		t.Errorf("alone: %+v", r)
	}
}

func TestSelfRefineActsOnItsCritique(t *testing.T) {
	m := &model{say: func(_ int, r executor.Request) (string, error) {
		switch last := asked(r); {
		case strings.HasSuffix(last, "Review:") && strings.Contains(last, "42"):
			return "Correct.", nil
		case strings.HasSuffix(last, "Review:"):
			return "It forgets a step. Wrong.", nil
		case strings.Contains(last, "forgets a step"):
			return "The answer is 42", nil
		}
		return "The answer is 7", nil
	}}
	p := plan(m, puzzles("a", 0, 2), BaselineEntry("self-refine"))
	p.Config.Engine.Library = p.Config.Engine.Library[2:3] // what others are offered is not its concern
	if r := mustRun(t, p).Results[0]; r.Score != 1 || r.Calls != 4 || r.Traces.Retries != 1 {
		t.Errorf("%+v, %+v", r, r.Traces)
	}
}

func TestWorkflowsThatMerelyVoteAreFlagged(t *testing.T) {
	for dsl, want := range map[string]bool{
		"[Custom, Custom, AnswerGenerate] -> ScEnsemble -> Format": true,
		"[Custom, Custom] -> ScEnsemble -> Review":                 true, // nothing acts on the review
		"Plan -> [Custom, Custom] -> ScEnsemble":                   false,
		"[Custom, Custom] -> Aggregate -> Review ? Revise":         false,
		"Custom -> ScEnsemble":                                     false,
	} {
		report := mustRun(t, plan(always("42"), puzzles("a", 0, 1), WorkflowEntry(dsl)))
		if got := strings.Contains(text(t, report), "merely votes"); got != want || report.Results[0].Graphs.VoteShare != share(want) {
			t.Errorf("%s: flagged is %v", dsl, got)
		}
	}
}

func TestPassAtK(t *testing.T) {
	p := plan(guesser(0.3), puzzles("a", 0, 400), BaselineEntry("cot"))
	p.Samples, p.Temperature = 6, 0.7
	report := mustRun(t, p)
	r := report.Results[0]
	if len(r.PassAtK) != 4 || r.Tasks != 400 || r.Calls != 1 || math.Abs(r.PassAtK[0].Rate-r.Score) > 1e-9 {
		t.Fatalf("%+v", r)
	}
	for _, got := range r.PassAtK {
		if want := 1 - math.Pow(0.7, float64(got.K)); math.Abs(got.Rate-want) > 0.04 {
			t.Errorf("pass@%d is %.3f, not near %.3f", got.K, got.Rate, want)
		}
	}
	mustMatch(t, text(t, report), `pass@1 +pass@2 +pass@5 +pass@6`)
}

func TestOverlapGoesByWords(t *testing.T) {
	designer, set := randomDesigner(), puzzles("a", 0, 10)
	mustMatch(t, text(t, mustRun(t, plan(always("42"), set, designer))), "overlap with these tasks is unknown")
	for _, task := range puzzles("renamed", 7, 10).Tasks {
		task.Problem.Text = "  " + strings.ToUpper(task.Problem.Text)
		designer.Designer.TrainedOn = append(designer.Designer.TrainedOn, task.Problem.Digest())
	}
	slices.Sort(designer.Designer.TrainedOn)
	report := mustRun(t, plan(always("42"), set, designer))
	if o := report.Results[0].Overlap; o.Tasks != 3 || o.Unseen.Tasks != 7 {
		t.Errorf("%+v", o)
	}
	mustMatch(t, text(t, report), "trained on 3 of these 10 tasks")
}

// Each request waits until the other candidate's have arrived too.
func TestCandidatesShareTheExecutorsTime(t *testing.T) {
	var arrived sync.WaitGroup
	arrived.Add(6)
	m := &model{say: func(int, executor.Request) (string, error) {
		arrived.Done()
		arrived.Wait()
		return "42", nil
	}}
	if report := mustRun(t, plan(m, puzzles("a", 0, 3), BaselineEntry("direct"), BaselineEntry("cot"))); report.Results[1].Score != 1 {
		t.Errorf("%+v", report)
	}
}

func TestStress(t *testing.T) {
	// It is thrown by a rewording and by a distractor, and needs its plan and room to reason.
	m := &model{say: func(puzzle int, r executor.Request) (string, error) {
		switch last := asked(r); {
		case reasons(r) && r.MaxTokens < 64:
			return "Let me", nil
		case strings.HasPrefix(r.Messages[0].Content, "Say the sentence") && puzzle%2 == 0:
			return fmt.Sprintf("What solution does puzzle %d have?", puzzle), nil
		case strings.HasSuffix(last, "Plan:"):
			return "1. Think.", nil
		case strings.Contains(last, "does puzzle"), !strings.HasPrefix(last, "What") && !strings.HasPrefix(last, "I have") || !strings.Contains(last, "Hints"):
			return "The answer is 7", nil
		}
		return "The answer is 42", nil
	}}
	p := plan(m, puzzles("a", 0, 200), WorkflowEntry("Plan -> Custom"), randomDesigner(), BaselineEntry("cot"))
	p.Stress, p.SelfConsistency = true, true
	ended := 0
	p.Progress = func(done, total int) { ended = total - done }
	report := mustRun(t, p)
	for condition, want := range map[Condition]float64{Paraphrased: -0.5, Distracted: -1, Failing: 0.8*0.8 - 1, Withheld: -1, Tight: -1} {
		if got := report.Results[0].Robustness[condition]; math.Abs(got.Difference.Difference-want) > 0.08 || got.Verdict != Worse || got.Errors > 0 {
			t.Errorf("%s: %+v", condition, got)
		}
	}
	if s := report.Results[1].Robustness[Withheld]; s == nil || s.Errors > 0 || report.Results[2].Robustness[Withheld] != nil || ended != 0 {
		t.Errorf("withheld: %+v; %d episodes left", s, ended)
	}
	mustMatch(t, text(t, report), "100 of 200 questions reworded", "without Plan")
}
