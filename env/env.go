// Package env plays episodes: a designer builds a workflow for one task, one edit
// at a time, and is rewarded at the end.
//
// [Env.Reset] starts an [Episode] and [Episode.Step] takes one turn. An edit that
// places operators is followed by a prompt turn for each; then it lands, the graph
// runs, and the observation shows what the new nodes did and what the structure
// still needs. A bad move is an observation and changes nothing. An error is
// always an outage, and such an episode has no reward.
//
// Observations are built from the task's public half and the graph's run, never
// from a grade. They are terse because a designer pays for every token twice.
package env

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"flowcanvas/canvas"
	"flowcanvas/datasets"
	"flowcanvas/operators"
	"flowcanvas/reward"
)

// DefaultMaxTurns is FlowSteer's limit. Prompt turns and rejected ones count.
const DefaultMaxTurns = 20

// Config describes an environment.
type Config struct {
	Engine   canvas.Engine // without an executor, the environment is dry
	Rules    reward.Rules
	Grader   reward.Grader // nil means [reward.Grade] with the engine's sandbox
	MaxTurns int           // 0 means DefaultMaxTurns
	// NoFeedback leaves results out of observations and runs the graph only at the end.
	NoFeedback bool
}

// Env makes episodes. It is safe for concurrent use.
type Env struct {
	config       Config
	names        []string
	choices      choices
	instructions string
	maxTokens    int
	advisor      Advisor
}

// New checks a configuration.
func New(config Config) (*Env, error) {
	if err := config.Rules.Validate(); err != nil {
		return nil, fmt.Errorf("reward rules: %w", err)
	}
	config.MaxTurns = cmp.Or(config.MaxTurns, DefaultMaxTurns)
	if config.MaxTurns < 2 {
		return nil, fmt.Errorf("the turn limit is %d; adding one operator takes 2 turns", config.MaxTurns)
	}
	if config.Grader == nil {
		config.Grader = reward.Builtin(config.Engine.Sandbox)
	}
	library := config.Engine.Library
	names := canvas.Names(library)
	for i, name := range names {
		if !canvas.ValidName(name) {
			return nil, fmt.Errorf("%q cannot name an operator: use letters, digits and _, and no keyword", name)
		}
		if slices.Contains(names[:i], name) {
			return nil, fmt.Errorf("two operators are named %s", name)
		}
	}
	if !slices.ContainsFunc(library, func(op operators.Operator) bool { return op.Role == operators.Solver }) {
		return nil, errors.New("no operator is a solver, so no workflow could answer")
	}
	return &Env{config: config, names: names, choices: newChoices(library), instructions: instructions(library)}, nil
}

// Instructions is the designer's system message, the same for every episode.
func (e *Env) Instructions() string { return e.instructions }

// Library returns the operators on offer.
func (e *Env) Library() operators.Library { return e.config.Engine.Library }

// Dry returns an environment with the same rules that never runs or grades a graph.
// Its rewards are those of a wrong answer.
func (e *Env) Dry() *Env {
	dry := *e
	dry.config.Engine.Executor, dry.config.Engine.Sandbox = nil, nil
	return &dry
}

// WithMaxTokens returns an environment whose episodes end with [TokenLimit] after the
// edit that brings their executor tokens to n. 0 sets no limit.
func (e *Env) WithMaxTokens(n int) *Env {
	limited := *e
	limited.maxTokens = n
	return &limited
}

func (e *Env) dry() bool { return e.config.Engine.Executor == nil }

// feedback reports whether the graph runs after each edit.
func (e *Env) feedback() bool { return !e.dry() && !e.config.NoFeedback }

func (e *Env) structure(g canvas.Graph) reward.Structure {
	return e.config.Rules.Structure(g, e.config.Engine.Library)
}

// Reset starts an episode with an empty graph. Where there may be an [Advisor], use [Env.Start].
func (e *Env) Reset(task datasets.Task) (*Episode, Observation) {
	ep := &Episode{env: e, task: task, session: e.config.Engine.Session(task.Problem)}
	ep.structure = e.structure(ep.graph)
	return ep, ep.show(clip(task.Problem.Text, problemChars) + "\n" + string(task.Problem.Kind))
}

// Score runs and grades a fixed workflow, as if a designer had made it in one edit.
func (e *Env) Score(ctx context.Context, task datasets.Task, g canvas.Graph) (Result, error) {
	if err := g.Check(e.config.Engine.Library); err != nil {
		return Result{}, err
	}
	ep := &Episode{env: e, task: task, session: e.config.Engine.Session(task.Problem), graph: g, structure: e.structure(g)}
	_, err := ep.end(ctx, Finished)
	return ep.Result(), err
}
