//go:build real

package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"flowcanvas/eval"
)

// results runs canvas, and returns the results that it prints.
func results(t *testing.T, args ...string) []eval.Result {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "canvas", append(args, "--json")...)
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	var printed struct{ Results []eval.Result }
	if err != nil || json.Unmarshal(out, &printed) != nil {
		t.Fatalf("canvas %v: %v\n%s", args, err, out)
	}
	return printed.Results
}

// A short run on the default models, and its designer on two benchmarks.
func TestRealTrainAndEval(t *testing.T) {
	t.Setenv("CANVAS_CACHE_DIR", t.TempDir())
	run := filepath.Join(t.TempDir(), "run")
	table := results(t, "train", "--warm-steps", "30", "--steps", "2", "--eval-tasks", "6", "--out", run)
	if len(table) != 4 || table[3].Errors > 0 || table[3].Score == 0 {
		t.Errorf("closing table: %+v", table)
	}
	r := results(t, "eval", "--policy", run, "--data", "gsm8k", "--data", "humaneval", "--limit", "3")[0]
	if r.Tasks != 6 || r.Errors > 0 || r.Calls < 1 || len(r.Parts) != 2 || r.Overlap == nil || r.Overlap.Tasks != 0 {
		t.Errorf("evaluation: %+v", r)
	}
}

// Two tasks of each benchmark go through the default executor and their grader.
func TestRealTwelveBenchmarks(t *testing.T) {
	t.Setenv("CANVAS_CACHE_DIR", t.TempDir())
	// DS-1000 needs the scientific libraries.
	t.Setenv("PATH", filepath.Dir(os.Getenv("CANVAS_PEER_PYTHON"))+string(filepath.ListSeparator)+os.Getenv("PATH"))
	names := strings.Fields("gsm8k math aime2025 mathqa hotpotqa squad_v2 triviaqa nq_open humaneval mbpp apps ds1000")
	args := []string{"eval", "--baseline", "direct", "--limit", "2", "--max-tokens", "64"}
	for _, name := range names {
		args = append(args, "--data", name)
	}
	r := results(t, args...)[0]
	if len(r.Parts) != len(names) || r.Score == 0 {
		t.Fatalf("%+v", r)
	}
	for i, part := range r.Parts {
		if part.Name != names[i]+":test" || part.Tasks != 2 || part.Errors > 0 || part.Calls != 1 {
			t.Errorf("%s: %+v", names[i], part)
		}
	}
}
