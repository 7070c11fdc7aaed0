// Package ollamatest runs a private Ollama server for tests and benchmarks. It
// needs `ollama` on PATH, in a version that imports safetensors on the CPU.
package ollamatest

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/ollama/ollama/api"
)

const logFile = "server.log"

// Server is a running Ollama server.
type Server struct {
	URL    string // the value for OLLAMA_HOST; OPENAI_BASE_URL is URL + "/v1"
	Client *api.Client

	dir    string
	env    []string
	stop   context.CancelFunc
	exited chan struct{}
}

// Start runs a server on a free loopback port, with its models and log in dir,
// until ctx ends or it is closed. Settings look like "OLLAMA_NUM_PARALLEL=16".
func Start(ctx context.Context, dir string, settings ...string) (*Server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	base := &url.URL{Scheme: "http", Host: listener.Addr().String()}
	listener.Close()
	log, err := os.Create(filepath.Join(dir, logFile))
	if err != nil {
		return nil, err
	}
	defer log.Close()

	s := &Server{URL: base.String(), Client: api.NewClient(base, http.DefaultClient), dir: dir, exited: make(chan struct{})}
	s.env = slices.Concat(os.Environ(), settings, []string{
		"OLLAMA_HOST=" + s.URL, "HOME=" + dir, "OLLAMA_MODELS=" + filepath.Join(dir, "models"), "OLLAMA_NO_CLOUD=1",
	})
	ctx, s.stop = context.WithCancel(ctx)
	cmd := exec.CommandContext(ctx, "ollama", "serve")
	cmd.Env, cmd.Stdout, cmd.Stderr = s.env, log, log
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) } // so that it stops its runners
	cmd.WaitDelay = 10 * time.Second
	if err := cmd.Start(); err != nil {
		s.stop()
		return nil, err
	}
	go func() {
		_ = cmd.Wait()
		s.stop()
		close(s.exited)
	}()

	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for ; s.Client.Heartbeat(ctx) != nil; time.Sleep(50 * time.Millisecond) {
		if ctx.Err() != nil {
			s.Close()
			return nil, fmt.Errorf("ollama serve did not start:\n%s", s.Log())
		}
	}
	return s, nil
}

// Close stops the server and waits for it to exit.
func (s *Server) Close() {
	s.stop()
	<-s.exited
}

// Log returns what the server and its runners have printed so far.
func (s *Server) Log() string {
	output, _ := os.ReadFile(filepath.Join(s.dir, logFile))
	return string(output)
}
