//go:build real

package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/tidwall/gjson"

	"flowcanvas/internal/lm/lmtest"
)

// markup is in every problem and every reply.
const markup = `<img src=x onerror=alert()><b>bold</b><script>alert()</script>`

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func runCanvas(t testing.TB, args ...string) {
	t.Helper()
	if out, err := exec.CommandContext(t.Context(), "canvas", args...).CombinedOutput(); err != nil {
		t.Fatalf("canvas %v: %v\n%s", args, err, out)
	}
}

// viewFixture moves to a new folder with two tasks, the first of which the executor gets
// right, and trains a tiny designer on them in runs/first.
func viewFixture(t testing.TB) (train []string) {
	executor := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reply := markup + " Answer: 42"
		if body, _ := io.ReadAll(r.Body); gjson.GetBytes(body, "model").Str == "refiner" {
			reply = `{"delete_edges": [{"source": "add Custom", "target": "finish"}], "add_nodes": [{"id": "add Format", "type": "ACTION"}], "add_edges": [
				{"source": "add Custom", "relation": "LEADS_TO", "target": "add Format"}, {"source": "add Format", "relation": "LEADS_TO", "target": "finish"}]}`
		}
		fmt.Fprintf(w, `{"choices":[{"message":{"content":%q},"finish_reason":"stop"}],"usage":{"prompt_tokens":90,"completion_tokens":10}}`, reply)
	}))
	t.Cleanup(executor.Close)
	t.Setenv("OPENAI_BASE_URL", executor.URL+"/v1")
	t.Setenv("CANVAS_CACHE_DIR", t.TempDir())
	train = append(strings.Fields("train --data tasks.jsonl --executor openai:m --warm-steps 1 --tasks 1 --group 4 --max-turns 10 --designer"), lmtest.Write(t, "qwen3"))
	t.Chdir(t.TempDir())
	const task = `{"problem": "%s What is 6 * %d?", "ground_truth": "%d", "problem_type": "math"}` + "\n"
	check(t, os.WriteFile("tasks.jsonl", fmt.Appendf(nil, task+task, markup, 7, 42, markup, 8, 48), 0o600))
	check(t, os.WriteFile("held.jsonl", fmt.Appendf(nil, task, "Now:", 7, 42), 0o600))
	runCanvas(t, append(train, "--steps", "2", "--out", "runs/first")...)
	return train
}

// The whole page is driven by keyboard, on folders that the commands wrote.
func TestRealView(t *testing.T) {
	train := viewFixture(t)
	model := train[len(train)-1]
	link := startView(t, "--data", "tasks.jsonl", "--executor", "openai:m")
	b := newBrowser(t)
	b.do(chromedp.Navigate(link))
	b.await("!location.href.includes('token')")

	for _, part := range []struct {
		name string
		test func(browser)
	}{
		{"curves", func(b browser) { viewCurves(b, train) }}, {"episode", viewEpisode}, {"evaluation", viewEvaluation},
		{"play", viewPlay}, {"slow play", viewSlowPlay}, {"search", func(b browser) { viewSearch(b, model) }},
		{"procedural", func(b browser) { viewProcedural(b, model) }}, {"damaged", viewDamaged},
	} {
		t.Run(part.name, func(t *testing.T) {
			b := browser{t, b.ctx}
			part.test(b)
			b.checkPage()
		})
	}
	b.await("performance.getEntriesByType('resource').every((r) => r.name.startsWith(location.origin))")
}

func viewCurves(b browser, train []string) {
	b.see(".tiles", "2 of 2")
	b.seeInk(0)
	runCanvas(b, "train", "--resume", "runs/first", "--steps", "3")
	b.see(".tiles", "3 of 3")

	runCanvas(b, append(train, "--steps", "1", "--seed", "5", "--out", "runs/second")...)
	b.tabTo(".legend input", "")
	b.press(" ")
	b.seeInk(1)
	b.count(".metric:first-child .readout .swatch", 4) // two runs, in each of the two sets of charts
	b.see("tr", "seed differs")

	b.see("h2", "Rollouts at step 2")
	b.activate("button", "←")
	b.see("h2", "Rollouts at step 1")
	b.do(chromedp.Reload())
	b.see("h2", "Rollouts at step 1")
	b.seeInk(1)
}

