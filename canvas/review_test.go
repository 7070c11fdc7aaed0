package canvas_test

import (
	"fmt"
	"strings"
	"testing"

	"flowcanvas/canvas"
	"flowcanvas/datasets"
	"flowcanvas/executor"
	"flowcanvas/operators"
)

func TestFindings(t *testing.T) {
	library := operators.Builtin()
	for dsl, want := range map[string]string{
		"Custom": "",
		"Plan -> [Custom, Programmer] -> ScEnsemble -> Verify ? Revise : done -> (Test -> Revise) * 2 -> Format": "",
		"[Custom, Custom] -> Review -> Aggregate":  "unreachable 3",
		"Plan -> Verify -> Format":                 "no-answer 1",
		"[Custom, Programmer] -> Format":           "unmerged 1",
		"[Custom, Custom] -> Format -> ScEnsemble": "unmerged 1, unreachable 4",
		"[Custom, Custom] -> ScEnsemble -> Custom": "unreachable 1, unreachable 2, unreachable 3",
		"[Plan, Decompose] -> Custom":              "unreachable 2",
		"Custom -> Plan -> Verify":                 "unreachable 2, unreachable 3",
		"Custom -> Verify ? Custom : Revise":       "unreachable 4",
		"Custom -> Format -> Verify ? Revise":      "unreachable 2",
	} {
		var got []string
		for _, f := range parse(t, dsl, library).Findings(library) {
			got = append(got, fmt.Sprint(f.Fault, " ", f.Node))
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%s: got %v, want %s", dsl, got, want)
		}
	}
}

func TestMaxCallsIsReachedWhenEveryCheckFails(t *testing.T) {
	library := operators.Library{asker("Once", 1), asker("Twice", 2), asker("Check", 3)}
	library[2].Role = operators.Checker // it never passes
	for i := range library {
		library[i].MaxCalls = func(datasets.Kind) int { return i + 1 }
	}
	engine := canvas.Engine{Library: library, Executor: model(func(executor.Request) (executor.Reply, error) { return executor.Reply{Text: "2"}, nil })}
	for dsl, want := range map[string]int{"[Once, Twice] -> Once": 4, "Check ? Twice : Once": 5, "Once -> (Check -> Twice) * 3": 16} {
		g := parse(t, dsl, library)
		if bound, made := g.MaxCalls(library, problem.Kind), run(t, engine.Session(problem), g).Cost.Calls; bound != want || made != want {
			t.Errorf("%s: the bound is %d and it made %d calls, want %d", dsl, bound, made, want)
		}
	}
	if got := parse(t, "Check ? Once : Twice", library).MaxCalls(library, problem.Kind); got != 5 {
		t.Errorf("the dearer branch gives %d", got)
	}
}
