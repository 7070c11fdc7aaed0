// Package gepa evolves the prompts of a fixed workflow as GEPA does. It draws a parent from
// the Pareto front of the validation tasks, has the optimizer rewrite one node's prompt after
// reading a few training episodes, and validates the child only if it does better on those.
package gepa

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"flowcanvas/actions"
	"flowcanvas/canvas"
	"flowcanvas/optimize"
)

const (
	minibatch = 3
	// patience is how many minibatches in a row may have no mistake to learn from.
	patience = 50
)

// member is a validated candidate.
type member struct {
	optimize.Scored
	turn int // how many rewrites it and its ancestors have had, which says whose prompt is next
}

// Search runs until the budget is spent, or nothing is left to learn.
func Search(ctx context.Context, r *optimize.Run) error {
	start, err := r.Begin(ctx)
	if err != nil {
		return err
	}
	pool := []*member{{Scored: start}}
	for perfect := 0; perfect < patience; {
		parent, tasks := pool[r.Pick(front(pool))], r.Batch(minibatch)
		before, err := r.Try(ctx, parent.Candidate, tasks)
		if err != nil {
			return err
		}
		if perfect++; !slices.ContainsFunc(before, func(t optimize.Trial) bool { return t.Parts.Answer < 1 }) {
			continue
		}
		perfect = 0

		p, err := mutate(ctx, r, parent, before)
		if err != nil {
			return err
		}
		if p.Flaw != nil {
			if err := r.Skip(p.Flaw); err != nil {
				return err
			}
			continue
		}
		after, err := r.Try(ctx, p.Candidate, tasks)
		if err != nil {
			return err
		} else if total(after) <= total(before) {
			continue
		}
		child, err := r.Validate(ctx, p.Candidate)
		if err != nil {
			return err
		}
		pool = append(pool, &member{child, parent.turn})
	}
	return nil
}

func total(trials []optimize.Trial) (reward float64) {
	for _, t := range trials {
		reward += t.Parts.Reward
	}
	return reward
}

// mutate rewrites the prompt of the parent's next node, of those that called the executor.
func mutate(ctx context.Context, r *optimize.Run, parent *member, trials []optimize.Trial) (p optimize.Proposal, err error) {
	nodes := slices.DeleteFunc(slices.Collect(parent.Graph.Nodes()), func(n canvas.Node) bool {
		return !slices.ContainsFunc(trials, func(t optimize.Trial) bool { _, called := call(t, n); return called })
	})
	if len(nodes) == 0 {
		return optimize.Proposal{Flaw: errors.New("no node called the executor")}, nil
	}
	node := nodes[parent.turn%len(nodes)]
	parent.turn++
	text, err := reflect(ctx, r, node, trials)
	if err != nil {
		return p, err
	}
	edit := actions.Action{Kind: actions.SetPrompt, Target: actions.Target{ID: node.ID}, Prompt: text}
	g, _, flaw := parent.Graph.Apply(edit, r.Library())
	switch p.Candidate = r.Workflow(g); {
	case text == "":
		p.Flaw = errors.New("the reply has no instruction")
	case flaw != nil:
		p.Flaw = fmt.Errorf("node %d: %w", node.ID, flaw)
	default:
		p.Parent, p.Change, p.Flaw = parent.Number, edit.String(), r.Seen(p.Candidate)
	}
	return p, nil
}

// call is a node's first visit in a trial, if it called the executor then.
func call(t optimize.Trial, n canvas.Node) (canvas.Visit, bool) {
	for _, visit := range t.Trace {
		if visit.ID == n.ID && visit.Cost.Calls > 0 {
			return visit, true
		}
	}
	return canvas.Visit{}, false
}
