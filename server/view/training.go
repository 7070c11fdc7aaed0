package view

import (
	"encoding/json"
	"net/url"

	"github.com/tidwall/gjson"

	"flowcanvas/datasets"
	"flowcanvas/grpo"
	"flowcanvas/internal/rundir"
)

// training is a run's settings, and a column for each number in its metrics.
func (v *Viewer) training(f Folder, _ url.Values) (any, error) {
	settings, err := f.readJSON(rundir.Config)
	if err != nil {
		return nil, err
	}
	var (
		columns       = map[string]*column{"step": {}}
		rows, damaged int
		lastStep      int64
	)
	err = f.readLog(rundir.Metrics, func(metrics logFile) error {
		return metrics.scan(0, func(_ int64, line []byte) error {
			step := gjson.GetBytes(line, "step")
			if !gjson.ValidBytes(line) || step.Type != gjson.Number || step.Int() <= lastStep {
				damaged++
				return checkLine(line)
			}
			for key, value := range gjson.ParseBytes(line).ForEach {
				if value.Type == gjson.Number {
					if columns[key.Str] == nil {
						columns[key.Str] = new(column)
					}
					columns[key.Str].set(rows, value.Raw)
				}
			}
			rows, lastStep = rows+1, step.Int()
			return checkLine(line)
		})
	})
	return map[string]any{"settings": settings, "metrics": columns, "damaged": damaged}, err
}

// column is a JSON array of numbers, kept as the text that the log has them in.
type column struct {
	text []byte // a comma before each
	rows int
}

// set gives a later row its number. The rows before it that have none are null.
func (c *column) set(row int, number string) {
	for ; c.rows < row; c.rows++ {
		c.text = append(c.text, ",null"...)
	}
	if c.rows == row {
		c.text, c.rows = append(append(c.text, ','), number...), row+1
	}
}

func (c *column) MarshalJSON() ([]byte, error) {
	return json.RawMessage("[" + string(c.text[min(1, len(c.text)):]) + "]"), nil
}

// trainingStep is the groups of rollouts that one step sampled.
func (v *Viewer) trainingStep(f Folder, query url.Values) (any, error) {
	groups := []*group{}
	damaged, err := readStep(f, rundir.Episodes, number(query, "step"), func(r grpo.Record) {
		if len(groups) == 0 || groups[len(groups)-1].Number != r.Group {
			groups = append(groups, &group{Number: r.Group, TaskID: r.TaskID, Problem: datasets.Problem{Kind: datasets.Kind(r.Kind)}})
		}
		groups[len(groups)-1].add(r, r.Result, r.Problem)
	})
	for _, g := range groups {
		g.Playable = v.offers(g)
	}
	return map[string]any{"groups": groups, "damaged": damaged}, err
}
