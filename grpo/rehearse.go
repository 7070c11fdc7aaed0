package grpo

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/vmihailenco/msgpack/v5"

	"flowcanvas/datasets"
	"flowcanvas/internal/rundir"
	"flowcanvas/policy"
)

// Rehearse plays the rollouts that remain of the run in dir with random legal
// workflows, for a dry run, and returns the number of steps. It needs no model and writes nothing.
func Rehearse(ctx context.Context, job Job, dir string) (steps int, err error) {
	var last checkpoint
	path := filepath.Join(dir, rundir.Checkpoint)
	data, err := os.ReadFile(path)
	if err == nil {
		err = msgpack.Unmarshal(data, &last)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return 0, fmt.Errorf("cannot resume from %s: %w", path, err)
	}
	deck := NewDeck(job.Data, job.Seed)
	for step := max(last.Progress.Step, 0); step < job.Steps; step++ {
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
