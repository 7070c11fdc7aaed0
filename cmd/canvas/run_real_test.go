//go:build real

package main

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"testing"
)

// The default executor's program waits, runs once it is approved, and replays.
func TestRealRun(t *testing.T) {
	t.Setenv("CANVAS_CACHE_DIR", t.TempDir())
	out := filepath.Join(t.TempDir(), "run")
	for _, step := range []struct {
		status string
		args   []string
	}{
		{"paused", []string{"--workflow", "Programmer -> Format", "--approve", "Programmer", "--out", out, "What is 17 * 23?"}},
		{"answered", []string{"--resume", out, "--accept", "all"}},
		{"replayed", []string{"--replay", out}},
	} {
		printed, err := exec.CommandContext(t.Context(), "canvas", append([]string{"run", "--json"}, step.args...)...).Output()
		var r struct{ Status, Answer string }
		if json.Unmarshal(printed, &r) != nil || r.Status != step.status || (r.Answer == "391") != (err == nil) || (err != nil) != (r.Status == "paused") {
			t.Fatalf("%v: %v\n%s", step.args, err, printed)
		}
	}
}
