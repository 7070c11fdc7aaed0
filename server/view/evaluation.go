package view

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"slices"
	"strings"

	"flowcanvas/eval"
)

// tableRows is how many tasks a page of the table has.
const tableRows = 25

// evaluation is the report, which is null until the evaluation has finished.
func (v *Viewer) evaluation(f Folder, _ url.Values) (any, error) {
	report, err := eval.ReadReport(f.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("cannot read the report in %s: %w", f.Path, err)
	}
	return report, nil
}

// tableRow is how each candidate did on a task.
type tableRow struct {
	Number int    `json:"number"`
	ID     string `json:"id"`
	Text   string `json:"text"`
	Cells  []cell `json:"cells"` // in the order of the candidates
}

type cell struct {
	Samples int     `json:"samples"`
	Total   float64 `json:"total"` // of their scores
	Outages int     `json:"outages"`
}

// filters choose the rows of the table.
var filters = map[string]func(played []cell) bool{
	"failed": func(played []cell) bool {
		return slices.ContainsFunc(played, func(c cell) bool { return c.Total < float64(c.Samples) })
	},
	"differ": func(played []cell) bool {
		return slices.ContainsFunc(played, func(c cell) bool {
			return c.Total*float64(played[0].Samples) != played[0].Total*float64(c.Samples)
		})
	},
}

// taskTable is a page of tasks under one condition, with each candidate's score.
func (v *Viewer) taskTable(f Folder, query url.Values) (reply any, err error) {
	err = v.withTraces(f, func(index *traceIndex, _ logFile) error {
		cells, conditions := map[int][]cell{}, map[eval.Condition]bool{}
		for key, t := range index.traces {
			if conditions[key.condition] = true; string(key.condition) != query.Get("condition") {
				continue
			}
			if cells[key.task] == nil {
				cells[key.task] = make([]cell, len(index.candidates))
			}
			c := &cells[key.task][key.candidate]
			if c.Samples, c.Total = c.Samples+1, c.Total+t.score; t.outage {
				c.Outages++
			}
		}
		if keep := filters[query.Get("show")]; keep != nil {
			maps.DeleteFunc(cells, func(_ int, row []cell) bool {
				return !keep(slices.DeleteFunc(slices.Clone(row), func(c cell) bool { return c.Samples == 0 }))
			})
		}
		numbers := slices.Sorted(maps.Keys(cells))
		from := min(number(query, "from"), len(numbers))
		numbers = numbers[from:min(from+tableRows, len(numbers))]
		tasks, err := f.readTasks(numbers)
		rows := make([]tableRow, len(numbers))
		for i, n := range numbers {
			problem := tasks[n].Problem
			rows[i] = tableRow{n, tasks[n].ID, fmt.Sprintf("%.200s", strings.TrimPrefix(problem.Text, problem.Preamble)), cells[n]}
		}
		reply = map[string]any{
			"candidates": append([]string{}, index.candidates...), "conditions": append([]eval.Condition{}, slices.Sorted(maps.Keys(conditions))...),
			"episodes": len(index.traces), "damaged": index.damaged, "rows": rows, "from": from, "page": tableRows, "matching": len(cells),
		}
		return err
	})
	return reply, err
}

// task is each candidate's episode on one sample of a task.
func (v *Viewer) task(f Folder, query url.Values) (any, error) {
	key := traceKey{condition: eval.Condition(query.Get("condition")), task: number(query, "task"), sample: number(query, "sample")}
	tasks, err := f.readTasks([]int{key.task})
	if err != nil {
		return nil, err
	}
	task, samples := tasks[key.task], 0
	g := &group{Number: key.task, TaskID: task.ID, Problem: task.Problem}
	err = v.withTraces(f, func(index *traceIndex, traces logFile) error {
		for other := range index.traces {
			samples = max(samples, other.sample+1)
		}
		for key.candidate = range index.candidates {
			at, played := index.traces[key]
			if !played {
				continue
			}
			line, err := traces.lineAt(at.offset)
			if err != nil {
				return err
			}
			var t eval.Trace
			if sound, err := decodeLine(line, &t); !sound {
				return cmp.Or(err, fmt.Errorf("the line at byte %d is damaged", at.offset))
			}
			g.TaskID, g.Problem.Text = t.TaskID, cmp.Or(t.Problem, g.Problem.Text)
			g.add(t, t.Result, nil)
		}
		return nil
	})
	if err == nil && g.Episodes == nil {
		err = notFoundf("%s has no episode of task %d", f.Path, key.task)
	}
	g.Playable = v.offers(g)
	return map[string]any{"group": g, "samples": samples}, err
}

// readTasks returns the tasks on some lines of tasks.jsonl, whose numbers are in order.
func (f Folder) readTasks(numbers []int) (map[int]eval.TaskLine, error) {
	tasks, n := map[int]eval.TaskLine{}, -1
	return tasks, f.readLog(eval.TasksFile, func(lines logFile) error {
		return lines.scan(0, func(_ int64, line []byte) error {
			if len(numbers) == 0 {
				return errEnough
			}
			if n++; n == numbers[0] {
				var task eval.TaskLine
				if sound, _ := decodeLine(line, &task); !sound {
					task.Problem.Text = fmt.Sprintf("(line %d of %s is damaged)", n+1, eval.TasksFile)
				}
				tasks[n], numbers = task, numbers[1:]
			}
			return nil
		})
	})
}
