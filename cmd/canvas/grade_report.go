package main

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"

	"flowcanvas/reward"
)

// gradeReport prints grades as they come or, as one JSON object, at the end.
type gradeReport struct {
	out      *bufio.Writer
	lines    *json.Encoder
	results  []any // nil unless they wait for the end
	tally    reward.Tally
	firstErr error
}

func newGradeReport(asOne bool) *gradeReport {
	r := &gradeReport{out: bufio.NewWriter(os.Stdout)}
	r.lines = json.NewEncoder(r.out)
	r.lines.SetEscapeHTML(false)
	if asOne {
		r.results = []any{}
	}
	return r
}

func (r *gradeReport) add(s *submission) error {
	r.tally.Add(s.key, s.graded, s.err)
	r.firstErr = cmp.Or(r.firstErr, s.err)
	if r.results == nil {
		return r.lines.Encode(s.result())
	}
	r.results = append(r.results, s.result())
	return nil
}

func (r *gradeReport) finish() error {
	summary := r.tally.Summary()
	if r.results != nil {
		if err := printJSON(struct {
			reward.Summary
			Results []any `json:"results"`
		}{summary, r.results}); err != nil {
			return err
		}
	}
	if r.firstErr != nil {
		return fmt.Errorf("%d of %d replies could not be graded; the first: %w", summary.Errors, summary.Replies, r.firstErr)
	}
	totals := fmt.Sprintf("replies %d, tasks %d, score %.4f", summary.Replies, summary.Tasks, summary.Score)
	for _, k := range slices.Sorted(maps.Keys(summary.PassAt)) {
		totals += fmt.Sprintf(", pass@%d %.4f", k, summary.PassAt[k])
	}
	sayf("%s", totals)
	return nil
}
