package main

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"flowcanvas/internal/lm/lmtest"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"canvas": main}) }

// mock is a model hub that has nothing, and an OpenAI server that always answers 42
// unless the key is "revoked".
func mock(w http.ResponseWriter, r *http.Request) {
	switch {
	case !strings.HasSuffix(r.URL.Path, "/chat/completions"):
		w.Header().Set("X-Error-Code", "RepoNotFound")
		http.NotFound(w, r)
	case r.Header.Get("Authorization") == "Bearer revoked":
		http.Error(w, `{"error":{"message":"invalid key"}}`, http.StatusUnauthorized)
	default:
		fmt.Fprint(w, `{"choices":[{"message":{"content":"Answer: 42"},"finish_reason":"stop"}],"usage":{"prompt_tokens":90,"completion_tokens":10}}`)
	}
}

func TestScripts(t *testing.T) { runScripts(t, "testdata", http.HandlerFunc(mock), nil) }

// runScripts runs those in dir, with one server for every service, and files in each one's folder.
func runScripts(t *testing.T, dir string, services http.Handler, files map[string][]byte) {
	server := httptest.NewServer(services)
	t.Cleanup(server.Close)
	model := lmtest.Write(t, "qwen3")
	testscript.Run(t, testscript.Params{
		Dir: dir,
		Setup: func(e *testscript.Env) (err error) {
			e.Setenv("MODEL", model)
			e.Setenv("CANVAS_ONLY", filepath.SplitList(e.Getenv("PATH"))[0])
			e.Setenv("HF_ENDPOINT", server.URL)
			e.Setenv("HF_HOME", e.WorkDir+"/hf")
			e.Setenv("OPENAI_BASE_URL", server.URL+"/v1")
			e.Setenv("OLLAMA_HOST", server.URL)
			e.Setenv("CANVAS_CACHE_DIR", e.WorkDir+"/cache")
			e.Setenv("HOME", os.Getenv("HOME")) // version managers find python3 through it
			for name, data := range files {
				err = errors.Join(err, os.WriteFile(filepath.Join(e.WorkDir, name), data, 0o600))
			}
			return err
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// status N ARGS... runs canvas and expects that exit status.
			"status": func(ts *testscript.TestScript, _ bool, args []string) {
				if err := ts.Exec("canvas", args[1:]...); fmt.Sprint(err) != "exit status "+args[0] {
					ts.Fatalf("got %v, want exit status %s", err, args[0])
				}
			},
			"private": private,
			// await FILE [N] waits until it has N lines, or else one.
			"await": func(ts *testscript.TestScript, _ bool, args []string) {
				lines, err := strconv.Atoi(append(args, "1")[1])
				ts.Check(err)
				for range 6000 {
					if data, _ := os.ReadFile(ts.MkAbs(args[0])); bytes.Count(data, []byte("\n")) >= lines {
						return
					}
					time.Sleep(10 * time.Millisecond)
				}
				ts.Fatalf("%s never had %d lines", args[0], lines)
			},
		},
	})
}
