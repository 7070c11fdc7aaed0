// Package prune learns which nodes of a workflow to drop, after AgentPrune and AgentDropout.
// Each node has a logit, and REINFORCE trains them on sub-workflows that keep each node with
// the chance of its sigmoid. Every few batches the lowest go for good, and the rest is validated.
package prune

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"flowcanvas/canvas"
	"flowcanvas/grpo"
	"flowcanvas/operators"
	"flowcanvas/optimize"
)

const (
	batches = 5 // between cuts, as in AgentPrune, like the rate and the share
	rate    = 0.1
	share   = 0.25
	tasks   = 6 // in a batch
	samples = 4 // sub-workflows for each task
)

// Search runs until a lone solver is left.
func Search(ctx context.Context, r *optimize.Run) error {
	r.AcceptTies = true // each candidate is smaller than the last
	wide := r.Chain(r.First(operators.Planner), cmp.Or(r.Vote(), r.First(operators.Solver)), r.Repair(), r.First(operators.Formatter))
	last, err := r.BeginWith(ctx, wide)
	if err != nil {
		return err
	}
	g := last.Graph
	logits, adam := make([]float32, g.LastID+1), grpo.NewAdamW(g.LastID+1, 0.9) // by id
	for g.Size() > 1 {
		for range batches {
			grad, err := gradient(ctx, r, g, logits)
			if err != nil {
				return err
			}
			adam.Apply(logits, grad, rate, 0)
		}
		rest := cut(r, g, logits)
		if rest.Size() == g.Size() {
			return nil
		}
		c := r.Workflow(rest)
		c.Parent, c.Change = last.Number, "without "+strings.Join(missing(g, rest), ", ")
		if last, err = r.Validate(ctx, c); err != nil {
			return err
		}
		g = rest
	}
	return nil
}

// gradient is that of −advantage·log p(sub-workflow), over one batch.
func gradient(ctx context.Context, r *optimize.Run, g canvas.Graph, logits []float32) ([]float32, error) {
	batch := r.Batch(tasks)
	groups, slopes := make([][]canvas.Graph, len(batch)), make([][][]float64, len(batch))
	for i := range batch {
		for range samples {
			sub, slope := sample(r, g, logits)
			groups[i], slopes[i] = append(groups[i], sub), append(slopes[i], slope)
		}
	}
	rewards, err := r.TryGroups(ctx, batch, groups)
	grad := make([]float32, len(logits))
	for i := range rewards {
		for j, advantage := range optimize.Advantages(rewards[i]) {
			for id, slope := range slopes[i][j] {
				grad[id] -= float32(advantage * slope)
			}
		}
	}
	return grad, err
}

// sample draws a sub-workflow, and returns the slope of its log-probability in each logit.
func sample(r *optimize.Run, g canvas.Graph, logits []float32) (canvas.Graph, []float64) {
	var dropped []int
	slope := make([]float64, len(logits))
	for node := range g.Nodes() {
		keep := 1 / (1 + math.Exp(-float64(logits[node.ID])))
		if slope[node.ID] = 1 - keep; r.Rand.Float64() >= keep {
			dropped, slope[node.ID] = append(dropped, node.ID), -keep
		}
	}
	return r.Tidy(optimize.Without(g, dropped)), slope
}

// cut drops a share of the nodes, lowest logit first, and counts those that go with them. It spares the last solver.
func cut(r *optimize.Run, g canvas.Graph, logits []float32) canvas.Graph {
	size := g.Size() - max(1, int(math.Round(share*float64(g.Size()))))
	for _, node := range slices.SortedStableFunc(g.Nodes(), func(a, b canvas.Node) int { return cmp.Compare(logits[a.ID], logits[b.ID]) }) {
		if rest := r.Tidy(optimize.Without(g, []int{node.ID})); g.Size() > size && r.Solves(rest) {
			g = rest
		}
	}
	return g
}

// missing names the nodes of g that rest lacks.
func missing(g, rest canvas.Graph) (names []string) {
	kept := slices.Collect(rest.Nodes())
	for node := range g.Nodes() {
		if !slices.ContainsFunc(kept, func(n canvas.Node) bool { return n.ID == node.ID }) {
			names = append(names, node.Operator)
		}
	}
	return names
}
