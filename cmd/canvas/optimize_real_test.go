//go:build real

package main

import (
	"os/exec"
	"path/filepath"
	"testing"

	"flowcanvas/optimize"
)

// The default executor proposes new workflows, and the best of them can be evaluated.
func TestRealOptimize(t *testing.T) {
	t.Setenv("CANVAS_CACHE_DIR", t.TempDir())
	run := filepath.Join(t.TempDir(), "run")
	if out, err := exec.CommandContext(t.Context(), "canvas", "optimize", "--method", "aflow", "--limit", "3", "--validation-tasks", "3", "--budget", "14000", "--out", run).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	if r, err := optimize.ReadResult(run); err != nil || r.Candidates < 2 || r.Tokens+r.Abandoned > r.Budget {
		t.Errorf("%+v, %v", r, err)
	}
	if r := results(t, "eval", "--policy", run, "--data", "starter", "--limit", "3")[0]; r.Errors > 0 || r.Calls < 1 {
		t.Errorf("evaluation: %+v", r)
	}
}
