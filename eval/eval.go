// Package eval scores policies on the same tasks, compares them and reports the result.
//
// A [Plan] names the tasks and the candidates. Running it plays each candidate on
// each task, writes a [Trace] of each episode to a [Folder] if it has one, and sums
// them up in a [Report]. Memory holds a few numbers for each episode, never its trace.
//
// Every task counts in the denominator. One that met an outage adds nothing to the
// score, and is counted and explained beside it. Costs are those of an empty cache.
package eval

import (
	"context"
	"errors"
	"fmt"

	"flowcanvas/canvas"
	"flowcanvas/datasets"
	"flowcanvas/env"
	"flowcanvas/operators"
	"flowcanvas/policy"
)

const (
	// MaxSamples is the most times that a plan may play each task.
	MaxSamples = 1000
	// DefaultInFlight is how many episodes are played at once.
	DefaultInFlight = 128
)

// Candidate is a policy under a name.
type Candidate struct {
	Name   string
	Policy policy.Policy
}

// Kind says where an entry's workflows come from.
type Kind string

// The kinds of entry.
const (
	Designed Kind = "designer" // a model builds one for each task
	Selected Kind = "selector" // a controller picks one for each task
	Fixed    Kind = "workflow" // the user gave one for all tasks
	Alone    Kind = "baseline"
)

// Entry is a candidate that can be made again on another engine, which is how
// repeated samples and stress reach it.
type Entry struct {
	Name string
	Kind Kind
	Make func(env.Config) (Candidate, error)
	// Library, if set, replaces the plan's operators, as a designer's own do.
	Library  operators.Library
	Designer DesignerInfo // for [Designed]
	Workflow canvas.File  // for [Fixed]: what it plays, if its name does not say it all
}

// Plan is one evaluation.
type Plan struct {
	Sets    []datasets.Set
	Entries []Entry
	Config  env.Config // what entries are made with
	Seed    uint64

	// SelfConsistency adds that baseline once for each subject: each entry that is no
	// baseline or, failing those, each entry. On every set it gets its subject's mean tokens.
	SelfConsistency bool
	// SelfConsistencyTokens, if positive, makes it one baseline with this budget.
	SelfConsistencyTokens int

	Samples     int     // times that each task is played; 0 means 1
	Temperature float64 // replaces greedy decoding in the executor if Samples is over 1
	Stress      bool    // also play every task under each of the [Conditions]

	InFlight int            // episodes played at once; 0 means DefaultInFlight
	Folder   *Folder        // nil keeps no traces
	Settings map[string]any // whatever else results depend on; a folder insists on the same again
	Paid     func() int64   // executor tokens paid for so far; may be nil
	// Progress hears, from one goroutine at a time, how many episodes have ended. It may be nil.
	Progress func(done, total int)
}

// Validate names a setting that is out of range.
func (p Plan) Validate() error {
	switch {
	case p.Samples < 0 || p.Samples > MaxSamples:
		return fmt.Errorf("samples must be from 1 to %d", MaxSamples)
	case p.Samples > 1 && !(p.Temperature > 0 && p.Temperature <= 2):
		return errors.New("temperature must be above 0 and at most 2, or every sample would be the same")
	case p.SelfConsistencyTokens < 0:
		return errors.New("self-consistency's budget cannot be negative")
	}
	return nil
}

// Run carries out the plan, or what its folder shows to be left of it. It stops at once
// if the executor halts, and fails if no candidate could play any task.
func (p Plan) Run(ctx context.Context) (Report, error) {
	if err := p.Validate(); err != nil {
		return Report{}, err
	}
	e := newEvaluation(p)
	if len(e.tasks) == 0 || len(e.rows) == 0 {
		return Report{}, errors.New("an evaluation needs a task and a candidate")
	}
	if err := e.restore(); err != nil {
		return Report{}, err
	}
	if err := errors.Join(e.play(ctx), e.Folder.checkpoint(e.effort())); err != nil {
		return Report{}, err
	}
	if err := e.checkSomethingRan(); err != nil {
		return Report{}, err
	}
	report := e.report()
	return report, e.Folder.finish(e.spans(), report)
}
