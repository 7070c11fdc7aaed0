package lm

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"
	"github.com/nlpodyssey/safetensors"

	"flowcanvas/internal/kernel"
)

// The files of a PEFT adapter folder.
const (
	AdapterConfigFile  = "adapter_config.json"
	adapterWeightsFile = "adapter_model.safetensors"
)

type peftConfig struct {
	Type        string  `json:"peft_type"`
	Task        string  `json:"task_type"`
	Base        string  `json:"base_model_name_or_path"`
	Rank        int     `json:"r"`
	Alpha       float64 `json:"lora_alpha"`
	Targets     any     `json:"target_modules"`
	Dropout     float64 `json:"lora_dropout"`
	Bias        string  `json:"bias"`
	FanInFanOut bool    `json:"fan_in_fan_out"`
	Inference   bool    `json:"inference_mode"`
	RSLoRA      bool    `json:"use_rslora"`
}

// harmlessSettings are PEFT's settings that we implement, that the saved tensors
// already reflect, or that count only when another, refused one is set.
var harmlessSettings = []string{
	"peft_type", "peft_version", "task_type", "base_model_name_or_path", "revision", "auto_mapping", "inference_mode",
	"r", "lora_alpha", "lora_dropout", "use_rslora", "target_modules", "exclude_modules", "layers_to_transform",
	"layers_pattern", "megatron_core", "qalora_group_size",
}

func tensorNames(p projection) (a, b string) {
	return "base_model.model." + p.path + ".lora_A.weight", "base_model.model." + p.path + ".lora_B.weight"
}

// Save writes the adapter into dir, which it creates, as PEFT would.
func (a *Adapter) Save(dir string) error {
	tensors, targets := map[string]safetensors.TensorView{}, map[string]bool{}
	for p := range a.all {
		for i, part := range p.parts {
			nameA, nameB := tensorNames(part)
			b := kernel.NewMat(part.out, a.rank)
			transpose(b, p.b(a.params, i))
			for name, m := range map[string]kernel.Mat{nameA: p.a(a.params).Slice(i*a.rank, (i+1)*a.rank), nameB: b} {
				view, err := safetensors.NewTensorView(safetensors.F32, []uint64{uint64(m.Rows), uint64(m.Cols)}, kernel.Cast[byte](m.Data[:m.Rows*m.Cols]))
				if err != nil {
					return err
				}
				tensors[name] = view
			}
			targets[part.name] = true
		}
	}
	weights, err := safetensors.Serialize(tensors, map[string]string{"format": "pt"})
	if err != nil {
		return err
	}
	config, err := json.MarshalIndent(peftConfig{
		Type: "LORA", Task: "CAUSAL_LM", Base: a.model.Name, Rank: a.rank, Alpha: a.alpha,
		Targets: slices.Sorted(maps.Keys(targets)), Bias: "none", Inference: true,
	}, "", "  ")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	if err := renameio.WriteFile(filepath.Join(dir, adapterWeightsFile), weights, 0o600, renameio.WithTempDir(dir)); err != nil {
		return err
	}
	return renameio.WriteFile(filepath.Join(dir, AdapterConfigFile), config, 0o600, renameio.WithTempDir(dir))
}

// AdapterBase returns the name of the model that the PEFT folder was trained on.
func AdapterBase(dir string) (string, error) {
	c, err := readPEFTConfig(dir)
	return c.Base, err
}

func readPEFTConfig(dir string) (peftConfig, error) {
	path := filepath.Join(dir, AdapterConfigFile)
	c := peftConfig{Rank: 8, Alpha: 8}
	data, err := os.ReadFile(path)
	if err != nil {
		return c, err
	}
	var settings map[string]any
	for _, into := range []any{&c, &settings} {
		if err := json.Unmarshal(data, into); err != nil {
			return c, fmt.Errorf("%s: %w", path, err)
		}
	}
	if c.Type != "LORA" {
		return c, fmt.Errorf("%s: unsupported adapter type %q", path, c.Type)
	}
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		value := fmt.Sprint(settings[name])
		plain := slices.Contains([]string{"<nil>", "false", "none", "map[]", "[]"}, value) ||
			name == "init_lora_weights" && (value == "true" || value == "gaussian")
		if !plain && !slices.Contains(harmlessSettings, name) {
			return c, fmt.Errorf("%s: unsupported setting %s: %s", path, name, value)
		}
	}
	return c, nil
}

// LoadAdapter reads a PEFT folder. It refuses any variant of LoRA, and any tensor,
// that it would otherwise have to ignore.
func (m *Model) LoadAdapter(dir string) (*Adapter, error) {
	c, err := readPEFTConfig(dir)
	if err != nil {
		return nil, err
	}
	if c.RSLoRA {
		c.Alpha *= math.Sqrt(float64(c.Rank))
	}
	a, err := m.readAdapter(filepath.Join(dir, adapterWeightsFile), c)
	if err != nil {
		return nil, fmt.Errorf("loading adapter %s onto %s: %w", dir, m.Name, err)
	}
	return a, nil
}

func (m *Model) readAdapter(path string, c peftConfig) (*Adapter, error) {
	f, err := openTensors(path)
	if err != nil {
		return nil, err
	}
	defer f.close()
	a, err := m.zeroAdapter(LoRA{Rank: c.Rank, Alpha: c.Alpha}, func(p projection) bool {
		name, _ := tensorNames(p)
		return f.has(name)
	})
	if err != nil {
		return nil, err
	}
	read := func(name string, dst kernel.Mat) kernel.Mat {
		t := f.matrix(name, dst.Rows, dst.Cols)
		for i := range t.rows {
			t.read(i, dst.Row(i))
		}
		return dst
	}
	a.Update(func(params []float32) {
		for p := range a.all {
			for i, part := range p.parts {
				nameA, nameB := tensorNames(part)
				read(nameA, p.a(params).Slice(i*a.rank, (i+1)*a.rank))
				transpose(p.b(params, i), read(nameB, kernel.NewMat(part.out, a.rank)))
			}
		}
	})
	if f.err == nil && len(f.unread) > 0 {
		return nil, fmt.Errorf("unexpected tensor %s", slices.Min(slices.Collect(maps.Keys(f.unread))))
	}
	return a, f.err
}

func transpose(dst, m kernel.Mat) {
	for i := range m.Rows {
		for j, v := range m.Row(i) {
			dst.Row(j)[i] = v
		}
	}
}