func viewEpisode(b browser) {
	log, err := os.ReadFile("runs/first/episodes.jsonl")
	check(b, err)
	rollouts := gjson.GetBytes(log, "..#(step==1)#").Array()
	signed := func(r gjson.Result) string { return strings.Replace(fmt.Sprintf("%.2f", r.Num), "-", "−", 1) }
	b.count("a.rollout .diagram", len(rollouts))
	longest := 0
	for i, r := range rollouts {
		b.see(fmt.Sprintf("a.rollout:nth-child(%d) .figure:last-child", i+1), strings.Replace(signed(r.Get("advantage")), "−0.00", "0.00", 1))
		if r.Get("graph.stages.#").Int() > rollouts[longest].Get("graph.stages.#").Int() {
			longest = i
		}
	}
	r := rollouts[longest]
	b.activate("a.rollout", fmt.Sprint("Rollout ", longest+1))
	b.see(".problem", markup)
	b.see(".ledger > :last-child", signed(r.Get("parts.reward")))
	final := len(r.Get("graph.stages.#.nodes|@flatten").Array())
	b.count(".node[role=button]", final)

	b.tabTo(".move[aria-current]", "")
	b.press(kb.Home)
	b.see(".move[aria-current]:focus .action", r.Get("turns.0.action").Str)
	b.count(".node[role=button]", len(r.Get("turns.#(edit==0)#").Array())-1) // one for each prompt turn
	b.press(kb.ArrowDown + kb.End)
	b.count(".node[role=button]", final)
}

func viewEvaluation(b browser) {
	runCanvas(b, "eval", "--data", "tasks.jsonl", "--executor", "openai:m", "--workflow", "[Custom, AnswerGenerate] -> ScEnsemble",
		"--policy", "runs/first", "--baseline", "direct", "--workflow", "Custom", "--workflow", "Custom -> Format", "--workflow", "Plan -> Custom", "--out", "evals/both")
	b.activate("#folders a", "both")
	b.see(".scores tr", "direct50.0")
	b.seeInk(5)                   // the last point is on top
	b.count(".pairs tbody tr", 5) // of 15
	b.tabTo(".pairs select", "")
	b.press(kb.End)
	b.count(".pairs tbody td:nth-child(2) [title=direct]", 5)
	b.await("document.querySelector('.scores [title=direct]').textContent === document.querySelector('.tasks [title=direct]')?.textContent")
	b.see(".share", "[Custom, AnswerGenerate] → ScEnsemble2")
	b.see(".share", "wrong answer")
	b.see(".tasks tbody", markup)
	b.count(".tasks tbody tr", 2)
	b.checkPage()

	b.activate("a.example", "task 2")
	b.see("h1", "Task 2")
	b.activate("a.rollout", "[Custom")
	b.see(".rollout[aria-current]", "[Custom")
	b.see(".outcome", "wrong")
	b.see(".inspector", markup)
	b.see(".inspector", "00 tokens")
	b.activate(".node", "ScEnsemble")
	b.see(".inspector", "Output of 1 Custom")
	b.see(".inspector", "Output of 2 AnswerGenerate")
}

func viewPlay(b browser) {
	b.activate("a", "Play this task")
	b.see("h1", "Play") // the page before has the problem too
	b.see(".problem", "6 * 8")
	b.activate("summary", "of your own")
	b.press(kb.Tab + markup + " What is 40 + 2?" + kb.Tab + "42" + kb.Enter)
	b.see(".problem", markup+" What is 40 + 2?")

	turn := func(action, feedback string) {
		b.Helper()
		b.await("document.activeElement.id === 'action' && !document.querySelector('.working')")
		b.press(action + kb.Enter)
		b.see(".move[aria-current]", feedback)
	}
	turn("add Verfy", `try "Verify"`)
	b.activate(".choice", "add")
	b.activate(".choice", "Custom")
	b.see(".move[aria-current]", "Custom prompt?")
	turn(markup, "1: 42")
	b.see(".inspector", "Prompt"+markup)
	turn("loop 2 Verify Revise", "Verify prompt?")
	turn("default", "Revise prompt?")
	turn("default", "need: format")
	turn("add Format", "Format prompt?")
	turn("default", "ready")
	b.count(".node[role=button]", 4)
	b.activate(".choice", "finish")
	b.see(".outcome", "right")
	b.see(".ledger", "Structure+1.00gate passed")
}

