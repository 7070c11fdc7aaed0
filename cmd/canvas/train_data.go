package main

import (
	"fmt"
	"slices"

	"github.com/urfave/cli/v2"

	"flowcanvas/datasets"
)

// trainingData is what --data means to a training run.
type trainingData struct {
	train, heldOut []datasets.Task
	specs          []string // as they are saved
	tests          []string // what to evaluate on next
}

func (t *training) loadData(c *cli.Context) (data trainingData, err error) {
	specs := c.StringSlice("data")
	if len(specs) == 0 {
		specs = []string{"starter"}
	}
	sets, err := t.load(c, specs, datasets.Train, t.limit)
	if err != nil {
		return data, err
	}
	data.train = allTasks(sets)
	for _, set := range sets {
		if set.Split == datasets.Test && !t.allowTest {
			return data, usagef("%s:test is a test split, and scores on it mean nothing once trained on; pass --train-on-test if you mean it", set.Name)
		}
		name := set.Name
		if !slices.Contains(datasets.Names(), name) {
			name = absolute(name)
		}
		if set.Split == "" {
			sayf("training on all of %s, so none of it is held out; %[1]s:train would keep some back", set.Name)
			data.specs, data.tests = append(data.specs, name), append(data.tests, "starter")
			continue
		}
		data.specs, data.tests = append(data.specs, name+":"+string(set.Split)), append(data.tests, set.Name+":test")
		if set.Split == datasets.Train && t.evalTasks > 0 {
			heldOut, err := t.load(c, []string{name + ":validation"}, datasets.Validation, t.evalTasks)
			if err != nil {
				return data, fmt.Errorf("no tasks for the closing table (--eval-tasks 0 skips it): %w", err)
			}
			data.heldOut = append(data.heldOut, allTasks(heldOut)...)
		}
	}
	return data, nil
}

// dropCode leaves out the code tasks if there is a reason why they cannot be graded.
func (d *trainingData) dropCode(reason error) error {
	if reason == nil || !slices.ContainsFunc(d.train, needsCode) {
		return nil
	}
	d.train, d.heldOut = slices.DeleteFunc(d.train, needsCode), slices.DeleteFunc(d.heldOut, needsCode)
	if len(d.train) == 0 {
		return fmt.Errorf("code tasks cannot be graded: %w", reason)
	}
	sayf("leaving out the code tasks: %v", reason)
	return nil
}

func needsCode(task datasets.Task) bool { return task.Problem.Kind == datasets.Code }
