package view

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"flowcanvas/canvas"
	"flowcanvas/env"
	"flowcanvas/internal/rundir"
	"flowcanvas/operators"
	"flowcanvas/policy"
)

func TestMetrics(t *testing.T) {
	dir := writeRun(t.TempDir(), 2)
	write(dir, rundir.Metrics, read(dir, rundir.Metrics)+"{\"step\":3,\"rew\n\x00\x00\n{\"step\":4,\"novel\":7}\n{\"step\":5,\"reward\":1}\n{\"step\":6,\"rew")
	expect(t, open(dir).get("training", ""),
		"metrics.step", "[1,2,4,5]", "metrics.reward", "[0.125,0.25,null,1]", "metrics.novel", "[null,null,7]", "damaged", "2", "settings.steps", "9")
}

// Every step is found whole, wherever the log is damaged or ends.
func TestStepsAreFound(t *testing.T) {
	dir := writeRun(t.TempDir(), 5)
	sound, c := slices.Collect(strings.Lines(read(dir, rundir.Episodes))), open(dir)
	for seed := range uint64(12) {
		rng := rand.New(rand.NewPCG(seed, 0))
		end := 1 + rng.IntN(len(sound)-1)
		lines, want := slices.Clone(sound[:end]), map[int]int{}
		for i, line := range lines {
			if seed > 0 && rng.IntN(5) == 0 {
				lines[i] = line[:rng.IntN(len(line)-1)] + "\n"
			} else {
				want[1+i/12]++
			}
		}
		write(dir, rundir.Episodes, strings.Join(lines, "")+sound[end][:rng.IntN(len(sound[end]))])
		for step := range 7 {
			steps := c.get("training/step", fmt.Sprint("step=", step)).Get("groups.#.episodes.#.record.step|@flatten").Raw
			if want := "[" + strings.TrimSuffix(strings.Repeat(fmt.Sprint(step, ","), want[step]), ",") + "]"; steps != want {
				t.Fatalf("seed %d, step %d: got %s, want %s", seed, step, steps, want)
			}
		}
	}
}

func TestGroupsHaveTheirWholeProblem(t *testing.T) {
	other := puzzle(1)
	other.Problem.Text = "Another file's task, under the same id."
	dir := writeRun(t.TempDir(), 1)
	expect(t, open(dir, puzzle(0), other).get("training/step", "step=1"),
		"groups.#.episodes.#", "[4,4,4]", "groups.#.playable", "[true,false,false]", "groups.1.problem.text", strconv.Quote(puzzle(1).Problem.Text))

	write(dir, rundir.Episodes, read(dir, rundir.Episodes)[9:])
	if seen := open(dir).get("training/step", "step=1").Get("groups.0.problem.text").Str; !strings.HasPrefix(seen, "Puzzle 0.") || !strings.HasSuffix(seen, "What is it?") || !strings.Contains(seen, "...") {
		t.Errorf("want what the designer saw, got %q", seen)
	}
}

func TestGrowth(t *testing.T) {
	config := testConfig()
	own, _ := config.Engine.Library.Find("Custom")
	own.Name = "Mine"
	config.Engine.Library = append(config.Engine.Library, own)
	e := must(env.New(config))
	ep, _ := e.Reset(puzzle(0))
	for _, action := range []string{
		"think Hm.\nadd Mine", "Be brief.", "add Verfy", "finish now please", "<action>add</action><operator>Plan</operator>", "default",
		"delete 1", "prompt 2 List the steps.", "parallel Custom Custom", "default",
	} {
		if seen := must(ep.Step(t.Context(), action)); seen.Done {
			t.Fatal("ended at", action)
		}
	}
	var got []string
	for _, g := range growth(ep.Result()) {
		got = append(got, g.Numbered()+"|"+g.Stages[0].Nodes[0].Prompt)
	}
	if want := []string{"1 Mine|Be brief.", "1 Mine -> 2 Plan|Be brief.", "2 Plan|", "2 Plan|List the steps."}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}

	for seed := range uint64(30) {
		r := must(policy.Random{Env: e}.Play(context.Background(), puzzle(0), rand.New(rand.NewPCG(seed, 0)))).Result
		edits := 1 + slices.MaxFunc(r.Turns, func(a, b env.Turn) int { return a.Edit - b.Edit }).Edit
		if graphs := growth(r); len(graphs) != edits {
			t.Errorf("%d graphs for the %d edits of %s", len(graphs), edits, r.DSL)
		}
		if r.Graph = must(canvas.Parse("Format", operators.Builtin())); growth(r) != nil {
			t.Error("edits that lead elsewhere were shown")
		}
	}
}

// What the page asks for when it opens a run of 100,000 episodes.
func BenchmarkOpenRun(b *testing.B) {
	const steps = 100_000/12 + 1
	dir := writeRun(b.TempDir(), steps)
	for b.Loop() {
		c := open(dir)
		expect(b, c.get("folders", ""), "#", "1")
		expect(b, c.get("training", ""), "metrics.step.#", fmt.Sprint(steps))
		expect(b, c.get("training/step", fmt.Sprint("step=", steps)), "groups.#", "3")
	}
}

// No log makes the viewer fail or give anything but JSON.
func FuzzLogs(f *testing.F) {
	dir := writeRun(f.TempDir(), 1)
	episode, _, _ := strings.Cut(read(dir, rundir.Episodes), "\n")
	f.Add(episode + "\n" + read(dir, rundir.Metrics))
	f.Add("{\"step\":1,\"a\":1,\"a\":2}\n{\"step\":1,\"turns\":[{\"observation\":\"Plan prompt?\",\"accepted\":true}]}\n")
	f.Fuzz(func(t *testing.T, log string) {
		dir := t.TempDir()
		write(dir, rundir.Config, `{"version": 1}`)
		write(dir, rundir.Metrics, log)
		write(dir, rundir.Episodes, log)
		for _, route := range []string{"training", "training/step"} {
			if reply := open(dir).get(route, "step=1"); !reply.IsObject() {
				t.Errorf("%s gave %q", route, reply.Raw)
			}
		}
	})
}
