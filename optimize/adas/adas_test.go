package adas

import (
	"math/rand/v2"
	"strings"
	"testing"

	"flowcanvas/optimize/optimizetest"
)

func TestItBuildsOnTheArchiveAndMendsAFlawedDesign(t *testing.T) {
	world := &optimizetest.World{
		Knows: func(a optimizetest.Ask) bool { return a.Operator == "Programmer" && (a.Planned || a.Fruit == "apples") },
		Propose: func(prompt string, _ *rand.Rand) string {
			switch {
			case strings.Contains(prompt, `try "Plan"`):
				return "1. `add Plan`\n2. `add Programmer`\nfinish"
			case strings.Contains(prompt, "add Programmer\nfinish\nIt scores 50."):
				return "A plan may help.\nadd Plann\nadd Programmer"
			}
			return "add Custom"
		},
	}
	got := optimizetest.Search{World: world, Method: Search, Budget: 30_000}.Check(t)
	if got.Policy.Graph.String() != "Plan -> Programmer" || got.Candidates != 6 || !strings.Contains(got.Skips(), "Plann") {
		t.Errorf("the best of %d is %+v, after skipping\n%s", got.Candidates, got.Best, got.Skips())
	}
}
