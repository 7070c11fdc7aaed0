package policy

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"flowcanvas/canvas"
	"flowcanvas/operators"
)

func TestASelectorReplacesAWorkflowAndDamageIsNamed(t *testing.T) {
	dir, g := t.TempDir(), must(canvas.Parse("Plan -> Custom", operators.Builtin()))
	c := Controller{Version: selectorVersion, Layers: [][]canvas.Graph{{g}, {{}, g}}, Centre: []float32{1, 2}, Scale: []float32{3, 4}}
	c.Weights = make([]float32, c.Size())
	for _, m := range []Manifest{must(SaveWorkflow(dir, canvas.File{Graph: g})), must(c.Save(dir, "embedder"))} {
		if err := m.Write(dir); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := os.Stat(filepath.Join(dir, WorkflowFile)); err == nil || !reflect.DeepEqual(must(Find(dir, Card{})).Controller, c) {
		t.Error("the folder does not hold the selector alone")
	}
	for _, damage := range [][3]string{
		{selectorFile, `{"version": 1, "layers": [[]]}`, "do not fit"},
		{selectorFile, `{"version": 2, "layers": 7}`, "version 2"},
		{ManifestFile, `{"version": 1, "kind": "workflow", "card": {"version": 1}}`, WorkflowFile},
		{ManifestFile, `{"version": 1, "ki`, ManifestFile},
	} {
		if err := os.WriteFile(filepath.Join(dir, damage[0]), []byte(damage[1]), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Find(dir, Card{}); err == nil || !strings.Contains(err.Error(), damage[2]) {
			t.Errorf("%s gives %v", damage[1], err)
		}
	}
}
