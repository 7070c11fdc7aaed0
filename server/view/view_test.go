package view

import (
	"io/fs"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"flowcanvas/eval"
	"flowcanvas/internal/rundir"
)

func TestFolders(t *testing.T) {
	t.Chdir(t.TempDir())
	writeRun("runs/a", 1)
	writeEvaluation("evals/a", 1)
	must(0, os.MkdirAll("runs/model", 0o700))
	write("runs/model", rundir.Config, `{"model_type": "qwen3"}`)
	c := client{handler: (&Viewer{Paths: []string{"runs", "evals", "./runs/a/", "later"}}).Handler()}
	before := c.get("folders", "")
	expect(t, before, "#.name", `["runs/a","evals/a"]`, "#.kind", `["training","evaluation"]`, "#.problem", `[]`)

	writeRun("runs/a", 2)
	must(0, os.MkdirAll("later/b", 0o700))
	write("later/b", rundir.Config, read("runs/a", rundir.Config)) // it is still in its warm start
	after := c.get("folders", "")
	expect(t, after, "2.name", `"b"`, "1.stamp", before.Get("1.stamp").Raw)
	if after.Get("0.stamp").Str == before.Get("0.stamp").Str {
		t.Error("a run grew, and its stamp stayed")
	}
	c.folder = "later/b"
	expect(t, c.get("training", ""), "metrics.step", "[]")
	expect(t, c.get("training/step", "step=1"), "groups", "[]")
}

func TestOnlyFoldersOnViewAreRead(t *testing.T) {
	parent := t.TempDir()
	hidden := writeRun(filepath.Join(parent, "hidden"), 1)
	c := open(writeRun(filepath.Join(parent, "shown"), 1))
	for _, c.folder = range []string{hidden, c.folder + "/../hidden", parent, ""} {
		expectRefusal(t, c.get("training", ""), "is on view")
	}
}

func TestUnreadableFolders(t *testing.T) {
	run, evaluation := writeRun(t.TempDir(), 2), writeEvaluation(t.TempDir(), 2)
	newer := regexp.MustCompile(`"version": ?1`)
	const tooNew = "its format is version 2, and this canvas reads up to version 1"
	for _, c := range []struct{ dir, file, route, damaged string }{
		{run, rundir.Config, "training", "config.json is damaged"},
		{run, rundir.Metrics, "training", ""},
		{run, rundir.Episodes, "training/step", ""},
		{evaluation, eval.ManifestFile, "evaluation", "evaluation.json is damaged"},
		{evaluation, eval.ReportFile, "evaluation", "report.json: unexpected end"},
		{evaluation, eval.TracesFile, "evaluation/task", ""},
	} {
		sound := read(c.dir, c.file)
		write(c.dir, c.file, newer.ReplaceAllString(sound, `"version":2`))
		expectRefusal(t, open(c.dir).get(c.route, "step=1"), c.file+": "+tooNew)
		if write(c.dir, c.file, sound[:len(sound)/2]); c.damaged != "" {
			expectRefusal(t, open(c.dir).get(c.route, ""), c.damaged)
		}
		write(c.dir, c.file, sound)
	}
	must(0, os.Remove(filepath.Join(run, rundir.Config)))
	expectRefusal(t, open(run).get("training", ""), "config.json is missing")
}

// Each file that the page names is served, under the policy.
func TestPageIsWhole(t *testing.T) {
	handler, named := new(Viewer).Handler(), regexp.MustCompile(`(?m)(?:^import .* from |href=|src=)"([^"#]+)"`)
	seen := 0
	must(0, fs.WalkDir(embedded, "page", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		for _, match := range named.FindAllSubmatch(must(embedded.ReadFile(path)), -1) {
			address := strings.TrimPrefix(filepath.Join(filepath.Dir(path), string(match[1])), "page")
			reply := httptest.NewRecorder()
			handler.ServeHTTP(reply, httptest.NewRequest("GET", address, nil))
			if seen++; reply.Code != 200 || !strings.HasPrefix(reply.Header().Get("Content-Security-Policy"), "default-src 'none'") {
				t.Errorf("%s names %s: %d %v", path, match[1], reply.Code, reply.Header())
			}
		}
		return nil
	}))
	if seen < 20 {
		t.Errorf("found only %d names", seen)
	}
}
