package main

import (
	"context"
	"fmt"

	"flowcanvas/datasets"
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
	if len(data.heldOut) > 0 {
		if err := t.rehearseTable(ctx, w, data.heldOut); err != nil {
			return err
		}
	}
	return w.estimate(fmt.Sprintf("For %d steps and the closing table, the designer is taken to build random legal workflows, as it does after the warm start.", steps))
}

// rehearseTable gives each row a seed of its own, since the two designers will not build the same workflows.
func (t *training) rehearseTable(ctx context.Context, w *world, heldOut []datasets.Set) error {
	plan, err := t.closingTable(ctx, w, heldOut)
	if err != nil {
		return err
	}
	for i, entry := range plan.Entries {
		row, err := entry.Make(plan.Config)
		if err == nil {
			err = policy.Rehearse(ctx, row.Policy, allTasks(heldOut), t.seed+uint64(i))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
