//go:build real

package main

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"flowcanvas/internal/lm/lmtest"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// A trial is a command that writes to the folder "out", and the result that it must reach whatever befalls it.
type trial struct {
	*testing.T
	command []string
	results []string // the files of out that are compared
	want    map[string]string
	calls   int64 // that an unbroken run makes

	dir     string
	server  *httptest.Server
	asked   atomic.Int64
	trouble atomic.Pointer[http.HandlerFunc] // if set, it answers in the executor's place
}

// eachCommand runs a test on train and on eval, in an empty folder, once an unbroken run has shown the result.
func eachCommand(t *testing.T, steps, tasks int, test func(*trial)) {
	data := filepath.Join(t.TempDir(), "tasks.jsonl")
	var lines []byte
	for i := range tasks {
		lines = fmt.Appendf(lines, `{"problem": "Is %d odd?", "ground_truth": %d, "problem_type": "math"}`+"\n", i, i%2)
	}
	must(0, os.WriteFile(data, lines, 0o600))
	model := lmtest.WriteSized(t, "llama", lmtest.Size{Layers: 1, Hidden: 32, Inner: 32, Heads: 1, KVHeads: 1})
	for name, tr := range map[string]*trial{
		"train": {
			command: append(strings.Fields("train --warm-steps 2 --tasks 2 --group 2 --max-turns 4 --eval-tasks 0 --steps"), fmt.Sprint(steps), "--designer", model),
			results: []string{"metrics.jsonl", "episodes.jsonl", "adapter/adapter_model.safetensors", "adapter/trained-on.json", "warm-start/adapter_model.safetensors"},
		},
		"eval": {
			command: strings.Fields("eval --workflow Plan->Custom->Verify?Revise:done --baseline cot --baseline self-consistency"),
			results: []string{"traces.jsonl", "tasks.jsonl", "report.json"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			tr.T, tr.dir, tr.server = t, t.TempDir(), httptest.NewServer(tr)
			defer func() { tr.server.Close() }()
			tr.command = append(tr.command, "--data", data, "--executor", "openai:m", "--token-cap", "none", "--concurrency", "4", "--out", "out")
			tr.finish()
			tr.want, tr.calls, tr.dir = tr.result(), tr.asked.Swap(0), t.TempDir()
			test(tr)
		})
	}
}

func (tr *trial) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	if tr.asked.Add(1); tr.trouble.Load() != nil {
		(*tr.trouble.Load())(w, r)
	} else {
		guess(w, r)
	}
}

// guess is an executor that is right half of the time, and always alike on one request.
func guess(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	fmt.Fprintf(w, `{"choices":[{"message":{"content":"Answer: %d"},"finish_reason":"stop"}]}`, crc32.ChecksumIEEE(body)>>8%2)
}

// troubleAfter has a handler stand in for the executor after so many more requests. The channel closes when it first does.
func (tr *trial) troubleAfter(requests int64, trouble http.HandlerFunc) <-chan struct{} {
	var seen atomic.Int64
	begun := make(chan struct{})
	tr.trouble.Store(new(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		n := seen.Add(1)
		if n == requests+1 {
			close(begun)
		}
		if n > requests {
			trouble(w, r)
		} else {
			guess(w, r)
		}
	})))
	return begun
}

func hang(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

func (tr *trial) path(name string) string { return filepath.Join(tr.dir, name) }

// canvas finds no Python, so that it starts quickly.
func (tr *trial) canvas(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(tr.Context(), "canvas", args...)
	cmd.Dir, cmd.Stderr = tr.dir, new(bytes.Buffer)
	cmd.Env = []string{"OPENAI_BASE_URL=" + tr.server.URL, "CANVAS_CACHE_DIR=" + tr.path("cache")}
	return cmd
}

// next resumes the work or, if it never got as far as its settings, starts it.
func (tr *trial) next() *exec.Cmd {
	if exists(tr.path("out/config.json")) {
		return tr.canvas(tr.command[0], "--resume", "out")
	}
	return tr.canvas(tr.command...)
}

func (tr *trial) finish() {
	tr.Helper()
	if cmd := tr.next(); cmd.Run() != nil {
		tr.Fatalf("%v: %s", cmd.ProcessState, cmd.Stderr)
	}
}

// fails expects a command to have ended with status 1, and to have said why.
func (tr *trial) fails(cmd *exec.Cmd, err error, why string) {
	tr.Helper()
	if fmt.Sprint(err) != "exit status 1" || !regexp.MustCompile(why).MatchString(fmt.Sprint(cmd.Stderr)) {
		tr.Fatalf("got %v, want %q: %s", err, why, cmd.Stderr)
	}
}

// incidental matches what depends on the clock or on what the cache held.
var incidental = regexp.MustCompile(`"\w*(seconds|latency|paid)\w*": ?(\{[^}]*\}|[-+.e\d]+)`)

func (tr *trial) result() map[string]string {
	files := map[string]string{}
	for _, name := range tr.results {
		files[name] = incidental.ReplaceAllString(string(must(os.ReadFile(tr.path("out/"+name)))), "")
	}
	for name := range tr.files("out") {
		files["has "+name] = ""
	}
	return files
}

// recovers ends any trouble, finishes the work and compares it with the unbroken run's.
func (tr *trial) recovers() {
	tr.Helper()
	tr.trouble.Store(nil)
	tr.finish()
	got := tr.result()
	for _, name := range slices.Sorted(maps.Keys(got)) {
		if want, ok := tr.want[name]; !ok || got[name] != want {
			tr.Errorf("unlike an unbroken run: %s", name)
		}
	}
}

// files reads all that a folder holds.
func (tr *trial) files(folder string) map[string][]byte {
	files, root := map[string][]byte{}, os.DirFS(tr.path(folder))
	must(0, fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name], err = fs.ReadFile(root, name)
		}
		return err
	}))
	return files
}

// logged is the size of the log that grows as work is finished.
func (tr *trial) logged() int64 {
	info, err := os.Stat(tr.path("out/" + tr.results[0]))
	if err != nil {
		return 0
	}
	return info.Size()
}

func (tr *trial) await(done func() bool) {
	tr.Helper()
	for start := time.Now(); !done(); time.Sleep(time.Millisecond) {
		if time.Since(start) > time.Minute {
			tr.Fatal("no progress in a minute")
		}
	}
}
