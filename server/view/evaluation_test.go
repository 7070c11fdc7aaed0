package view

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"flowcanvas/eval"
	"flowcanvas/internal/rundir"
)

func TestEvaluation(t *testing.T) {
	c := open(writeEvaluation(t.TempDir(), 30), puzzle(4))
	report := c.get("evaluation", "")
	expect(t, report, "results.#.name", `["random","planner"]`, "results.0.score", "0.5", "results.1.score", "0")

	expect(t, c.get("evaluation/tasks", ""), "candidates", `["random","planner"]`, "episodes", "60", "matching", "30", "rows.#", "25", "damaged", "0")
	expect(t, c.get("evaluation/tasks", "from=27"), "rows.#.id", `["puzzle/27","puzzle/28","puzzle/29"]`, "rows.#.cells.#.total", "[[0,0],[1,0],[0,0]]")
	expect(t, c.get("evaluation/tasks", "show=differ&from=13"), "matching", "15", "rows.#.number", "[26,28]")
	expect(t, c.get("evaluation/tasks", "show=failed&from=999"), "matching", "30", "rows", "[]")
	expect(t, c.get("evaluation/tasks", "condition=paraphrase"), "matching", "0")

	expect(t, c.get("evaluation/task", "task=4"), "samples", "1", "group.playable", "true", "group.problem.text", strconv.Quote(puzzle(4).Problem.Text),
		"group.episodes.#.record.candidate", `["random","planner"]`, "group.episodes.#.record.task", "[4,4]")
	expectRefusal(t, c.get("evaluation/task", "task=30"), "no episode of task 30")
}

// The index follows a log as it grows, has an episode replaced, and is rewritten in order.
func TestEvaluationUnderWay(t *testing.T) {
	dir := writeEvaluation(t.TempDir(), 3)
	must(0, os.Remove(filepath.Join(dir, eval.ReportFile)))
	lines, c := slices.Collect(strings.Lines(read(dir, eval.TracesFile))), open(dir)
	if report := c.get("evaluation", "").Raw; report != "null" {
		t.Error("a report before the end:", report)
	}
	outage := strings.Replace(lines[1], `"latency_seconds"`, `"error":"down","latency_seconds"`, 1)
	log := lines[2] + outage + "{\"candidate\":\"ran\n" + lines[0][:50]
	write(dir, eval.TracesFile, log)
	expect(t, c.get("evaluation/tasks", ""), "rows.#.number", "[1,2]", "rows.#.cells.0.outages", "[1,0]", "damaged", "1")

	write(dir, eval.TracesFile, log+lines[0][50:]+lines[1]+lines[5])
	expect(t, c.get("evaluation/tasks", ""), "rows.#.cells.#.samples", "[[1,0],[1,0],[1,1]]", "rows.#.cells.0.outages", "[0,0,0]", "damaged", "1")

	must(0, rundir.Write(filepath.Join(dir, eval.TracesFile), []byte(strings.Join(lines, ""))))
	expect(t, c.get("evaluation/tasks", ""), "episodes", "6", "damaged", "0")
	expect(t, c.get("evaluation/task", "task=2"), "group.episodes.#.record.task", "[2,2]")

	write(dir, eval.TracesFile, lines[4]) // the same file, with other content
	expect(t, c.get("evaluation/tasks", ""), "candidates", `["planner"]`, "rows.#.number", "[1]")
}

// The first reading of 100,000 traces, for the table of tasks. The report does not wait for it.
func BenchmarkIndexEvaluation(b *testing.B) {
	dir := writeEvaluation(b.TempDir(), 1)
	pair, traces := read(dir, eval.TracesFile), must(os.Create(filepath.Join(dir, eval.TracesFile)))
	defer traces.Close()
	for task := range 50_000 {
		must(traces.WriteString(strings.ReplaceAll(pair, `"task":0`, fmt.Sprint(`"task":`, task))))
	}
	b.SetBytes(must(traces.Stat()).Size())
	for b.Loop() {
		expect(b, open(dir).get("evaluation/tasks", ""), "episodes", "100000")
	}
}
