package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/urfave/cli/v2"

	"flowcanvas/datasets"
)

// trainingData is what --data means to a training run.
type trainingData struct {
	train, heldOut []datasets.Set
	specs          []string // as they are saved
	tests          []string // what to evaluate on next
}

func (t *training) loadData(c *cli.Context) (data trainingData, err error) {
	specs := c.StringSlice("data")
	if len(specs) == 0 {
		specs = []string{"starter"}
	}
	for _, spec := range specs {
		set, err := t.loadTraining(c, spec)
		if err != nil {
			return data, err
		}
		if data.train = append(data.train, set); set.Note != "" {
			sayf("%s: %s", set.Name, set.Note)
		}
		name := set.Name
		if datasets.IsFile(name) {
			name = absolute(name)
		}
		if set.Split == "" {
			sayf("training on all of %s, so none of it is held out; %[1]s:train would keep some back", set.Name)
			data.specs = append(data.specs, name)
			continue
		}
		data.specs, data.tests = append(data.specs, name+":"+string(set.Split)), append(data.tests, set.Name+":test")
		if set.Split == datasets.Train && t.evalTasks > 0 {
			heldOut, err := t.load(c, []string{name + ":validation"}, datasets.Validation, t.evalTasks)
			if err != nil {
				return data, fmt.Errorf("no tasks for the closing table (--eval-tasks 0 skips it): %w", err)
			}
			data.heldOut = append(data.heldOut, heldOut...)
		}
	}
	return data, nil
}

// loadTraining reads one --data, and keeps test tasks out of it unless the user allows them.
func (t *training) loadTraining(c *cli.Context, spec string) (datasets.Set, error) {
	const hint = "scores on it mean nothing once trained on; pass --train-on-test if you mean it"
	sets, err := t.load(c, []string{spec}, datasets.Train, 0)
	if errors.Is(err, datasets.ErrTestOnly) {
		if !t.allowTest {
			return datasets.Set{}, usagef("%w, and %s", err, hint)
		}
		sets, err = t.load(c, []string{spec}, datasets.Test, 0)
	}
	if err != nil {
		return datasets.Set{}, err
	}
	set, all := sets[0], len(sets[0].Tasks)
	if t.allowTest {
		return firstTasks(set, t.limit), nil
	}
	switch set.Tasks = slices.DeleteFunc(set.Tasks, datasets.Task.TestOnly); {
	case set.Split == datasets.Test:
		return set, usagef("%s:test is a test split, and %s", set.Name, hint)
	case len(set.Tasks) == 0:
		return set, usagef("%s holds a benchmark that is for testing only, and %s", set.Name, hint)
	case len(set.Tasks) < all:
		sayf("leaving out the %d tasks of %s that come from benchmarks for testing only; --train-on-test keeps them", all-len(set.Tasks), set.Name)
	}
	return firstTasks(set, t.limit), nil
}
