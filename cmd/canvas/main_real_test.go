//go:build real

package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"flowcanvas/eval"
)

// A short run on the default models, and its designer on both benchmarks.
func TestRealTrainAndEval(t *testing.T) {
	t.Setenv("CANVAS_CACHE_DIR", t.TempDir())
	canvas := func(args ...string) []eval.Result {
		cmd := exec.CommandContext(t.Context(), "canvas", append(args, "--json")...)
		cmd.Stderr = os.Stderr
		out, err := cmd.Output()
		var printed struct{ Results []eval.Result }
		if err != nil || json.Unmarshal(out, &printed) != nil {
			t.Fatalf("canvas %v: %v\n%s", args, err, out)
		}
		return printed.Results
	}
	run := filepath.Join(t.TempDir(), "run")
	table := canvas("train", "--warm-steps", "30", "--steps", "2", "--eval-tasks", "6", "--out", run)
	if len(table) != 4 || table[3].Errors > 0 || table[3].Score == 0 {
		t.Errorf("closing table: %+v", table)
	}
	r := canvas("eval", "--policy", run, "--data", "gsm8k", "--data", "humaneval", "--limit", "3")[0]
	if r.Tasks != 6 || r.Errors > 0 || r.Calls < 1 || len(r.Parts) != 2 {
		t.Errorf("evaluation: %+v", r)
	}
}
