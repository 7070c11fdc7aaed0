//go:build real

package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"testing"

	"flowcanvas/executor/ollamatest"
)

const capitals = `{"problem": "Paris is the capital of France. What is the capital of France?", "ground_truth": "Paris", "problem_type": "qa"}
{"problem": "Ann lives in Oslo. Where does Ann live?", "ground_truth": "Oslo", "problem_type": "qa"}
{"problem": "Tom has a red car. What colour is the car?", "ground_truth": "red", "problem_type": "qa"}
`

// One server is the executor and the designer, through each of its APIs.
func TestRealEvalThroughOllama(t *testing.T) {
	server := ollamatest.Serve(t, 4096)
	t.Setenv("CANVAS_CACHE_DIR", t.TempDir())
	t.Chdir(t.TempDir())
	if err := os.WriteFile("tasks.jsonl", []byte(capitals), 0o600); err != nil {
		t.Fatal(err)
	}

	type result struct {
		Tasks, Errors int
		Score         float64
		Calls         float64 `json:"executor_calls"`
		Tokens        float64 `json:"executor_tokens"`
		Designer      float64 `json:"designer_tokens"`
	}
	eval := func(args ...string) (report struct {
		Results []result
		Paid    float64 `json:"executor_tokens_paid"`
	}) {
		cmd := exec.CommandContext(t.Context(), "canvas", append([]string{"eval", "--data", "tasks.jsonl", "--json"}, args...)...)
		cmd.Stderr = os.Stderr
		out, err := cmd.Output()
		if err != nil || json.Unmarshal(out, &report) != nil || len(report.Results) == 0 {
			t.Fatalf("canvas eval %v: %v\n%s\n%s", args, err, out, server.Log())
		}
		t.Logf("%v: %+v", args, report)
		return report
	}
	for _, spec := range []string{"ollama:smol", "openai:smol"} {
		args := []string{"--executor", spec, "--baseline", "direct", "--workflow", "[AnswerGenerate, AnswerGenerate] -> ScEnsemble -> Format"}
		first, again := eval(args...), eval(args...)
		for i, r := range first.Results {
			if r.Tasks != 3 || r.Errors > 0 || r.Score < 0.3 || r.Calls < 1 || r.Tokens < 50*r.Calls || r != again.Results[i] {
				t.Errorf("%s: %+v, then %+v", spec, r, again.Results[i])
			}
		}
		if first.Paid == 0 || again.Paid != 0 {
			t.Errorf("%s: paid for %v tokens, then %v", spec, first.Paid, again.Paid)
		}
		if r := eval("--executor", spec, "--policy", spec, "--limit", "1", "--max-turns", "2").Results[0]; r.Errors > 0 || r.Designer < 200 {
			t.Errorf("%s as the designer: %+v", spec, r)
		}
	}
}
