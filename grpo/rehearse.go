package grpo

import (
	"context"
	"slices"

	"flowcanvas/datasets"
	"flowcanvas/policy"
)

// Rehearse plays the rollouts that remain of the run in dir with random legal
// workflows, for a dry run, and returns the number of steps. It needs no model and writes nothing.
func Rehearse(ctx context.Context, job Job, dir string) (steps int, err error) {
	last, err := job.lastCheckpoint(dir)
	if err != nil {
		return 0, err
	}
	first := 0
	if last != nil {
		first = last.Progress.Step
	}
	deck := NewDeck(job.Data, job.Seed)
	for step := first; step < job.Steps; step++ {
		tasks := make([]datasets.Task, job.Tasks)
		for g := range tasks {
			tasks[g] = deck.Deal(step*job.Tasks + g)
		}
		seed := stream(job.Seed, rolloutStream, step, 0).Uint64()
		if err := policy.Rehearse(ctx, policy.Random{Env: job.Env}, slices.Repeat(tasks, job.Group), seed); err != nil {
			return 0, err
		}
		steps++
	}
	return steps, nil
}
