package main

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/urfave/cli/v2"

	"flowcanvas/datasets"
	"flowcanvas/grpo"
)

// searchData is what --data and --validation mean to a search. None of it is for testing.
type searchData struct {
	train, validation      []datasets.Set
	specs, validationSpecs []string // as they are saved
	tests                  []string // what to evaluate on next
}

func (o *optimization) loadData(c *cli.Context) (data searchData, err error) {
	data.validationSpecs = []string{}
	for _, spec := range c.StringSlice("validation") {
		set, err := o.loadUntested(c, spec, datasets.Validation, false)
		if err != nil {
			return data, err
		}
		data.validation, data.validationSpecs = append(data.validation, o.sample(set)), append(data.validationSpecs, savedSpec(set))
	}
	for _, spec := range dataOrStarter(c) {
		set, err := o.loadUntested(c, spec, datasets.Train, false)
		if err != nil {
			return data, err
		}
		if set = set.First(o.limit); len(data.validationSpecs) == 0 {
			heldOut, err := o.holdOut(c, set)
			if err != nil {
				return data, err
			}
			data.validation = append(data.validation, o.sample(heldOut))
		}
		if data.train, data.specs = append(data.train, set), append(data.specs, savedSpec(set)); set.Split != "" {
			data.tests = append(data.tests, set.Name+":test")
		}
	}
	validating := map[uint64]bool{}
	for _, task := range allTasks(data.validation) {
		validating[task.Problem.Digest()] = true
	}
	for i, set := range data.train {
		data.train[i].Tasks = slices.DeleteFunc(set.Tasks, func(t datasets.Task) bool { return validating[t.Problem.Digest()] })
		if len(data.train[i].Tasks) == 0 {
			return data, usagef("%s has no tasks left for training once those for validation are set aside", set.Name)
		}
	}
	return data, nil
}

// sample draws --validation-tasks of a set, with its kinds in proportion. The first ones would not do,
// since files are often sorted by label or subject. Every seed gets the same, so that searches compare.
func (o *optimization) sample(set datasets.Set) datasets.Set {
	if len(set.Tasks) > o.validationTasks {
		deck, drawn := grpo.NewDeck([]datasets.Set{set}, 0), make([]datasets.Task, o.validationTasks)
		for i := range drawn {
			drawn[i] = deck.Deal(i)
		}
		set.Tasks = drawn
	}
	return set
}

// holdOut returns the validation split that goes with a training split. Any other set gives up a
// third of its tasks, which are chosen by their words and not by their place in the file.
func (o *optimization) holdOut(c *cli.Context, set datasets.Set) (datasets.Set, error) {
	if set.Split == datasets.Train {
		heldOut, err := o.loadUntested(c, set.Name+":validation", datasets.Validation, false)
		if err != nil {
			return set, fmt.Errorf("no tasks for validation (--validation names others): %w", err)
		}
		return heldOut, nil
	}
	set.Tasks = slices.SortedStableFunc(slices.Values(set.Tasks), func(a, b datasets.Task) int { return cmp.Compare(a.Problem.Digest(), b.Problem.Digest()) })
	return set.First((len(set.Tasks) + 2) / 3), nil
}
