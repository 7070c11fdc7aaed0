// Soak keeps canvas serve under a light but untidy load, and prints its memory,
// goroutines and open files as time passes. The executor is a mock.
//
//	go run ./bench/soak -canvas ./canvas -for 30m
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"time"
)

// idleTimeout is when the server should give up on an abandoned session.
const idleTimeout = 20 * time.Second

var (
	program  = flag.String("canvas", "canvas", "the program to run")
	duration = flag.Duration("for", 30*time.Minute, "how long the load lasts")
	rate     = flag.Int("rate", 10, "new connections a second")
)

func main() {
	flag.Parse()
	if err := soak(); err != nil {
		log.Fatal(err)
	}
}

func soak() (err error) {
	model := httptest.NewServer(http.HandlerFunc(complete))
	defer model.Close()
	cache, err := os.MkdirTemp("", "soak")
	if err != nil {
		return err
	}
	defer os.RemoveAll(cache)

	serve := exec.CommandContext(context.Background(), *program, "serve", "--listen", "127.0.0.1:0", "--json", "--exit-with-stdin",
		"--executor", "openai:mock", "--token-cap", "none", "--cache-dir", cache, "--idle-timeout", idleTimeout.String(), "--log-level", "error")
	serve.Env, serve.Stderr = append(os.Environ(), "OPENAI_BASE_URL="+model.URL+"/v1", "OPENAI_API_KEY=", "CANVAS_TOKEN="), os.Stderr
	stdin, inErr := serve.StdinPipe()
	stdout, outErr := serve.StdoutPipe()
	if err := errors.Join(inErr, outErr, serve.Start()); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, stdin.Close(), serve.Wait()) }()
	var ready struct{ URL string }
	if err := json.NewDecoder(stdout).Decode(&ready); err != nil {
		return err
	}
	return load(ready.URL)
}

func load(url string) error {
	fmt.Println("minutes\tconnections made\topen\tgoroutines\tfiles\theap goal MB\tresident MB\tCPU seconds")
	var clients sync.WaitGroup
	start, arrivals, made := time.Now(), time.Tick(time.Second/time.Duration(*rate)), 0
	const rows = 30
	for row := range rows + 1 {
		for ; time.Since(start) < *duration*time.Duration(row)/rows; made++ {
			<-arrivals
			n := made
			clients.Go(func() { visit(url, n) })
		}
		if err := report(url, start, made); err != nil {
			return err
		}
	}
	clients.Wait()
	time.Sleep(2 * time.Second) // for the last hang-ups
	fmt.Println("with no clients:")
	return report(url, start, made)
}

func report(url string, start time.Time, made int) error {
	request, err := http.NewRequestWithContext(context.Background(), http.MethodGet, url+"/metrics", nil)
	if err != nil {
		return err
	}
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	m := map[string]float64{}
	for line := range strings.Lines(string(text)) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		m[name], _ = strconv.ParseFloat(value, 64) // a comment has no value
	}
	fmt.Printf("%.0f\t%d\t%.0f\t%.0f\t%.0f\t%.0f\t%.0f\t%.1f\n", time.Since(start).Minutes(), made, m["canvas_connections"], m["go_goroutines"],
		m["process_open_fds"], m["go_memstats_next_gc_bytes"]/1e6, m["process_resident_memory_bytes"]/1e6, m["process_cpu_seconds_total"])
	return err
}

// complete is an OpenAI server that is sometimes slow and sometimes fails. Its replies are
// long, so that the cache fills its share of memory in the first minutes.
func complete(w http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body) // only then is a hang-up noticed
	switch rand.IntN(50) {
	case 0:
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	case 1:
		panic(http.ErrAbortHandler)
	case 2, 3, 4:
		select {
		case <-time.After(2 * time.Second):
		case <-r.Context().Done():
		}
	}
	fmt.Fprintf(w, `{"choices":[{"message":{"content":"%s\n`+"```python\\nprint(%d)\\n```"+`\nAnswer: 42"},"finish_reason":"stop"}],"usage":{"prompt_tokens":90,"completion_tokens":10}}`,
		strings.Repeat("Working. ", 1500), rand.Int())
}
