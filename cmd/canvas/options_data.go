package main

import (
	"errors"
	"slices"

	"github.com/urfave/cli/v2"

	"flowcanvas/datasets"
)

// dataOptions say where tasks come from and how to read them.
type dataOptions struct {
	dataDir string
	limit   int
}

func (o *dataOptions) dataFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringSliceFlag{Name: "data", Usage: "`TASKS`: starter, gsm8k, humaneval or a file, with an optional :train, :validation or :test; repeat it to mix"},
		intFlag(general, &o.limit, "limit", "use only the first `N` tasks of each --data; 0 for all"),
		stringFlag(general, &o.dataDir, "data-dir", "`DIR` of benchmark files, used before any download", "CANVAS_DATA_DIR"),
	}
}

func (o *dataOptions) checkData() error {
	if o.limit < 0 {
		return errors.New("limit cannot be negative")
	}
	return nil
}

// load reads the first limit tasks, or all, of each spec. A bare name means split.
func (o *options) load(c *cli.Context, specs []string, split datasets.Split, limit int) ([]datasets.Set, error) {
	sets := make([]datasets.Set, len(specs))
	for i, spec := range specs {
		set, err := datasets.Load(c.Context, spec, datasets.Options{Dir: o.dataDir, CacheDir: o.cacheDir, Split: split, Progress: downloadProgress})
		if err != nil {
			return nil, err
		}
		if limit > 0 {
			set.Tasks = set.Tasks[:min(limit, len(set.Tasks))]
		}
		sets[i] = set
	}
	return sets, nil
}

func allTasks(sets []datasets.Set) (tasks []datasets.Task) {
	for _, set := range sets {
		tasks = slices.Concat(tasks, set.Tasks)
	}
	return tasks
}
