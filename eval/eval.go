// Package eval scores policies on tasks and reports the result.
//
// Every task counts in the denominator. One that met an outage adds nothing to the
// score, and is counted and explained beside it. Costs are those of an empty cache.
package eval

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"golang.org/x/sync/errgroup"

	"flowcanvas/datasets"
	"flowcanvas/policy"
)

// inFlight is how many tasks are played at once.
const inFlight = 128

// maxParts is where a split by source stops being a summary.
const maxParts = 32

// Candidate is a policy under a name.
type Candidate struct {
	Name     string
	Policy   policy.Policy
	Baseline bool // the executor alone, to which the gate does not apply
}

// Result is how a candidate did. Rates and costs are means per task.
type Result struct {
	Name           string     `json:"name"`
	Tasks          int        `json:"tasks"`
	Score          float64    `json:"score"`
	ScoreCI        [2]float64 `json:"score_ci"` // 95%
	GateRate       *float64   `json:"gate_rate,omitempty"`
	Errors         int        `json:"errors"`
	ErrorCauses    []Count    `json:"error_causes,omitempty"`
	Calls          float64    `json:"executor_calls"`
	Tokens         float64    `json:"executor_tokens"`
	DesignerTokens float64    `json:"designer_tokens"`
	Workflows      []Count    `json:"workflows,omitempty"`
	// Parts splits the result by source and kind of task, where there are several.
	Parts []Result `json:"parts,omitempty"`
}

// Count is how often a text came up.
type Count struct {
	Text  string `json:"text"`
	Count int    `json:"count"`
}

type outcome struct {
	policy.Episode
	err error
}

// Run plays every task. done, called from any goroutine, hears of each one
// finished. It fails if no task at all could be played.
func Run(ctx context.Context, c Candidate, tasks []datasets.Task, seed uint64, done func()) (Result, error) {
	outcomes := make([]outcome, len(tasks))
	var all errgroup.Group
	all.SetLimit(inFlight)
	for i, task := range tasks {
		all.Go(func() error {
			if o := &outcomes[i]; ctx.Err() == nil {
				o.Episode, o.err = c.Policy.Play(ctx, task, rand.New(rand.NewPCG(seed, uint64(i))))
				o.Trace, o.Turns = nil, nil
				done()
			}
			return ctx.Err()
		})
	}
	if err := all.Wait(); err != nil {
		return Result{}, err
	}
	result := c.summarise(c.Name, outcomes)
	if result.Errors > 0 && result.Errors == result.Tasks {
		return Result{}, fmt.Errorf("%s could not run on any task: %w", c.Name, outcomes[0].err)
	}
	parts := map[string][]outcome{}
	for i, task := range tasks {
		name := task.Source + " " + string(task.Problem.Kind)
		parts[name] = append(parts[name], outcomes[i])
	}
	if len(parts) > 1 && len(parts) <= maxParts {
		for _, name := range slices.Sorted(maps.Keys(parts)) {
			result.Parts = append(result.Parts, c.summarise(name, parts[name]))
		}
	}
	return result, nil
}

func (c Candidate) summarise(name string, outcomes []outcome) Result {
	r, gates := Result{Name: name, Tasks: len(outcomes)}, 0.0
	causes, workflows := map[string]int{}, map[string]int{}
	for _, o := range outcomes {
		r.Calls, r.Tokens = r.Calls+float64(o.Cost.Calls), r.Tokens+float64(o.Cost.Tokens)
		r.DesignerTokens += float64(o.DesignerTokens)
		if o.err != nil {
			r.Errors++
			causes[o.err.Error()]++
			continue
		}
		r.Score += o.Parts.Answer
		workflows[o.DSL]++
		if o.Parts.Gate {
			gates++
		}
	}
	n := float64(max(r.Tasks, 1))
	r.Score, r.Calls, r.Tokens, r.DesignerTokens, gates = r.Score/n, r.Calls/n, r.Tokens/n, r.DesignerTokens/n, gates/n
	r.ScoreCI, r.ErrorCauses = wilson(r.Score, n), commonest(causes)
	if !c.Baseline {
		r.GateRate, r.Workflows = &gates, commonest(workflows)
	}
	return r
}

// wilson is the 95% Wilson interval of a mean of n scores. It is a little wide
// for scores between 0 and 1, such as F1.
func wilson(mean, n float64) [2]float64 {
	const z = 1.959964
	centre, half := mean+z*z/(2*n), z*math.Sqrt(max(mean*(1-mean), 0)/n+z*z/(4*n*n))
	return [2]float64{max((centre-half)/(1+z*z/n), 0), min((centre+half)/(1+z*z/n), 1)}
}

func commonest(counts map[string]int) (top []Count) {
	const keep = 5
	for text, n := range counts {
		top = append(top, Count{text, n})
	}
	slices.SortFunc(top, func(a, b Count) int { return cmp.Or(b.Count-a.Count, cmp.Compare(a.Text, b.Text)) })
	return top[:min(len(top), keep)]
}
