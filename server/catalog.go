package server

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"slices"
	"sync/atomic"

	"flowcanvas/datasets"
)

// catalog is the tasks that a reset can choose from.
type catalog struct {
	shuffled []*datasets.Task
	byID     map[string]*datasets.Task
	splits   []string
	bySplit  map[string][]*datasets.Task
	dealt    atomic.Uint64
}

func newCatalog(sets []datasets.Set, seed uint64) (*catalog, error) {
	c := &catalog{byID: map[string]*datasets.Task{}, bySplit: map[string][]*datasets.Task{}}
	for _, set := range sets {
		split := cmp.Or(string(set.Split), "all")
		if !slices.Contains(c.splits, split) {
			c.splits = append(c.splits, split)
		}
		for _, task := range set.Tasks {
			for c.has(task.ID) { // ids are unique only within a source
				task.ID = task.Source + "/" + task.ID
			}
			c.byID[task.ID], c.bySplit[split], c.shuffled = &task, append(c.bySplit[split], &task), append(c.shuffled, &task)
		}
	}
	if len(c.shuffled) == 0 {
		return nil, errors.New("a server needs at least one task")
	}
	rand.New(rand.NewPCG(seed, 0)).Shuffle(len(c.shuffled), func(i, j int) { c.shuffled[i], c.shuffled[j] = c.shuffled[j], c.shuffled[i] })
	return c, nil
}

func (c *catalog) has(id string) bool {
	_, ok := c.byID[id]
	return ok
}

// choose finds the task that a reset asks for. Consecutive seeds go through all the
// tasks before any repeats, and so do resets that leave the choice open.
func (c *catalog) choose(r reset) (datasets.Task, *fault) {
	switch n := uint64(len(c.shuffled)); {
	case r.task != nil:
		return *r.task, nil
	case r.taskID != nil && !c.has(*r.taskID):
		return datasets.Task{}, invalid("task_id", "names no task of this server")
	case r.taskID != nil:
		return *c.byID[*r.taskID], nil
	case r.seed != nil:
		return *c.shuffled[*r.seed%n], nil
	default:
		return *c.shuffled[(c.dealt.Add(1)-1)%n], nil
	}
}
