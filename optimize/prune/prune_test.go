package prune

import (
	"testing"

	"flowcanvas/optimize"
	"flowcanvas/optimize/optimizetest"
)

func TestItKeepsThePlantedNodes(t *testing.T) {
	for want, knows := range map[string]func(optimizetest.Ask) bool{
		"Programmer":         func(a optimizetest.Ask) bool { return a.Operator == "Programmer" },
		"Plan -> Programmer": func(a optimizetest.Ask) bool { return a.Operator == "Programmer" && a.Planned },
		"[Custom, Programmer] -> ScEnsemble": func(a optimizetest.Ask) bool {
			return a.Operator == "Custom" && a.Fruit == "apples" || a.Operator == "Programmer" && a.Fruit == "pears"
		},
	} {
		got := optimizetest.Search{World: &optimizetest.World{Knows: knows}, Method: Search, Budget: 200_000}.Check(t)
		if got.Policy.Graph.String() != want || got.Best.Score != 1 || got.Stop != optimize.Finished {
			t.Errorf("want %s, got %+v", want, got.Result)
		}
	}
}
