package main

import (
	"context"
	"fmt"

	"flowcanvas/eval"
	"flowcanvas/grpo"
	"flowcanvas/policy"
)

// rehearse is a dry run of the steps that remain and of the closing table.
func (t *training) rehearse(ctx context.Context, w *world, job grpo.Job, data trainingData) error {
	if err := w.account(t.out); err != nil {
		return err
	}
	steps, err := grpo.Rehearse(ctx, job, t.out)
	if err != nil {
		return err
	}
	var table []policy.Policy
	for _, name := range []string{"direct", "cot"} {
		alone, err := eval.Baseline(name, w.config(t.card))
		if err != nil {
			return err
		}
		table = append(table, alone.Policy, policy.Random{Env: job.Env})
	}
	for i, p := range table {
		if err := policy.Rehearse(ctx, p, allTasks(data.heldOut), t.seed+uint64(i)); err != nil {
			return err
		}
	}
	return w.estimate(fmt.Sprintf("For %d steps and the closing table, the designer is taken to build random legal workflows, as it does after the warm start.", steps))
}
