package eval

import (
	"fmt"

	"flowcanvas/canvas"
	"flowcanvas/env"
	"flowcanvas/operators"
	"flowcanvas/policy"
)

var baselines = map[string]operators.Operator{"direct": operators.Direct, "cot": operators.ChainOfThought}

// CheckBaseline fails unless a baseline has this name.
func CheckBaseline(name string) error {
	if _, ok := baselines[name]; !ok {
		return fmt.Errorf("no baseline named %q; use direct or cot", name)
	}
	return nil
}

// Baseline returns the executor alone: "direct" answers at once, and "cot" reasons first.
func Baseline(name string, config env.Config) (Candidate, error) {
	if err := CheckBaseline(name); err != nil {
		return Candidate{}, err
	}
	config.Engine.Library = operators.Library{baselines[name]}
	c, err := Workflow(baselines[name].Name, config)
	c.Name, c.Baseline = name, true
	return c, err
}

// Workflow returns the fixed workflow that dsl describes.
func Workflow(dsl string, config env.Config) (Candidate, error) {
	graph, err := canvas.Parse(dsl, config.Engine.Library)
	if err != nil {
		return Candidate{}, err
	}
	e, err := env.New(config)
	return Candidate{Name: graph.String(), Policy: policy.Workflow{Env: e, Graph: graph}}, err
}