// Someone writes a problem while the executor loads or runs.
func viewSlowPlay(b browser) {
	b.do(chromedp.Reload())
	b.await("document.activeElement.id === 'action'")
	b.holdMessageOf(func() { b.activate("button", "This task again") })
	b.activate("summary", "of your own")
	b.press(kb.Tab + "What is")
	b.await("(release(), true)")
	b.count(".working", 0)
	b.press(" 50 - 8?" + kb.Tab + "42")
	b.await("document.querySelector('[name=problem]').value === 'What is 50 - 8?'")

	b.holdMessageOf(func() { b.activate(".choice", "add"); b.activate(".choice", "Custom") })
	b.activate("button", "Play it")
	b.see(".problem", "What is 50 - 8?")
	b.await("document.activeElement.id === 'action' && !document.querySelector('[role=status] > *')")
}

func viewSearch(b browser, model string) {
	runCanvas(b, "optimize", "--method", "aflow", "--data", "tasks.jsonl", "--validation", "held.jsonl", "--executor", "openai:m",
		"--optimizer", "hf:"+model, "--budget", "12000", "--out", "runs/aflow")
	b.activate("#folders a", "aflow")
	b.see(".tiles", "of 12K")
	b.seeInk(0)
	b.see(".move[aria-current]", "Candidate 1")
	b.tabTo("select", "All steps")
	b.press(kb.ArrowDown)
	b.see(".move", "proposal")
	b.activate(".marks a", "✓")
	b.see(".outcome", "right")
	b.see(".inspector", markup)
}

func viewProcedural(b browser, model string) {
	graph := fmt.Sprintf(`{"version": 1, "nodes": [{"id": "START", "type": "STATE"}, {"id": "add Custom", "type": "ACTION"}, {"id": "finish", "type": "ACTION"}],
		"edges": [{"source": "START", "relation": "LEADS_TO", "target": "add Custom", "guidance": %q},
		{"source": "add Custom", "relation": "LEADS_TO", "target": "finish", "guidance": "Stop there."}]}`, markup)
	check(b, os.WriteFile("graph.json", []byte(graph), 0o600))
	runCanvas(b, "optimize", "--method", "procedural", "--data", "tasks.jsonl", "--validation", "held.jsonl", "--executor", "openai:m", "--graph", "graph.json",
		"--designer", model, "--optimizer", "openai:refiner", "--mode", "expert-once", "--max-turns", "5", "--round-tasks", "2", "--out", "runs/guided")
	b.activate("#folders a", "guided")
	b.tabTo(".procedural .move[aria-current]", "in use")
	b.press(kb.Home)
	b.count(".procedural .node", 3)
	b.see(".transition", markup)
	b.activate(".procedural .node", "add Custom")
	b.see(".transition", "Stop there.")
	b.do(chromedp.Focus(chromedp.CSS(".procedural .move")))
	b.press(kb.ArrowDown)
	b.see(".procedural h2", "Round 1")
	b.see(".procedural .node.good", "add Format")
	b.count(".procedural .edge.good", 2)
	b.count(".procedural .edge.bad", 1)
}

func viewDamaged(b browser) {
	config, err := os.ReadFile("runs/second/config.json")
	check(b, err)
	check(b, os.WriteFile("runs/second/config.json", regexp.MustCompile(`"version": 1`).ReplaceAll(config, []byte(`"version": 7`)), 0o600))
	b.activate("#folders a", "secondunreadable")
	b.see("[role=alert]", "config.json: its format is version 7")
	check(b, os.WriteFile("runs/second/config.json", config, 0o600))
	b.see(".tiles", "1 of 1")
}

// From a blank tab until the curves and the last step's rollouts are drawn, for a run of 100,000 episodes.
func BenchmarkRealViewOpens(bench *testing.B) {
	const steps = 100_000/12 + 1
	train := viewFixture(bench)
	runCanvas(bench, append(train, "--steps", "1", "--tasks", "3", "--out", "long")...)
	for _, name := range []string{"long/metrics.jsonl", "long/episodes.jsonl"} {
		step, err := os.ReadFile(name)
		check(bench, err)
		log, err := os.Create(name)
		check(bench, err)
		for n := 1; n <= steps; n++ {
			fmt.Fprint(log, strings.ReplaceAll(string(step), `"step":1,`, fmt.Sprintf(`"step":%d,`, n)))
		}
		check(bench, log.Close())
	}
	link, b := startView(bench, "long"), newBrowser(bench)
	for bench.Loop() {
		b.do(chromedp.Navigate(link))
		b.count("a.rollout", 12)
		b.seeInk(0)
	}
}
