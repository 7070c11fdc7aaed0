package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/tidwall/gjson"

	"flowcanvas/internal/job"
)

// private DIR checks that only its owner can read a folder or anything in it.
func private(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(filepath.Walk(ts.MkAbs(args[0]), func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			err = fmt.Errorf("%s has mode %v", path, info.Mode())
		}
		return err
	}))
}

// requestID is the same for a request on the wire and in a trace.
func requestID(request gjson.Result) string {
	return fmt.Sprint(request.Get("messages.#.content").Value(), request.Get("seed").Int())
}

// Each process has an empty cache, so only the trace can spare a call.
func TestABatchKilledFiftyTimesAnswersEachTaskOnce(t *testing.T) {
	const tasks, kills = 200, 50
	var mu sync.Mutex
	var finished map[string]bool // the calls in the trace when this process started
	asked := map[string]bool{}
	var countdown int
	var kill func()
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		id := requestID(gjson.ParseBytes(body))
		mu.Lock()
		if finished[id] && r.Header.Get("Authorization") == "Bearer "+fmt.Sprint(len(finished)) { // not a dead process's
			t.Errorf("a finished call was made again: %.300s", body)
		}
		asked[id] = true
		if countdown--; countdown == 0 {
			go kill()
		}
		mu.Unlock()
		time.Sleep(time.Millisecond)
		fmt.Fprintf(w, `{"choices":[{"message":{"content":"Answer: %d"},"finish_reason":"stop"}]}`, crc32.ChecksumIEEE([]byte(id)))
	}))
	defer model.Close()

	dir := t.TempDir()
	var file bytes.Buffer
	for i := range tasks {
		fmt.Fprintf(&file, "{\"id\": \"t%d\", \"problem\": \"What is %[1]d + 1?\"}\n", i)
	}
	if err := os.WriteFile(filepath.Join(dir, "tasks.jsonl"), file.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	events := func(out, kind string) (found []gjson.Result) {
		trace, _ := os.ReadFile(filepath.Join(dir, out, job.TraceFile))
		for line := range bytes.Lines(trace) {
			if bytes.HasSuffix(line, []byte("\n")) && bytes.HasPrefix(line, []byte(`{"event":"`+kind)) {
				found = append(found, gjson.ParseBytes(line))
			}
		}
		return found
	}
	program, _ := exec.LookPath("canvas")
	// run is killed a moment after that many requests, unless it is 0.
	run := func(out string, requests int, moment time.Duration, args ...string) ([]byte, error) {
		cmd := exec.CommandContext(t.Context(), program, append([]string{"run", "--json", "--cache-dir", t.TempDir()}, args...)...)
		var stdout bytes.Buffer
		mu.Lock()
		finished, countdown = map[string]bool{}, requests
		for _, call := range events(out, "call") {
			id := requestID(call.Get("request"))
			if finished[id] || !asked[id] {
				t.Errorf("recorded twice, or never made: %s", id)
			}
			finished[id] = true
		}
		cmd.Dir, cmd.Stdout, cmd.Env = dir, &stdout, []string{"OPENAI_BASE_URL=" + model.URL, "OPENAI_API_KEY=" + fmt.Sprint(len(finished))}
		kill = func() { time.AfterFunc(moment, func() { _ = cmd.Process.Kill() }) }
		err := cmd.Start()
		if mu.Unlock(); err == nil {
			err = cmd.Wait()
		}
		return stdout.Bytes(), err
	}
	start := strings.Fields("--executor openai:m --workflow [Custom,Custom,Custom,AnswerGenerate]->ScEnsemble->Review->Format --data tasks.jsonl --concurrency 4 --token-cap none --out")

	rng, args := rand.New(rand.NewPCG(8, 0)), append(start, "killed")
	for i := range kills {
		if _, err := run("killed", 1+rng.IntN(15), time.Duration(rng.IntN(1500))*time.Microsecond, args...); fmt.Sprint(err) != "signal: killed" {
			t.Fatalf("run %d ended with %v", i, err)
		}
		args = []string{"--resume", "killed"}
	}
	before := len(events("killed", "answer"))
	got, err := run("killed", 0, 0, args...)
	want, wantErr := run("whole", 0, 0, append(start, "whole")...)
	var r runReport
	if err != nil || wantErr != nil || json.Unmarshal(got, &r) != nil || r.Answered != tasks || before == 0 {
		t.Fatalf("%v, %v, %d answers before the last run: %s", err, wantErr, before, got)
	}
	if got, want := gjson.GetBytes(got, "answers").Raw, gjson.GetBytes(want, "answers").Raw; got != want {
		t.Errorf("the answers differ from an unbroken run's:\n%s\n%s", got, want)
	}
	if answers, calls := len(events("killed", "answer")), len(events("killed", "call")); answers != tasks || calls != len(events("whole", "call")) {
		t.Errorf("%d answers and %d calls are recorded", answers, calls)
	}
}

func TestRunSendsSpans(t *testing.T) {
	received := make(chan []byte, 16)
	services := http.NewServeMux()
	services.HandleFunc("/", mock)
	services.HandleFunc("POST /v1/traces", func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		received <- body
	})
	server := httptest.NewServer(services)
	defer server.Close()
	cmd := exec.CommandContext(t.Context(), "canvas", "run", "--no-store", "--executor", "openai:m", "--workflow", "Custom", "Who is Quillon?")
	cmd.Env = []string{"OPENAI_BASE_URL=" + server.URL + "/v1", "OTEL_EXPORTER_OTLP_ENDPOINT=" + server.URL}
	if out, err := cmd.CombinedOutput(); err != nil || len(received) != 1 {
		t.Fatalf("%v, after %d exports: %s", err, len(received), out)
	}
	spans := string(<-received)
	for text, want := range map[string]bool{"invoke_workflow Custom": true, "chat m": true, "gen_ai.usage.input_tokens": true, "Quillon": false, "Answer": false} {
		if strings.Contains(spans, text) != want {
			t.Errorf("%q: %q", text, spans)
		}
	}
}
