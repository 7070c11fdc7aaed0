// Package aflow searches for one workflow as AFlow does: it picks a good one at random, has
// the optimizer change it in the light of what was tried on it before, and validates the child.
package aflow

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"flowcanvas/optimize"
	"flowcanvas/policy"
)

// AFlow's constants, but for patience, which is 5 there.
const (
	top         = 3   // workflows in the pool, beside the starting one
	uniform     = 0.3 // the share of the choice that ignores scores
	sharpness   = 20  // of the softmax, for scores from 0 to 1
	failures    = 3   // that the optimizer sees
	patience    = 10  // rounds in which the top scores may stand still
	probeTasks  = 12  // training tasks on which a parent's failures are sought
	experiences = 8   // the latest changes to a parent that the optimizer sees
)

// node is a workflow in the search tree.
type node struct {
	optimize.Scored
	failures   []optimize.Trial
	probed     bool
	experience []string // what came of each change to it
}

// Search runs until the top scores stand still.
func Search(ctx context.Context, r *optimize.Run) error {
	start, err := r.Begin(ctx)
	if err != nil {
		return err
	}
	root := &node{Scored: start}
	var ranked []*node // the others, best first
	for still := 0; still < patience; {
		parent := choose(r, append([]*node{root}, ranked[:min(top, len(ranked))]...))
		if err := parent.probe(ctx, r); err != nil {
			return err
		}
		p, err := r.Propose(ctx, request(r, parent), parent.Graph)
		if err != nil {
			return err
		}
		if p.Flaw != nil {
			if err := r.Skip(p.Flaw); err != nil {
				return err
			}
			continue
		}
		p.Parent = parent.Number
		child, err := r.Validate(ctx, p.Candidate)
		if err != nil {
			return err
		}
		parent.learn(child)

		still++
		if len(ranked) < top || child.Reward > ranked[top-1].Reward {
			still = 0
		}
		ranked = append(ranked, &node{Scored: child})
		slices.SortStableFunc(ranked, func(a, b *node) int { return cmp.Compare(b.Reward, a.Reward) })
	}
	return nil
}

// choose draws from a mix of the uniform distribution and a softmax over rewards.
func choose(r *optimize.Run, pool []*node) *node {
	chances := make([]float64, len(pool))
	for i, n := range pool {
		chances[i] = sharpness * n.Reward
	}
	for i, p := range policy.Softmax(chances) {
		chances[i] = uniform/float64(len(pool)) + (1-uniform)*p
	}
	return pool[r.Pick(chances)]
}

// probe finds training tasks that a workflow fails, the first time that it is a parent.
func (n *node) probe(ctx context.Context, r *optimize.Run) error {
	if n.probed {
		return nil
	}
	trials, err := r.Try(ctx, n.Candidate, r.Batch(probeTasks))
	n.probed, n.failures = true, slices.DeleteFunc(trials, func(t optimize.Trial) bool { return t.Parts.Answer == 1 })
	return err
}

func (n *node) learn(child optimize.Scored) {
	verdict := "failed"
	if child.Reward > n.Reward {
		verdict = "worked"
	}
	n.experience = append(n.experience, fmt.Sprintf("%s: %s, with %.0f", strings.ReplaceAll(child.Change, "\n", "; "), verdict, 100*child.Reward))
}
