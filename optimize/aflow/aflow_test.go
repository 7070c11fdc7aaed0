package aflow

import (
	"math/rand/v2"
	"strings"
	"testing"

	"flowcanvas/optimize"
	"flowcanvas/optimize/optimizetest"
)

func TestItClimbsToThePlantedWorkflow(t *testing.T) {
	// Neither edit gives the best workflow alone, so a child must become a parent.
	edits := []string{"add Plan at 0", "add Programmer", "add AnswerGenerate", "if Verify Revise", "add Progamer", "Try harder.", "delete 9"}
	var sawFailure, sawExperience bool
	world := &optimizetest.World{
		Knows: func(a optimizetest.Ask) bool { return a.Operator == "Programmer" && (a.Planned || a.Fruit == "apples") },
		Propose: func(prompt string, rng *rand.Rand) string {
			sawFailure = sawFailure || strings.Contains(prompt, "Wrong: the answer is")
			sawExperience = sawExperience || strings.Contains(prompt, "add Programmer: worked")
			return edits[rng.IntN(len(edits))]
		},
	}
	got := optimizetest.Search{World: world, Method: Search, Budget: 80_000}.Check(t)
	if got.Policy.Graph.String() != "Plan -> Programmer" || got.Best.Score != 1 || got.Best.Parent < 2 || !got.Improved {
		t.Errorf("the best is %+v", got.Best)
	}
	for _, want := range []string{`try "Programmer"`, "no edit", "no node 9", "again"} {
		if !strings.Contains(got.Skips(), want) {
			t.Errorf("no skip says %q:\n%s", want, got.Skips())
		}
	}
	if !sawFailure || !sawExperience {
		t.Errorf("the optimizer saw a failure: %v; experience: %v", sawFailure, sawExperience)
	}
}

func TestItStopsWhenTheTopScoresStandStill(t *testing.T) {
	world := &optimizetest.World{
		Knows:   func(optimizetest.Ask) bool { return true },
		Propose: func(_ string, rng *rand.Rand) string { return "prompt 1 " + strings.Repeat("o", 1+rng.IntN(999)) },
	}
	got, err := optimizetest.Search{World: world, Method: Search, Budget: 1e6}.Run(t, t.TempDir())
	if err != nil || got.Stop != optimize.Finished || got.Candidates != 1+top+patience || got.Improved {
		t.Errorf("got %+v, %v", got.Result, err)
	}
}
