package main

import (
	"encoding/csv"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"flowcanvas/datasets"
)

const taskFiles = "Your own task files" // a heading of --help

// labelsInFile is the value of --labels that means those that the rows have.
const labelsInFile = "auto"

// fileFlagNames say how to read a file, so a later command needs them to read it alike.
var fileFlagNames = []string{"problem-column", "answer-column", "passage-column", "options-column", "problem-type", "labels", "instruction", "encoding"}

// dataOptions say where tasks come from and how to read them.
type dataOptions struct {
	dataDir     string
	limit       int
	problemType string
	file        datasets.FileOptions
	explained   []string // the files whose reading the user has been told
}

func (o *dataOptions) dataFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringSliceFlag{Name: "data", Usage: "`TASKS`: a JSONL, JSON, CSV or Parquet file, or one of " + strings.Join(datasets.Names(), ", ") +
			"; with an optional :train, :validation or :test; repeat it to mix"},
		intFlag(general, &o.limit, "limit", "use only the first `N` tasks of each --data; 0 for all"),
		stringFlag(general, &o.dataDir, "data-dir", "`DIR` of benchmark files, used before any download", "CANVAS_DATA_DIR"),

		&cli.StringSliceFlag{Category: taskFiles, Name: "problem-column", Usage: "the `COLUMN` that holds the problem; repeat it to join several"},
		stringFlag(taskFiles, &o.file.AnswerColumn, "answer-column", "the `COLUMN` that holds the answer or label"),
		stringFlag(taskFiles, &o.file.PassageColumn, "passage-column", "the `COLUMN` of a passage to put before the problem"),
		stringFlag(taskFiles, &o.file.OptionsColumn, "options-column", "the `COLUMN` that lists a multiple choice's options"),
		stringFlag(taskFiles, &o.problemType, "problem-type", "every row's `TYPE`: math, qa, choice, label or code (default: the row's own, or as the answers suggest)"),
		&cli.StringSliceFlag{Category: taskFiles, Name: "labels", Usage: "classify into these `LABELS`, separated by commas, or " + labelsInFile + " for those in the file"},
		stringFlag(taskFiles, &o.file.Instruction, "instruction", "`TEXT` to put before every problem"),
		stringFlag(taskFiles, &o.file.Encoding, "encoding", "the `NAME` of a file's encoding if it is not Unicode, such as windows-1252"),
	}
}

func (o *dataOptions) checkData() error {
	if o.limit < 0 {
		return errors.New("limit cannot be negative")
	}
	return nil
}

// fileOptions returns how the flags say to read files.
func (o *dataOptions) fileOptions(c *cli.Context) (file datasets.FileOptions, err error) {
	file = o.file
	file.ProblemColumns = c.StringSlice("problem-column")
	if o.problemType != "" {
		if file.Kind, err = datasets.ParseKind(o.problemType); err != nil {
			return file, fmt.Errorf("--problem-type: %w", err)
		}
	}
	if given := c.StringSlice("labels"); len(given) > 0 {
		if file.Kind != "" && file.Kind != datasets.Label {
			return file, fmt.Errorf("--labels is for classification, and --problem-type is %s", file.Kind)
		}
		file.Kind = datasets.Label
		if file.Labels, err = parseLabels(given); err != nil {
			return file, fmt.Errorf("--labels: %w", err)
		}
	}
	return file, file.Validate()
}

// parseLabels reads each value as a row of CSV, so that a label may hold a comma.
func parseLabels(given []string) (labels []string, err error) {
	r := csv.NewReader(strings.NewReader(strings.Join(given, "\n")))
	r.FieldsPerRecord, r.TrimLeadingSpace = -1, true
	rows, err := r.ReadAll()
	if err != nil {
		return nil, err
	}
	for _, label := range slices.Concat(rows...) {
		if label = strings.TrimSpace(label); label != "" {
			labels = append(labels, label)
		}
	}
	switch {
	case slices.Equal(labels, []string{labelsInFile}):
		return nil, nil
	case len(labels) < 2:
		return nil, fmt.Errorf("give two or more, separated by commas, or %s for those in the file", labelsInFile)
	}
	return labels, nil
}

// load reads the first limit tasks, or all, of each spec. A bare name means split.
func (o *options) load(c *cli.Context, specs []string, split datasets.Split, limit int) ([]datasets.Set, error) {
	if given := changedFlags(c, fileFlagNames); given != nil && !slices.ContainsFunc(c.StringSlice("data"), datasets.IsFile) {
		return nil, usagef("%s applies to your own files, and --data names none", given[0])
	}
	file, err := o.fileOptions(c)
	if err != nil {
		return nil, asUsage(err)
	}
	sets := make([]datasets.Set, len(specs))
	for i, spec := range specs {
		set, err := datasets.Load(c.Context, spec, datasets.Options{Dir: o.dataDir, CacheDir: o.cacheDir, Split: split, Progress: downloadProgress, File: file})
		if err != nil {
			return nil, err
		}
		if set.Reading != "" && !slices.Contains(o.explained, absolute(set.Name)) {
			sayf("reading %s as %s", set.Name, set.Reading)
			o.explained = append(o.explained, absolute(set.Name))
		}
		sets[i] = set.First(limit)
	}
	return sets, nil
}

func allTasks(sets []datasets.Set) (tasks []datasets.Task) {
	for _, set := range sets {
		tasks = slices.Concat(tasks, set.Tasks)
	}
	return tasks
}

func countTasks(sets []datasets.Set) (n int) {
	for _, set := range sets {
		n += len(set.Tasks)
	}
	return n
}
