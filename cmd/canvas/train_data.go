package main

import (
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
	sets, err := t.load(c, specs, datasets.Train, t.limit)
	if err != nil {
		return data, err
	}
	data.train = sets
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
