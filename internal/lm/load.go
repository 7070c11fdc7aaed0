package lm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"

	"golang.org/x/sync/errgroup"

	"flowcanvas/internal/hub"
	"flowcanvas/internal/kernel"
	"flowcanvas/internal/lm/tokenizer"
)

// Precision is the arithmetic that a model runs in.
type Precision string

// The precisions.
const (
	F32  Precision = "f32"  // float32 throughout
	BF16 Precision = "bf16" // BF16 weights, and BF16 products where the processor has them
	Int8 Precision = "int8" // 8-bit products and a float16 KV cache; it cannot be trained
)

// format is how a matrix is packed, given whether its file holds BF16.
func (p Precision) format(storedBF16 bool) kernel.Format {
	switch {
	case p == Int8:
		return kernel.Int8
	case p == BF16:
		return kernel.BF16
	case storedBF16:
		return kernel.WideBF16
	}
	return kernel.F32
}

// Options say how to load a model.
type Options struct {
	Precision Precision
	Training  bool // count what gradients need against memory
	Progress  hub.Progress
}

// Load reads a model from a folder, or by its Hugging Face name. It checks that
// the model is supported and fits in memory before it downloads any weights.
func Load(ctx context.Context, name string, opt Options) (*Model, error) {
	m, err := load(ctx, name, opt)
	if err != nil {
		return nil, fmt.Errorf("loading %s: %w", name, err)
	}
	return m, nil
}

func load(ctx context.Context, name string, opt Options) (*Model, error) {
	if !slices.Contains([]Precision{F32, BF16, Int8}, opt.Precision) {
		return nil, fmt.Errorf("unknown precision %q: use f32, bf16 or int8", opt.Precision)
	}
	repo, err := hub.Open(ctx, name, opt.Progress)
	if err != nil {
		return nil, err
	}
	data, err := readFile(ctx, repo, "config.json")
	if err != nil {
		return nil, err
	}
	config, err := parseConfig(data)
	if err != nil {
		return nil, err
	}
	cacheBytes, err := fitInMemory(ctx, config, opt)
	if err != nil {
		return nil, err
	}
	if err := fetchTokenizer(ctx, repo); err != nil {
		return nil, err
	}
	shards, err := fetchWeights(ctx, repo)
	if err != nil {
		return nil, err
	}

	m := &Model{Config: config, Name: name, Identity: repo.Identity(), precision: opt.Precision, cacheBytes: cacheBytes, arena: new(kernel.Arena)}
	var parts errgroup.Group
	parts.Go(func() (err error) {
		m.Tokenizer, err = tokenizer.Load(repo.Dir())
		return err
	})
	parts.Go(func() error {
		files, err := openTensors(shards...)
		if err != nil {
			return err
		}
		defer files.close()
		m.build(files)
		return files.err
	})
	if err := parts.Wait(); err != nil {
		return nil, err
	}
	if m.Tokenizer.Size() > m.Vocab {
		return nil, fmt.Errorf("the tokenizer has %d tokens but the model only %d", m.Tokenizer.Size(), m.Vocab)
	}
	return m, nil
}

func readFile(ctx context.Context, repo *hub.Repo, file string) ([]byte, error) {
	path, err := repo.Fetch(ctx, file)
	if err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

func fetchTokenizer(ctx context.Context, repo *hub.Repo) error {
	if _, err := repo.Fetch(ctx, "tokenizer.json"); err != nil {
		return err
	}
	for _, file := range []string{"tokenizer_config.json", "chat_template.jinja"} {
		if _, err := repo.Fetch(ctx, file); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// fetchWeights returns the paths of the one safetensors file, or of all its shards.
func fetchWeights(ctx context.Context, repo *hub.Repo) ([]string, error) {
	path, err := repo.Fetch(ctx, "model.safetensors")
	if !errors.Is(err, fs.ErrNotExist) {
		return []string{path}, err
	}
	const indexFile = "model.safetensors.index.json"
	data, indexErr := readFile(ctx, repo, indexFile)
	if errors.Is(indexErr, fs.ErrNotExist) {
		return nil, fmt.Errorf("no safetensors weights: %w", err)
	} else if indexErr != nil {
		return nil, indexErr
	}
	var index struct {
		Shards map[string]string `json:"weight_map"`
	}
	if err := json.Unmarshal(data, &index); err != nil {
		return nil, fmt.Errorf("%s: %w", indexFile, err)
	}
	shards := slices.Compact(slices.Sorted(maps.Values(index.Shards)))
	for i, shard := range shards {
		if shards[i], err = repo.Fetch(ctx, shard); err != nil {
			return nil, err
		}
	}
	return shards, nil
}
