package lm

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
)

// Config is what we use of a Hugging Face config.json.
type Config struct {
	Type         string  `json:"model_type"`
	Vocab        int     `json:"vocab_size"`
	Hidden       int     `json:"hidden_size"`
	Intermediate int     `json:"intermediate_size"`
	Layers       int     `json:"num_hidden_layers"`
	Heads        int     `json:"num_attention_heads"`
	KVHeads      int     `json:"num_key_value_heads,omitempty"`
	HeadDim      int     `json:"head_dim,omitempty"`
	Context      int     `json:"max_position_embeddings"`
	Epsilon      float32 `json:"rms_norm_eps"`
	Tied         bool    `json:"tie_word_embeddings"`
	DType        string  `json:"dtype,omitempty"`
	Rope         Rope    `json:"rope_parameters"`
}

// Rope holds the settings of the rotary position embedding.
type Rope struct {
	Type            string  `json:"rope_type"`
	Theta           float64 `json:"rope_theta"`
	Factor          float64 `json:"factor,omitempty"`
	LowFreqFactor   float64 `json:"low_freq_factor,omitempty"`
	HighFreqFactor  float64 `json:"high_freq_factor,omitempty"`
	OriginalContext float64 `json:"original_max_position_embeddings,omitempty"`
}

// maxDimension bounds every size in a config, far above any real model's.
const maxDimension = 1 << 20

// parseConfig reads the layouts of transformers 4 and 5, and refuses whatever
// this package would compute wrongly.
func parseConfig(data []byte) (Config, error) {
	file := struct {
		Config
		Activation   string          `json:"hidden_act"`
		Sliding      bool            `json:"use_sliding_window"`
		Quantization json.RawMessage `json:"quantization_config"`
		OldDType     string          `json:"torch_dtype"`
		OldTheta     float64         `json:"rope_theta"`
		OldRope      struct {
			Rope
			Kind string `json:"type"`
		} `json:"rope_scaling"`
	}{Config: Config{Epsilon: 1e-6}, Activation: "silu", OldTheta: 10000}
	err := json.Unmarshal(data, &file)
	c := file.Config
	if c.Type != "" && !slices.Contains([]string{"llama", "qwen2", "qwen3"}, c.Type) {
		return c, fmt.Errorf("unsupported architecture %q: canvas runs llama, qwen2 and qwen3", c.Type)
	}
	if err != nil {
		return c, fmt.Errorf("config.json: %w", err)
	}
	c.Rope = cmp.Or(c.Rope, file.OldRope.Rope)
	c.Rope.Type = cmp.Or(c.Rope.Type, file.OldRope.Kind, "default")
	c.Rope.Theta = cmp.Or(c.Rope.Theta, file.OldTheta)
	c.DType = cmp.Or(c.DType, file.OldDType)
	c.KVHeads = cmp.Or(c.KVHeads, c.Heads)
	c.HeadDim = cmp.Or(c.HeadDim, c.Hidden/max(c.Heads, 1))

	sizes := []int{c.Vocab, c.Hidden, c.Intermediate, c.Layers, c.Heads, c.KVHeads, c.HeadDim}
	switch {
	case c.Type == "":
		return c, errors.New("config.json has no model_type")
	case slices.Min(sizes) < 1 || slices.Max(sizes) > maxDimension || c.Context < 1 || c.Heads%c.KVHeads != 0 || c.HeadDim%2 != 0:
		return c, errors.New("config.json has a missing or impossible size")
	case file.Activation != "silu":
		return c, fmt.Errorf("unsupported activation %q", file.Activation)
	case file.Sliding:
		return c, errors.New("sliding-window attention is unsupported")
	case len(file.Quantization) > 0 && string(file.Quantization) != "null":
		return c, errors.New("quantized checkpoints are unsupported: use the original weights")
	case c.Rope.Type != "default" && c.Rope.Type != "llama3":
		return c, fmt.Errorf("unsupported rope scaling %q", c.Rope.Type)
	}
	return c, nil
}

func (c Config) queryDim() int { return c.Heads * c.HeadDim }

func (c Config) kvDim() int { return c.KVHeads * c.HeadDim }

// weights counts the values in the projections and the output head.
func (c Config) weights() float64 {
	perLayer := 2*float64(c.queryDim()+c.kvDim()) + 3*float64(c.Intermediate)
	return float64(c.Hidden) * (float64(c.Layers)*perLayer + float64(c.Vocab))
}

// frequencies returns each rotary pair's angle per position, rounded as transformers does.
func (c Config) frequencies() []float32 {
	r, freqs := c.Rope, make([]float32, c.HeadDim/2)
	for i := range freqs {
		f := float64(1 / float32(math.Pow(r.Theta, float64(float32(2*i)/float32(c.HeadDim)))))
		if r.Type == "llama3" {
			// Long waves are slowed by Factor, short ones not at all, with a ramp between.
			ramp := min(max((r.OriginalContext*f/(2*math.Pi)-r.LowFreqFactor)/(r.HighFreqFactor-r.LowFreqFactor), 0), 1)
			f *= ramp + (1-ramp)/r.Factor
		}
		freqs[i] = float32(f)
	}
	return freqs
}
