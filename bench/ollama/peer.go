package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"

	"github.com/ollama/ollama/api"

	"flowcanvas/executor/ollamatest"
	"flowcanvas/internal/kernel"
)

const (
	peerModel = "peer"
	warmUp    = "Name three rivers."
)

// install makes the model's Q8_0 weights Ollama's peerModel.
func (b bench) install(ctx context.Context) error {
	weights, err := ollamatest.GGUF(ctx, filepath.Join(os.Getenv("CANVAS_PEERS"), "gguf"), b.model, "Q8_0")
	if err != nil {
		return err
	}
	server, err := ollamatest.Start(ctx, b.dir)
	if err != nil {
		return err
	}
	defer server.Close()
	if err := server.Create(ctx, peerModel, weights); err != nil {
		return err
	}
	if _, _, err = chat(ctx, server, warmUp, 1); err != nil {
		return err
	}
	// The runner's log says what it really uses.
	found := regexp.MustCompile(`(?s)loaded CPU backend from \S*/(\S+).* NumThreads:(\d+)`).FindStringSubmatch(server.Log())
	if found == nil {
		return fmt.Errorf("ollama's log names no CPU library and thread count:\n%s", server.Log())
	}
	library, threads := found[1], found[2]
	if threads != strconv.Itoa(runtime.GOMAXPROCS(0)) || *avx2 && library != avx2Library {
		return fmt.Errorf("ollama runs %s on %s threads, which is not what was asked", library, threads)
	}
	fmt.Printf("%s on %s threads: canvas with %s, Ollama with %s\n", b.size, threads, kernel.Name(), library)
	return nil
}

// withOllama calls use with a new server whose model is loaded and warm, and has seen no other prompt.
func (b bench) withOllama(ctx context.Context, settings []string, use func(*ollamatest.Server) error) error {
	return alone(func() error {
		server, err := ollamatest.Start(ctx, b.dir, settings...)
		if err != nil {
			return err
		}
		defer server.Close()
		if _, _, err := chat(ctx, server, warmUp, 8); err != nil {
			return err
		}
		warm := len(server.Log())
		if err := use(server); err != nil {
			return err
		}
		if strings.Contains(server.Log()[warm:], "starting runner") {
			return errors.New("ollama loaded the model again while it was timed")
		}
		return nil
	})
}

// chat returns a greedy reply.
func chat(ctx context.Context, server *ollamatest.Server, text string, tokens int) (reply string, metrics api.Metrics, err error) {
	err = server.Client.Chat(ctx, &api.ChatRequest{
		Model: peerModel, Messages: []api.Message{{Role: "user", Content: text}}, Stream: new(false), Truncate: new(false), Shift: new(false),
		Options: map[string]any{"num_predict": tokens, "temperature": 0, "repeat_penalty": 1},
	}, func(r api.ChatResponse) error {
		reply, metrics = r.Message.Content, r.Metrics
		return nil
	})
	return reply, metrics, err
}

const avx2Library = "libggml-cpu-haswell.so"

// holdOllamaToAVX2 puts a copy of Ollama first on PATH. Ollama loads the best CPU
// library that lies beside its binary, and the copy has only the one for AVX2.
func holdOllamaToAVX2(dir string) error {
	binary, err := exec.LookPath("ollama")
	if err != nil {
		return err
	}
	if binary, err = filepath.EvalSymlinks(binary); err != nil {
		return err
	}
	program, err := os.ReadFile(binary)
	if err != nil {
		return err
	}
	bin, prefix := filepath.Join(dir, "bin"), filepath.Dir(filepath.Dir(binary))
	err = errors.Join(os.Mkdir(bin, 0o755), os.MkdirAll(filepath.Join(dir, "lib", "ollama"), 0o755),
		os.WriteFile(filepath.Join(bin, "ollama"), program, 0o755))
	for _, pattern := range []string{"lib/*.so*", "lib/ollama/libggml-base*", "lib/ollama/" + avx2Library} {
		libraries, _ := filepath.Glob(filepath.Join(prefix, pattern))
		for _, library := range libraries {
			err = errors.Join(err, os.Symlink(library, filepath.Join(dir, strings.TrimPrefix(library, prefix))))
		}
	}
	return errors.Join(err, os.Setenv("PATH", bin+string(filepath.ListSeparator)+os.Getenv("PATH")))
}
