package bootstrap

import (
	"slices"
	"strings"
	"testing"

	"flowcanvas/operators"
	"flowcanvas/optimize"
	"flowcanvas/optimize/optimizetest"
)

func TestItFindsThePlantedExample(t *testing.T) {
	pears := func(e operators.Example) bool { return strings.Contains(e.Problem, "pears") }
	// Custom solves a few tasks alone, and all of them after an example about pears. Its neighbour solves none.
	world := &optimizetest.World{Knows: func(a optimizetest.Ask) bool {
		return a.Operator == "Custom" && (a.Number%4 == 0 || a.Number%10 == 1 || slices.ContainsFunc(a.Examples, pears))
	}}
	got := optimizetest.Search{World: world, Method: Search, Budget: 120_000, Start: "[AnswerGenerate, Custom] -> ScEnsemble"}.Check(t)
	nodes := slices.Collect(got.Policy.Graph.Nodes())
	if got.Best.Score != 1 || len(nodes[1].Examples) != 1 || !pears(nodes[1].Examples[0]) || got.Proposals > 0 {
		t.Errorf("the best is %+v, with %+v", got.Best, nodes[1])
	}
	if nodes[0].Examples != nil {
		t.Errorf("a branch that was outvoted got the examples %v", nodes[0].Examples)
	}
}

func TestItSaysWhenThereIsNoExample(t *testing.T) {
	world := &optimizetest.World{Knows: func(optimizetest.Ask) bool { return false }}
	got, err := optimizetest.Search{World: world, Method: Search, Budget: 1e6}.Run(t, t.TempDir())
	if err != nil || got.Stop != optimize.Finished || got.Improved || !strings.Contains(got.Skips(), "no examples") {
		t.Errorf("got %+v, %v", got.Result, err)
	}
}
