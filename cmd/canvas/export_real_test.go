//go:build real

package main

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// The default designer trains for a step, and transformers, PEFT and TRL read what it exports.
func TestRealExportsLoadInTransformersAndTRL(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(mock))
	defer server.Close()
	t.Setenv("OPENAI_BASE_URL", server.URL+"/v1")
	t.Setenv("CANVAS_CACHE_DIR", t.TempDir())
	script := absolute(filepath.Join("testdata", "export_peers.py"))
	t.Chdir(t.TempDir())
	for _, args := range []string{
		"train --executor openai:m --rules lean --warm-steps 4 --warm-lr 0.004 --steps 1 --tasks 2 --max-turns 8 --think-tokens 0 --prompt-tokens 0 --eval-tasks 0 --out run",
		"export --policy run --format sft --min-score 0 --out chats.jsonl",
		"export --policy run --format hf --out merged",
		"train --designer merged --executor openai:m --warm-steps 0 --steps 1 --tasks 1 --group 2 --max-turns 2 --eval-tasks 0 --out again",
	} {
		results(t, strings.Fields(args)...)
	}
	out, err := exec.CommandContext(t.Context(), os.Getenv("CANVAS_PEER_PYTHON"), script, "run", "merged", "chats.jsonl").CombinedOutput()
	if t.Logf("%s", out); err != nil {
		t.Fatalf("CANVAS_PEER_PYTHON: %v", err)
	}
}
