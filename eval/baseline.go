package eval

import (
	"fmt"
	"math"
	"slices"

	"flowcanvas/canvas"
	"flowcanvas/env"
	"flowcanvas/operators"
	"flowcanvas/policy"
)

// SelfConsistency names the baseline that [Plan.SelfConsistency] adds.
const SelfConsistency = "self-consistency"

// usualSamples is what self-consistency draws when it has no budget to match.
const usualSamples = 5

// baselines are workflows of the operators themselves, so that nothing beats them by a better prompt.
var baselines = map[string]string{
	"direct":        "Direct",
	"cot":           "ChainOfThought",
	"program":       "Programmer",
	"self-refine":   "ChainOfThought -> (Review -> Refine) * 3",
	SelfConsistency: "SelfConsistency",
}

// baselineLibrary does not depend on which operators are on offer to the others.
func baselineLibrary(tokens int) operators.Library {
	vote := operators.SelfConsistency(usualSamples, math.MaxInt)
	if tokens > 0 {
		vote = operators.SelfConsistency(operators.MaxSamples, tokens)
	}
	return slices.Concat(operators.Library{operators.Direct, operators.ChainOfThought, operators.Refine, vote}, operators.Builtin())
}

// CheckBaseline fails unless a baseline has this name.
func CheckBaseline(name string) error {
	if _, ok := baselines[name]; !ok {
		return fmt.Errorf("no baseline named %q; use direct, cot, program, self-refine or %s", name, SelfConsistency)
	}
	return nil
}

// Baseline returns the executor alone. Here self-consistency draws five samples; in a
// [Plan] it matches a budget.
func Baseline(name string, config env.Config) (Candidate, error) { return baseline(name, 0, config) }

func baseline(name string, tokens int, config env.Config) (Candidate, error) {
	if err := CheckBaseline(name); err != nil {
		return Candidate{}, err
	}
	config.Engine.Library = baselineLibrary(tokens)
	c, err := Workflow(baselines[name], config)
	c.Name = name
	return c, err
}

// Workflow returns the fixed workflow that dsl describes.
func Workflow(dsl string, config env.Config) (Candidate, error) {
	graph, err := canvas.Parse(dsl, config.Engine.Library)
	if err != nil {
		return Candidate{}, err
	}
	return GraphEntry(graph.String(), graph).Make(config)
}

// BaselineEntry is [Baseline] as part of a plan.
func BaselineEntry(name string) Entry {
	return Entry{Name: name, Kind: Alone, Make: func(config env.Config) (Candidate, error) { return Baseline(name, config) }}
}

// WorkflowEntry is [Workflow] as part of a plan.
func WorkflowEntry(dsl string) Entry {
	return Entry{Name: dsl, Kind: Fixed, Make: func(config env.Config) (Candidate, error) { return Workflow(dsl, config) }}
}

// GraphEntry is a fixed workflow with its prompts and examples.
func GraphEntry(name string, graph canvas.Graph) Entry {
	return Entry{Name: name, Kind: Fixed, Workflow: canvas.File{Graph: graph}, Make: func(config env.Config) (Candidate, error) {
		if err := graph.Check(config.Engine.Library); err != nil {
			return Candidate{}, err
		}
		e, err := env.New(config)
		return Candidate{Name: name, Policy: policy.Workflow{Env: e, Graph: graph}}, err
	}}
}
