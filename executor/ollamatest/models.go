package ollamatest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"

	"github.com/ollama/ollama/api"

	"flowcanvas/internal/hub"
)

// modelfile gives an import SmolLM2's ChatML template, with its default system
// message, and a thread for each core.
const modelfile = `FROM %s
PARAMETER num_thread %d
TEMPLATE """{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
SYSTEM You are a helpful AI assistant named SmolLM, trained by Hugging Face
`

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
	return s.Create(ctx, name, folder)
}

// Create makes the model called name from a SmolLM2 Instruct GGUF file or folder of safetensors.
func (s *Server) Create(ctx context.Context, name, weights string) error {
	weights, err := filepath.Abs(weights)
	if err != nil {
		return err
	}
	path := filepath.Join(s.dir, "Modelfile")
	if err := os.WriteFile(path, fmt.Appendf(nil, modelfile, weights, runtime.GOMAXPROCS(0)), 0o644); err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, "ollama", "create", name, "-f", path)
	cmd.Env = s.env
	return run(cmd)
}

// GGUF returns the path of a SmolLM2 Instruct model in a format such as Q8_0 or
// F32. Unless the folder keep has it already, it converts the model, which needs
// llama.cpp's llama-quantize on PATH.
func GGUF(ctx context.Context, keep, source, format string) (string, error) {
	path := filepath.Join(keep, filepath.Base(source)+"-"+format+".gguf")
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	if err := os.MkdirAll(keep, 0o755); err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(keep, "convert")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	s, err := Start(ctx, dir)
	if err != nil {
		return "", err
	}
	defer s.Close()
	if err := s.Import(ctx, "original", source); err != nil {
		return "", err
	}
	shown, err := s.Client.Show(ctx, &api.ShowRequest{Model: "original"})
	if err != nil {
		return "", err
	}
	blob := regexp.MustCompile(`(?m)^FROM (.+)`).FindStringSubmatch(shown.Modelfile)
	if blob == nil {
		return "", errors.New("ollama did not say where it keeps the weights")
	}
	// Ollama's import does not recognise SmolLM2's way of splitting text, and its default makes more tokens.
	const splitter = "tokenizer.ggml.pre=str:smollm"
	converted := filepath.Join(dir, "converted.gguf")
	if err := run(exec.CommandContext(ctx, "llama-quantize", "--override-kv", splitter, blob[1], converted, format)); err != nil {
		return "", err
	}
	return path, os.Rename(converted, path)
}

func run(cmd *exec.Cmd) error {
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, output[max(0, len(output)-500):])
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
