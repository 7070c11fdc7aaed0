package lm

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"path/filepath"

	"github.com/nlpodyssey/safetensors"

	"flowcanvas/internal/hub"
	"flowcanvas/internal/kernel"
	"flowcanvas/internal/rundir"
)

// companionFiles are copied beside merged weights, if the base model has them.
var companionFiles = []string{"tokenizer.json", "tokenizer_config.json", "chat_template.jinja", "special_tokens_map.json", "generation_config.json", "LICENSE"}

// SaveMerged writes the model with the adapter added to its weights, as a Hugging Face
// folder in dir, which must exist. The adapted matrices are float32, since BF16 would
// round much of a small change away. The other tensors are copied as they are.
func (a *Adapter) SaveMerged(ctx context.Context, dir string) error {
	repo, err := hub.Open(ctx, a.model.Name, nil)
	if err != nil {
		return err
	}
	if err := copyCompanions(ctx, repo, dir); err != nil {
		return err
	}
	shards, err := fetchWeights(ctx, repo)
	if err != nil {
		return err
	}
	base, err := openTensors(shards...)
	if err != nil {
		return err
	}
	defer base.close()
	tensors := map[string]safetensors.View{}
	for p := range a.all {
		for i, part := range p.parts {
			name := part.path + ".weight"
			tensors[name] = mergedMatrix{base.matrix(name, part.out, p.in), p, i}
		}
	}
	if base.err != nil {
		return base.err
	}
	for name, tensor := range base.unread {
		tensors[name] = tensor
	}
	return rundir.WriteStream(filepath.Join(dir, "model.safetensors"), func(w io.Writer) error {
		return safetensors.SerializeToWriter(tensors, map[string]string{"format": "pt"}, w)
	})
}

// copyCompanions also writes a config that has transformers load the weights as float32.
func copyCompanions(ctx context.Context, repo *hub.Repo, dir string) error {
	for _, name := range companionFiles {
		data, err := readFile(ctx, repo, name)
		if err == nil {
			err = rundir.Write(filepath.Join(dir, name), data)
		} else if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return err
		}
	}
	data, err := readFile(ctx, repo, "config.json")
	if err != nil {
		return err
	}
	var config map[string]json.RawMessage
	if err := json.Unmarshal(data, &config); err != nil {
		return err
	}
	config["dtype"], config["torch_dtype"] = []byte(`"float32"`), []byte(`"float32"`) // transformers 5's name, and 4's
	return rundir.WriteJSON(filepath.Join(dir, "config.json"), config)
}

// mergedMatrix is W + scale·B·A, worked out when it is written so that one is in memory at a time.
type mergedMatrix struct {
	base  table
	patch *patch
	part  int
}

func (m mergedMatrix) DType() safetensors.DType { return safetensors.F32 }

func (m mergedMatrix) Shape() []uint64 { return []uint64{uint64(m.base.rows), uint64(m.base.cols)} }

func (m mergedMatrix) DataLen() uint64 {
	return uint64(m.base.rows*m.base.cols) * safetensors.F32.Size()
}

func (m mergedMatrix) Data() []byte {
	p, data := m.patch, make([]float32, m.base.rows*m.base.cols)
	a, b := p.a(p.params), p.b(p.params, m.part)
	kernel.AsMat(data, m.base.rows, m.base.cols).Each(func(i int, row []float32) {
		m.base.read(i, row)
		for r := range p.rank {
			kernel.Combine(row, 1, row, p.scale()*b.Row(r)[i], a.Row(m.part*p.rank+r))
		}
	})
	return kernel.Cast[byte](data)
}
