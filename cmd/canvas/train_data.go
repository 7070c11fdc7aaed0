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
	for _, spec := range dataOrStarter(c) {
		set, err := t.loadUntested(c, spec, datasets.Train, t.allowTest)
		if err != nil {
			return data, err
		}
		if data.train, data.specs = append(data.train, set.First(t.limit)), append(data.specs, savedSpec(set)); set.Note != "" {
			sayf("%s: %s", set.Name, set.Note)
		}
		if set.Split == "" {
			sayf("training on all of %s, so none of it is held out; %[1]s:train would keep some back", set.Name)
			continue
		}
		data.tests = append(data.tests, set.Name+":test")
		if set.Split == datasets.Train && t.evalTasks > 0 {
			heldOut, err := t.load(c, []string{set.Name + ":validation"}, datasets.Validation, t.evalTasks)
			if err != nil {
				return data, fmt.Errorf("no tasks for the closing table (--eval-tasks 0 skips it): %w", err)
			}
			data.heldOut = append(data.heldOut, heldOut...)
		}
	}
	return data, nil
}

func dataOrStarter(c *cli.Context) []string {
	if specs := c.StringSlice("data"); len(specs) > 0 {
		return specs
	}
	return []string{"starter"}
}

// savedSpec names a set so that it means the same tasks from any folder.
func savedSpec(set datasets.Set) string {
	name := set.Name
	if datasets.IsFile(name) {
		name = absolute(name)
	}
	if set.Split == "" {
		return name
	}
	return name + ":" + string(set.Split)
}

// loadUntested reads tasks to learn from, and keeps test tasks out of them unless the user allows them.
func (o *options) loadUntested(c *cli.Context, spec string, split datasets.Split, allowTest bool) (datasets.Set, error) {
	hint, keep := "scores on it mean nothing once trained on", ""
	if c.Command.Name == "train" {
		hint, keep = hint+"; pass --train-on-test if you mean it", "; --train-on-test keeps them"
	}
	sets, err := o.load(c, []string{spec}, split, 0)
	if errors.Is(err, datasets.ErrTestOnly) {
		if !allowTest {
			return datasets.Set{}, usagef("%w, and %s", err, hint)
		}
		sets, err = o.load(c, []string{spec}, datasets.Test, 0)
	}
	if err != nil {
		return datasets.Set{}, err
	}
	set, all := sets[0], len(sets[0].Tasks)
	if allowTest {
		return set, nil
	}
	switch set.Tasks = slices.DeleteFunc(set.Tasks, datasets.Task.TestOnly); {
	case set.Split == datasets.Test:
		return set, usagef("%s:test is a test split, and %s", set.Name, hint)
	case len(set.Tasks) == 0:
		return set, usagef("%s holds a benchmark that is for testing only, and %s", set.Name, hint)
	case len(set.Tasks) < all:
		sayf("leaving out the %d tasks of %s that come from benchmarks for testing only%s", all-len(set.Tasks), set.Name, keep)
	}
	return set, nil
}
