package main

import (
	"path/filepath"
	"strings"
	"testing"

	"flowcanvas/internal/rundir"
	"flowcanvas/optimize/procedural"
)

func TestASearchSaysWhenItsGraphHarmsTheDesigner(t *testing.T) {
	e := evolution{optimization: &optimization{out: t.TempDir()}}
	for guided, harms := range map[float64]bool{0.4: true, 0.5: false} {
		report := procedural.Report{Version: 1, Guided: procedural.Score{Reward: guided}, Unguided: &procedural.Score{Reward: 0.5}}
		if err := rundir.WriteJSON(filepath.Join(e.out, procedural.ReportFile), report); err != nil {
			t.Fatal(err)
		}
		var out strings.Builder
		if err := e.conclude(&out); err != nil || strings.Contains(out.String(), "better with no advice") != harms {
			t.Errorf("at %v: %v\n%s", guided, err, &out)
		}
	}
}
