// Package bootstrap chooses worked examples for a workflow's solvers, as DSPy's
// BootstrapFewShotWithRandomSearch does. The examples are what those nodes wrote in training
// episodes that ended right, and random sets of them are validated. No optimizer model is asked.
package bootstrap

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"flowcanvas/canvas"
	"flowcanvas/datasets"
	"flowcanvas/operators"
	"flowcanvas/optimize"
)

const (
	batch       = 24   // training tasks that are played before each of the first candidates
	batches     = 4    // how many such candidates there are
	mostShown   = 4    // for a kind of task, as DSPy's max_bootstrapped_demos
	longestText = 2000 // bytes of an example, which every later request pays for
)

// pool holds each node's examples, by the kind of their task.
type pool map[int]map[datasets.Kind][]operators.Example

// Search runs until the budget is spent, or it draws no new set.
func Search(ctx context.Context, r *optimize.Run) error {
	start, err := r.Begin(ctx)
	if err != nil {
		return err
	}
	examples := pool{}
	for node := range start.Graph.Nodes() {
		if op, _ := r.Library().Find(node.Operator); op.Role == operators.Solver && !op.UserDefined {
			examples[node.ID] = map[datasets.Kind][]operators.Example{}
		}
	}
	if len(examples) == 0 {
		return r.Note("no node takes examples: only the built-in solvers do", nil)
	}
	for round := 0; ; round++ {
		if round < batches {
			trials, err := r.Try(ctx, start.Candidate, r.Batch(batch))
			if err != nil {
				return err
			}
			examples.harvest(trials)
		}
		g, shown := examples.draw(r, start.Graph)
		c := r.Workflow(g)
		c.Parent, c.Change = start.Number, fmt.Sprint(shown, " examples")
		switch seen := r.Seen(c); {
		case shown == 0 && round >= batches-1:
			return r.Skip(errors.New("no training task was answered right, so there are no examples"))
		case seen != nil:
			err = r.Skip(seen)
		default:
			_, err = r.Validate(ctx, c)
		}
		if err != nil {
			return err
		}
	}
}

// harvest keeps what a node wrote where it gave the answer that was then graded right.
func (p pool) harvest(trials []optimize.Trial) {
	for _, t := range trials {
		for _, visit := range t.Trace {
			byKind, example := p[visit.ID], operators.ExampleOf(t.Task.Problem, visit.Output)
			if byKind != nil && t.Parts.Answer == 1 && agrees(t.Task.Problem, visit.Output, t.Output) &&
				len(example.Problem)+len(example.Reply) <= longestText && !slices.Contains(byKind[example.Kind], example) {
				byKind[example.Kind] = append(byKind[example.Kind], example)
			}
		}
	}
}

func agrees(p datasets.Problem, step, final operators.Value) bool {
	return step.Failure == "" && p.Extract(step.Text) == p.Extract(final.Text)
}

// draw gives each node from 1 to mostShown examples of each kind, and counts them.
func (p pool) draw(r *optimize.Run, g canvas.Graph) (_ canvas.Graph, shown int) {
	g = canvas.Graph{}.Then(g) // a copy
	for _, stage := range g.Stages {
		for i, node := range stage.Nodes {
			var drawn []operators.Example
			for _, kind := range slices.Sorted(maps.Keys(p[node.ID])) {
				all := p[node.ID][kind]
				for _, j := range r.Rand.Perm(len(all))[:1+r.Rand.IntN(min(len(all), mostShown, canvas.MaxExamples/len(p[node.ID])))] {
					drawn = append(drawn, all[j])
				}
			}
			if shown += len(drawn); drawn != nil {
				stage.Nodes[i].Examples = drawn
			}
		}
	}
	return g, shown
}
