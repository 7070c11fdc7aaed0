package main

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"flowcanvas/eval"
	"flowcanvas/executor"
	"flowcanvas/internal/lm/lmtest"
)

// clerk is an OpenAI server that knows each ticket's label, but takes shipping for
// billing. With the key "stall", it never answers a ticket about an account.
type clerk [][]string

func (tickets clerk) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request struct{ Messages []executor.Message }
	if body, _ := io.ReadAll(r.Body); json.Unmarshal(body, &request) != nil {
		http.NotFound(w, r)
		return
	}
	var text, label string
	for _, ticket := range tickets {
		if len(ticket[1]) > len(text) && strings.Contains(request.Messages[len(request.Messages)-1].Content, ticket[1]) {
			text, label = ticket[1], ticket[2]
		}
	}
	if label == "account" && r.Header.Get("Authorization") == "Bearer stall" {
		<-r.Context().Done()
		return
	}
	fmt.Fprintf(w, `{"choices":[{"message":{"content":"Answer: %s"},"finish_reason":"stop"}],"usage":{"prompt_tokens":90,"completion_tokens":10}}`,
		strings.ReplaceAll(label, "shipping", "billing"))
}

// The scripts in testdata/eval start with the example generator's tickets.csv.
func TestTicketScripts(t *testing.T) {
	file, err := exec.CommandContext(t.Context(), "go", "run", "../../examples/tickets", "--rows", "300").Output()
	if err != nil {
		t.Fatal(err)
	}
	rows, err := csv.NewReader(bytes.NewReader(file)).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(clerk(rows[1:]))
	t.Cleanup(server.Close)
	model := lmtest.Write(t, "qwen3")
	testscript.Run(t, testscript.Params{
		Dir: "testdata/eval",
		Setup: func(e *testscript.Env) error {
			e.Setenv("MODEL", model)
			e.Setenv("OPENAI_BASE_URL", server.URL+"/v1")
			e.Setenv("OLLAMA_HOST", server.URL)
			e.Setenv("CANVAS_CACHE_DIR", e.WorkDir+"/cache")
			e.Setenv("HOME", os.Getenv("HOME"))
			return os.WriteFile(filepath.Join(e.WorkDir, "tickets.csv"), file, 0o600)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// traces DIR N waits until an evaluation has written N traces.
			"traces": func(ts *testscript.TestScript, _ bool, args []string) {
				n, _ := strconv.Atoi(args[1])
				for range 6000 {
					if data, _ := os.ReadFile(filepath.Join(ts.MkAbs(args[0]), eval.TracesFile)); bytes.Count(data, []byte("\n")) >= n {
						return
					}
					time.Sleep(10 * time.Millisecond)
				}
				ts.Fatalf("%s never had %d traces", args[0], n)
			},
		},
	})
}
