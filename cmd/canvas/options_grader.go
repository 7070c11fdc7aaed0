package main

import (
	"context"

	"github.com/urfave/cli/v2"

	"flowcanvas/datasets"
	"flowcanvas/internal/sandbox"
	"flowcanvas/reward"
)

// graderOptions say how answers are scored.
type graderOptions struct{}

func (o *graderOptions) graderFlags() []cli.Flag { return nil }

// grader returns what scores answers. Code runs in box.
func (o *graderOptions) grader(box sandbox.Runner) reward.Grader {
	return func(ctx context.Context, task datasets.Task, reply string) (reward.Graded, error) {
		return reward.Grade(ctx, box, task, reply)
	}
}
