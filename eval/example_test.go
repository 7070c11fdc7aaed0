package eval

import (
	"context"
	"fmt"
	"log"

	"flowcanvas/canvas"
	"flowcanvas/datasets"
	"flowcanvas/env"
	"flowcanvas/operators"
	"flowcanvas/reward"
)

// With an executor that is right half the time, planning loses to voting at the same cost.
func ExamplePlan_Run() {
	rules, _ := reward.Preset("lean")
	report, err := Plan{
		Sets:            []datasets.Set{puzzles("puzzles", 0, 200)},
		Entries:         []Entry{WorkflowEntry("Decompose -> Plan -> Custom")},
		SelfConsistency: true,
		Config:          env.Config{Engine: canvas.Engine{Library: operators.Builtin(), Executor: guesser(0.5)}, Rules: rules},
	}.Run(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	c := report.Comparisons[0]
	fmt.Printf("%s is %s than %s, at %.1f times the tokens\n", c.Name, c.Verdict, c.Against, *c.TokenRatio)
	// Output: Decompose -> Plan -> Custom is worse than self-consistency, at 1.0 times the tokens
}
