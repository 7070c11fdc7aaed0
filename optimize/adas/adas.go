// Package adas is ADAS's Meta Agent Search: the optimizer reads an archive of scored
// designs and writes a new one from an empty canvas, which is scored and joins the archive.
package adas

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"flowcanvas/canvas"
	"flowcanvas/operators"
	"flowcanvas/optimize"
)

const (
	repairs = 2  // times that a flawed design goes back to the optimizer with its error
	shown   = 12 // the best designs of the archive that the optimizer sees
)

// Search runs until the budget is spent.
func Search(ctx context.Context, r *optimize.Run) error {
	start, err := r.Begin(ctx)
	if err != nil {
		return err
	}
	archive := []optimize.Scored{start}
	for _, g := range seeds(r) {
		if seed := r.Workflow(g); r.Seen(seed) == nil {
			seed.Change = "from the first archive"
			scored, err := r.Validate(ctx, seed)
			if err != nil {
				return err
			}
			archive = append(archive, scored)
		}
	}
	for {
		slices.SortStableFunc(archive, func(a, b optimize.Scored) int { return cmp.Compare(a.Reward, b.Reward) })
		p, err := design(ctx, r, request(archive[max(0, len(archive)-shown):]))
		if err != nil {
			return err
		} else if p.Flaw != nil {
			continue
		}
		scored, err := r.Validate(ctx, p.Candidate)
		if err != nil {
			return err
		}
		archive = append(archive, scored)
	}
}

// seeds are the known designs that the archive starts with: each solver alone, a vote and a repair.
func seeds(r *optimize.Run) (graphs []canvas.Graph) {
	for _, solver := range r.Named(operators.Solver) {
		graphs = append(graphs, r.Chain(solver))
	}
	graphs = append(graphs, r.Chain(r.Vote()), r.Chain(r.First(operators.Solver), r.Repair()))
	return slices.DeleteFunc(graphs, func(g canvas.Graph) bool { return g.Size() == 0 })
}

// design asks for a workflow, and sends a flawed one back to be mended.
func design(ctx context.Context, r *optimize.Run, turns []string) (p optimize.Proposal, err error) {
	for range 1 + repairs {
		if p, err = r.Propose(ctx, r.Chat(turns...), canvas.Graph{}); err != nil || p.Flaw == nil {
			break
		}
		if err = r.Skip(p.Flaw); err != nil {
			break
		}
		turns = append(turns, p.Change+"\nfinish", fmt.Sprintf("No good: %v. Write a different workflow, from an empty canvas.", p.Flaw))
	}
	return p, err
}

// request shows the archive, worst first, as if the optimizer had written it. A small model
// learns more from its own earlier turns than from a list.
func request(archive []optimize.Scored) []string {
	turns := []string{"Write a workflow, from an empty canvas."}
	for _, design := range archive {
		turns = append(turns, optimize.Script(design.Graph), fmt.Sprintf("It scores %.0f. Write a new workflow that scores higher, from an empty canvas.", 100*design.Reward))
	}
	return turns
}
