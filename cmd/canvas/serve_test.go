package main

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"
)

func TestServe(t *testing.T) {
	executor := httptest.NewServer(http.HandlerFunc(mock))
	defer executor.Close()
	const token = "0123456789abcdef"
	serve := exec.CommandContext(t.Context(), "canvas", "serve", "--listen", "127.0.0.1:0", "--json", "--exit-with-stdin",
		"--executor", "openai:mock", "--cache-dir", t.TempDir(), "--rules", "lean", "--episode-tokens", "150")
	var log strings.Builder
	serve.Env, serve.Stderr = append(os.Environ(), "OPENAI_BASE_URL="+executor.URL+"/v1", "CANVAS_TOKEN="+token), &log
	stdin, _ := serve.StdinPipe()
	stdout, _ := serve.StdoutPipe()
	var ready struct{ URL string }
	if err := serve.Start(); err != nil {
		t.Fatal(err)
	}
	if err := json.NewDecoder(stdout).Decode(&ready); err != nil {
		t.Fatal(err, serve.Wait(), log.String())
	}
	const step = `{"task": {"problem": "6 * 7?", "ground_truth": 42, "problem_type": "math"},
		"history": ["add Custom", "default", "add AnswerGenerate"], "action": {"text": "default"}}`
	for url, want := range map[string]string{
		ready.URL: "needs its token",
		strings.Replace(ready.URL, "//", "//canvas:"+token+"@", 1): `"parts":{"reward":0.985,`,
	} {
		reply, err := http.Post(url+"/step", "application/json", strings.NewReader(step))
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(reply.Body)
		if reply.Body.Close(); !strings.Contains(string(body), want) {
			t.Errorf("got %s, want %s", body, want)
		}
	}
	stdin.Close()
	if err := serve.Wait(); err != nil || !strings.Contains(log.String(), `"msg":"shutting down"`) || strings.Contains(log.String(), token) {
		t.Error(err, log.String())
	}
}
