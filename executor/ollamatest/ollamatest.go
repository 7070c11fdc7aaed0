// Package ollamatest runs a private Ollama server for tests and benchmarks. It
// needs `ollama` on PATH, in a version that imports safetensors on the CPU.
package ollamatest

import (
	"context"
	"errors"
	"fmt"
	"io"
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

	"flowcanvas/internal/hub"
)

// modelfile gives the import SmolLM2's ChatML template, with its default system
// message, so that prompts have the tokens that they have in process.
const modelfile = `FROM .
TEMPLATE """{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
SYSTEM You are a helpful AI assistant named SmolLM, trained by Hugging Face
`

// Server is a running Ollama server.
type Server struct {
	URL string // the value for OLLAMA_HOST; OPENAI_BASE_URL is URL + "/v1"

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
	log, err := os.Create(filepath.Join(dir, "server.log"))
	if err != nil {
		return nil, err
	}
	defer log.Close()

	s := &Server{URL: base.String(), dir: dir, exited: make(chan struct{})}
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
	for client := api.NewClient(base, http.DefaultClient); client.Heartbeat(ctx) != nil; time.Sleep(50 * time.Millisecond) {
		if ctx.Err() != nil {
			s.Close()
			output, _ := os.ReadFile(log.Name())
			return nil, fmt.Errorf("ollama serve did not start:\n%s", output)
		}
	}
	return s, nil
}

// Close stops the server and waits for it to exit.
func (s *Server) Close() {
	s.stop()
	<-s.exited
}

// Import creates the model called name, with 16-bit weights, from a SmolLM2
// Instruct model on Hugging Face or in a folder.
func (s *Server) Import(ctx context.Context, name, source string) error {
	repo, err := hub.Open(ctx, source, nil)
	if err != nil {
		return err
	}
	folder, err := os.MkdirTemp(s.dir, "import")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	for _, file := range []string{"config.json", "generation_config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"} {
		path, err := repo.Fetch(ctx, file)
		if err != nil {
			return err
		}
		if err := copyFile(filepath.Join(folder, file), path); err != nil { // Ollama refuses links
			return err
		}
	}
	if err := os.WriteFile(filepath.Join(folder, "Modelfile"), []byte(modelfile), 0o644); err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, "ollama", "create", name)
	cmd.Dir, cmd.Env = folder, s.env
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("ollama create: %w\n%s", err, output[max(0, len(output)-500):])
	}
	return nil
}

func copyFile(to, from string) error {
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close())
}
