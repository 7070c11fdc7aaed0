// Package lm is the one transformer: it samples the designer, trains it, and
// serves as the in-process executor.
//
// A [Model] is a list of steps, each a fused operation with a forward and a
// backward rule. A [Sampler] runs the steps over batches of new tokens, against a
// cache that holds every shared prefix once. A [Trainer] makes the same steps the
// nodes of a gorgonia graph, and gets the gradient of an [Adapter] from it.
//
// A token's activations depend on its own sequence alone: not on batching, cache
// hits or thread count. So the sampler and the trainer agree bit for bit.
package lm

import (
	"fmt"
	"slices"

	"github.com/nlpodyssey/safetensors"

	"flowcanvas/internal/kernel"
	"flowcanvas/internal/lm/tokenizer"
)

// Model is a frozen Llama, Qwen2 or Qwen3 model. It is safe for concurrent use.
type Model struct {
	Config
	Name      string // as given to Load
	Identity  string // changes when the weights do
	Tokenizer *tokenizer.Tokenizer

	precision  Precision
	cacheBytes int // for each sampler
	arena      *kernel.Arena
	embedding  table
	steps      []step // step i reads slot i and writes slot i+1; slot 0 holds the embeddings
	linears    []*linear
	head       head
}

// step is one operation in the model.
type step struct {
	op
	width    int // of its result
	residual bool
}

const (
	stepsPerLayer = 8
	residualSpan  = 3 // a residual step i also adds slot i-3
)

// op is a fused operation on a matrix with one row for each token.
type op interface {
	// forward sets y to its result for x. Only linear steps take a residual.
	forward(p *pass, y, x, residual kernel.Mat)
	// backward overwrites x with its gradient, given the result's.
	backward(p *pass, dy, x kernel.Mat)
}

// build defines the transformer, and packs its weights from f.
func (m *Model) build(f *tensorFiles) {
	add := func(o op, width int) { m.steps = append(m.steps, step{op: o, width: width}) }
	project := func(prefix string, in int, parts ...projection) {
		l := m.newLinear(f, prefix, in, parts)
		add(l, l.out)
	}
	addResidual := func() { m.steps[len(m.steps)-1].residual = true }
	norm := func(name string, width int) rmsNorm { return rmsNorm{f.vector(name+".weight", width), m.Epsilon} }

	m.embedding = f.matrix("model.embed_tokens.weight", m.Vocab, m.Hidden)
	m.embedding.data = m.keep(m.embedding.data)
	for i := 0; i < m.Layers && f.err == nil; i++ {
		layer := fmt.Sprintf("model.layers.%d.", i)
		attn, mlp := layer+"self_attn.", layer+"mlp."
		heads := &attention{Config: m.Config, layer: i, pages: m.pageFormat()}
		if m.Type == "qwen3" {
			heads.queryNorm, heads.keyNorm = norm(attn+"q_norm", m.HeadDim), norm(attn+"k_norm", m.HeadDim)
		}

		add(norm(layer+"input_layernorm", m.Hidden), m.Hidden)
		project(attn, m.Hidden, projection{name: "q_proj", out: m.queryDim()}, projection{name: "k_proj", out: m.kvDim()}, projection{name: "v_proj", out: m.kvDim()})
		add(heads, m.queryDim())
		project(attn, m.queryDim(), projection{name: "o_proj", out: m.Hidden})
		addResidual()

		add(norm(layer+"post_attention_layernorm", m.Hidden), m.Hidden)
		project(mlp, m.Hidden, projection{name: "gate_proj", out: m.Intermediate}, projection{name: "up_proj", out: m.Intermediate})
		add(swiGLU{}, m.Intermediate)
		project(mlp, m.Intermediate, projection{name: "down_proj", out: m.Hidden})
		addResidual()
	}
	add(norm("model.norm", m.Hidden), m.Hidden)

	output := m.embedding
	if !m.Tied {
		output = f.matrix("lm_head.weight", m.Vocab, m.Hidden)
		output.data = m.keep(output.data)
	}
	if f.err == nil {
		m.head = newHead(output, m.pack(output))
	}
}

// keep copies data out of the checkpoint.
func (m *Model) keep(data []byte) []byte {
	kept := m.arena.Bytes(len(data))
	kernel.Split(len(data), 1, func(lo, hi int) { copy(kept[lo:hi], data[lo:hi]) })
	return kept
}

// pack stacks matrices of one width.
func (m *Model) pack(parts ...table) *kernel.Weights {
	rows := 0
	for _, t := range parts {
		rows += t.rows
	}
	storedBF16 := !slices.ContainsFunc(parts, func(t table) bool { return t.dtype != safetensors.BF16 })
	return m.arena.Pack(m.precision.format(storedBF16), rows, parts[0].cols, func(i int, dst []float32) {
		part := 0
		for ; i >= parts[part].rows; part++ {
			i -= parts[part].rows
		}
		parts[part].read(i, dst)
	})
}

func (m *Model) pageFormat() kernel.PageFormat {
	return kernel.PageFormat{Dim: m.HeadDim, Half: m.precision == Int8}
}

func (m *Model) slotWidth(slot int) int {
	if slot == 0 {
		return m.Hidden
	}
	return m.steps[slot-1].width
}
