package view

import (
	"context"
	"math/rand/v2"
	"path/filepath"
	"strconv"
	"testing"

	"flowcanvas/canvas"
	"flowcanvas/datasets"
	"flowcanvas/env"
	"flowcanvas/executor"
	"flowcanvas/guide"
	"flowcanvas/internal/rundir"
	"flowcanvas/optimize"
	"flowcanvas/policy"
)

func TestSearch(t *testing.T) {
	dir, config := t.TempDir(), testConfig()
	write(dir, rundir.Config, `{"version": 1, "validation-tasks": 2, "warm-steps": 80}`)
	other := puzzle(1)
	other.Problem.Text = "Another file's task, under the same id."
	c := open(dir, puzzle(0), other)
	expect(t, c.get("folders", ""), "#.kind", `["search"]`)
	expect(t, c.get("search", ""), "steps", "[]", "stop", `""`)

	fixed := policy.Workflow{Env: must(env.New(config)), Graph: must(canvas.Parse("Custom", config.Engine.Library))}
	play := func(step, n int, problem *datasets.Problem, at optimize.Place) optimize.EpisodeLine {
		return optimize.EpisodeLine{Step: step, Episode: must(fixed.Play(context.Background(), puzzle(n), rand.New(rand.NewPCG(0, 0)))), Problem: problem, ProblemAt: at}
	}
	must(rundir.AppendLines(filepath.Join(dir, rundir.Episodes), 0,
		play(2, 0, new(puzzle(0).Problem), optimize.Place{}), play(2, 1, new(puzzle(1).Problem), optimize.Place{}),
		play(3, 1, nil, optimize.Place{Step: 2, Episode: 1}), play(3, 2, nil, optimize.Place{Step: 2, Episode: 1})))
	must(rundir.AppendLines(filepath.Join(dir, optimize.LogFile), 0,
		optimize.Step{Version: 1, Number: 1, Kind: optimize.Proposed, Prompt: []executor.Message{{Role: "user", Content: "Improve it."}}},
		optimize.Step{Version: 1, Number: 2, Kind: optimize.Validated, Graph: fixed.Graph}))
	write(dir, optimize.LogFile, read(dir, optimize.LogFile)+"{\"step\":3,\n{\"step\":4,")

	expect(t, c.get("search", ""), "steps.#.kind", `["proposal","validation"]`, "steps.#.prompt", "[]", "damaged", "1")
	expect(t, c.get("search/step", "step=1"), "step.prompt.0.content", `"Improve it."`, "episodes", "[]")
	expect(t, c.get("search/step", "step=2"), "step.graph.stages.#", "1", "episodes.#.score", "[1,0]")
	expectRefusal(t, c.get("search/step", "step=4"), "has no step 4")
	expect(t, c.get("search/episode", "step=2&episode=0"), "episodes", "2", "group.problem.text", strconv.Quote(puzzle(0).Problem.Text), "group.playable", "true")
	expect(t, c.get("search/episode", "step=3&episode=0"), "group.problem.text", strconv.Quote(puzzle(1).Problem.Text), "group.playable", "false")
	expect(t, c.get("search/episode", "step=3&episode=1"), "group.task_id", `"puzzle/2"`, "group.problem.text", `""`)
	expectRefusal(t, c.get("search/episode", "step=3&episode=2"), "no such episode")

	store, graph := guide.Store(dir), guide.Graph{Nodes: []guide.Node{{ID: "START", Type: "STATE"}}}
	must(0, store.Put(graph))
	must(0, store.Append(guide.Entry{Verdict: guide.Started, Graph: graph.Hash()}))
	expect(t, c.get("search", ""), "history.0.graph", strconv.Quote(graph.Hash()))
	expect(t, c.get("search/graph", "hash="+graph.Hash()), "nodes.0.id", `"START"`)
	expectRefusal(t, c.get("search/graph", "hash=../config"), "is not the hash of a graph")
}
