// Package lmtest writes checkpoints with random weights, for tests.
package lmtest

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/nlpodyssey/safetensors"

	"flowcanvas/internal/kernel"
	"flowcanvas/internal/lm/tokenizer/tokenizertest"
)

// Architectures lists what Write can make.
var Architectures = []string{"llama", "qwen2", "qwen3"}

// Write makes a two-layer model in a temporary folder, and returns the folder.
// Qwen2 has biases and is saved in shards; Qwen3 has head norms, heads of its own
// width and an untied output.
func Write(t testing.TB, architecture string) string {
	return WriteSized(t, architecture, Size{Layers: 2, Hidden: 64, Inner: 96, Heads: 4, KVHeads: 2})
}

// Size is a model's shape. Vocab may exceed the tokenizer's.
type Size struct{ Layers, Hidden, Inner, Heads, KVHeads, Vocab int }

// Smol135M is the shape of the default designer.
var Smol135M = Size{Layers: 30, Hidden: 576, Inner: 1536, Heads: 9, KVHeads: 3, Vocab: 49152}

// WriteSized is [Write] for any size.
func WriteSized(t testing.TB, architecture string, size Size) string {
	t.Helper()
	dir, must := t.TempDir(), func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	vocab, err := tokenizertest.Write(dir)
	must(err)
	hidden, inner, heads, kvHeads, vocab := size.Hidden, size.Inner, size.Heads, size.KVHeads, max(vocab, size.Vocab)
	dim, qwen2, qwen3 := hidden/heads, architecture == "qwen2", architecture == "qwen3"
	if qwen3 {
		dim = 32
	}
	writeJSON := func(name string, v any) {
		data, err := json.Marshal(v)
		must(err)
		must(os.WriteFile(filepath.Join(dir, name), data, 0o600))
	}
	writeJSON("config.json", map[string]any{
		"model_type": architecture, "vocab_size": vocab, "hidden_size": hidden, "intermediate_size": inner,
		"num_hidden_layers": size.Layers, "num_attention_heads": heads, "num_key_value_heads": kvHeads, "head_dim": dim,
		"max_position_embeddings": 4096, "rms_norm_eps": 1e-5, "rope_theta": 1e4, "tie_word_embeddings": !qwen3,
	})

	rng, file := rand.New(rand.NewPCG(1, 2)), "model.safetensors"
	spread := float32(0.96 / math.Sqrt(float64(hidden)))
	files, index := map[string]map[string]safetensors.TensorView{}, map[string]string{}
	add := func(name string, mean float32, shape ...int) {
		count, dims := 1, []uint64(nil)
		for _, n := range shape {
			count, dims = count*n, append(dims, uint64(n))
		}
		data := make([]float32, count)
		for i := range data {
			data[i] = mean + spread*float32(rng.NormFloat64())
		}
		if qwen2 {
			file = fmt.Sprintf("model-%05d-of-00002.safetensors", 1+len(index)%2)
		}
		if files[file] == nil {
			files[file] = map[string]safetensors.TensorView{}
		}
		index[name] = file
		files[file][name], err = safetensors.NewTensorView(safetensors.F32, dims, kernel.Cast[byte](data))
		must(err)
	}
	add("model.embed_tokens.weight", 0, vocab, hidden)
	add("model.norm.weight", 1, hidden)
	if qwen3 {
		add("lm_head.weight", 0, vocab, hidden)
	}
	for i := range size.Layers {
		layer := fmt.Sprintf("model.layers.%d.", i)
		add(layer+"input_layernorm.weight", 1, hidden)
		add(layer+"post_attention_layernorm.weight", 1, hidden)
		for j, out := range []int{heads * dim, kvHeads * dim, kvHeads * dim} {
			name := layer + "self_attn." + "qkv"[j:j+1]
			add(name+"_proj.weight", 0, out, hidden)
			if qwen2 {
				add(name+"_proj.bias", 0, out)
			}
			if qwen3 && j < 2 {
				add(name+"_norm.weight", 1, dim)
			}
		}
		add(layer+"self_attn.o_proj.weight", 0, hidden, heads*dim)
		add(layer+"mlp.gate_proj.weight", 0, inner, hidden)
		add(layer+"mlp.up_proj.weight", 0, inner, hidden)
		add(layer+"mlp.down_proj.weight", 0, hidden, inner)
	}
	for name, tensors := range files {
		data, err := safetensors.Serialize(tensors, map[string]string{"format": "pt"})
		must(err)
		must(os.WriteFile(filepath.Join(dir, name), data, 0o600))
	}
	if qwen2 {
		writeJSON("model.safetensors.index.json", map[string]any{"metadata": struct{}{}, "weight_map": index})
	}
	return dir
}
