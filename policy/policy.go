// Package policy plays episodes: it holds every kind of designer, and saves and
// loads the trained ones.
//
// A [Designer] is a language model that builds a workflow for each task, turn by
// turn. A [Workflow] uses one fixed graph for all of them. A [Teacher] writes
// random legal episodes for a designer's warm start.
package policy

import (
	"context"
	"math/rand/v2"

	"flowcanvas/canvas"
	"flowcanvas/datasets"
	"flowcanvas/env"
)

// Policy answers tasks. It is safe for concurrent use, and an error is an outage.
type Policy interface {
	Play(ctx context.Context, task datasets.Task, rng *rand.Rand) (Episode, error)
}

// Episode is the record of one task.
type Episode struct {
	env.Result
	DesignerTokens int `json:"designer_tokens"` // the length of the designer's transcript, and what any guidance cost
}

// Workflow is the policy that always uses the same graph.
type Workflow struct {
	Env   *env.Env
	Graph canvas.Graph
}

// Play runs the graph on the task.
func (w Workflow) Play(ctx context.Context, task datasets.Task, _ *rand.Rand) (Episode, error) {
	result, err := w.Env.Score(ctx, task, w.Graph)
	return Episode{Result: result}, err
}
