package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"flowcanvas/canvas"
	"flowcanvas/datasets"
	"flowcanvas/eval"
	"flowcanvas/internal/rundir"
	"flowcanvas/policy"
)

// choosingTasks is the default --limit when a workflow is chosen, as each candidate plays every task.
const choosingTasks = 100

// bestWorkflow exports the fixed workflow that the policy is or, failing that, that best stands in for it.
func (e *exporting) bestWorkflow(c *cli.Context) error {
	if saved, err := policy.Find(e.policy, e.card); err == nil && saved.Kind == policy.WorkflowKind {
		return e.deliverWorkflow(canvas.NewFile(saved.Graph, saved.Operators.Defined), nil)
	}
	if err := e.checkPolicy(c, e.policy); err != nil {
		return err
	}
	sets, err := e.validationSets(c)
	if err != nil {
		return err
	}
	w, err := e.open(c.Context, nil)
	if err != nil {
		return err
	}
	defer w.close()
	e.card = e.policies[e.policy].Card // its rules say which workflows pass the gate
	plan, err := e.planOn(w, eval.Plan{}, sets)
	if err != nil {
		return err
	}
	designer, err := w.designerEntry(c.Context, e.policy)
	if err != nil {
		return err
	}
	progress := newProgress("designing", "tasks")
	plan.Entries, plan.Progress = []eval.Entry{designer}, func(done, total int) {
		if done == 0 && total > countTasks(plan.Sets) { // the second round begins
			progress.close()
			progress = newProgress("trying its workflows", "episodes")
		}
		progress.show(done, total)
	}
	best, err := plan.BestFixed(c.Context, e.candidates)
	if progress.close(); err != nil {
		return err
	}

	file := canvas.NewFile(best.Graph, e.card.Operators.Defined)
	file.Description = e.describe(best, plan.Sets)
	if err := eval.WriteTable(os.Stderr, append([]eval.Result{best.Designer}, best.Candidates...)); err != nil {
		return err
	}
	sayf("\n%s", file.Description)
	return e.deliverWorkflow(file, map[string]any{
		"workflow": best.Winner, "designer": best.Designer, "designer_less_workflow": best.Difference, "candidates": best.Candidates,
	})
}

// validationSets reads --data, and refuses tasks that are for testing or that the policy learnt from.
func (e *exporting) validationSets(c *cli.Context) (sets []datasets.Set, _ error) {
	if !c.IsSet("data") {
		return nil, usagef("choosing the best workflow of %s needs --data, whose validation tasks it is tried on", e.policy)
	}
	if !c.IsSet("limit") {
		e.limit = choosingTasks
	}
	saved := e.policies[e.policy]
	trainedOn, _ := rundir.ReadTrainedOn(cmp.Or(saved.Dir, saved.Adapter)) // not every policy has the list
	learnt := func(t datasets.Task) bool {
		_, found := slices.BinarySearch(trainedOn, t.Problem.Digest())
		return found
	}
	for _, spec := range c.StringSlice("data") {
		set, err := e.loadUntested(c, spec, datasets.Validation, false)
		switch {
		case err != nil:
			return nil, err
		case set.Split == datasets.Train:
			return nil, usagef("a workflow is chosen on validation tasks; use --data %s:validation", set.Name)
		case set.Split == "" && slices.ContainsFunc(set.Tasks, learnt):
			return nil, usagef("%s was trained on part of %s, and all of it would include its test tasks; use --data %[2]s:validation", e.policy, set.Name)
		case set.Split == "":
			sayf("taking all of %s as validation tasks, so do not test on it; %[1]s:validation would keep some back", set.Name)
		}
		sets = append(sets, set.First(e.limit))
	}
	return sets, nil
}

func (e *exporting) describe(best eval.BestFixed, sets []datasets.Set) string {
	var names []string
	for _, set := range sets {
		names = append(names, set.Name)
	}
	d := best.Difference
	return fmt.Sprintf(`The best of %d workflows that %s builds, on %d validation tasks of %s, with %s.
It scores %.1f with %.0f executor tokens a task. The designer scores %.1f with %.0f, and %.0f tokens of its own.
The designer's lead is %+.1f points (95%% interval %+.1f to %+.1f).
These tasks chose the workflow, so they flatter it. Quote a score from test tasks.`,
		len(best.Candidates), e.policy, best.Winner.Tasks, strings.Join(names, " and "), e.executor,
		100*best.Winner.Score, best.Winner.Tokens, 100*best.Designer.Score, best.Designer.Tokens, best.Designer.DesignerTokens,
		100*d.Difference, 100*d.CI[0], 100*d.CI[1])
}
