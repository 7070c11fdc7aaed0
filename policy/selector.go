package policy

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"

	"gonum.org/v1/gonum/floats"

	"flowcanvas/canvas"
	"flowcanvas/datasets"
	"flowcanvas/env"
	"flowcanvas/internal/kernel"
	"flowcanvas/internal/lm"
	"flowcanvas/internal/rundir"
)

const (
	selectorFile    = "selector.json"
	selectorVersion = 1
	embeddedTokens  = 256 // of a task's start and end
)

// Embedder describes a problem by a vector, and says how many tokens it read. It is safe for concurrent use.
type Embedder func(ctx context.Context, p datasets.Problem) (vector []float32, tokens int, err error)

// NewEmbedder embeds with a frozen model.
func NewEmbedder(model *lm.Model) Embedder {
	sampler := model.NewSampler(nil)
	return func(ctx context.Context, p datasets.Problem) ([]float32, int, error) {
		tokens := model.Tokenizer.Encode("Task, " + string(p.Kind) + ": " + p.Text)
		if len(tokens) > embeddedTokens {
			tokens = slices.Delete(tokens, embeddedTokens/2, len(tokens)-embeddedTokens/2)
		}
		vector, err := sampler.Embed(ctx, tokens)
		return vector, len(tokens), err
	}
}

// Controller puts a workflow together from a task's embedding. Each layer adds one of its
// blocks, by a softmax over linear scores, and an empty block ends the workflow.
type Controller struct {
	Version int              `json:"version"`
	Layers  [][]canvas.Graph `json:"layers"`
	// The features are the embedding less Centre, times Scale.
	Centre []float32 `json:"centre"`
	Scale  []float32 `json:"scale"`
	// Weights has a row for each block of each layer. It weighs the features, and then which block came before.
	Weights []float32 `json:"weights"`
}

// Decision is one layer's choice.
type Decision struct {
	Input   []float32
	Chances []float64
	Block   int
}

// width is the length of a layer's rows.
func (c Controller) width(layer int) int {
	if layer == 0 {
		return len(c.Centre) + 1
	}
	return len(c.Centre) + len(c.Layers[layer-1])
}

// start is where a layer's rows begin in the weights.
func (c Controller) start(layer int) (n int) {
	for i, blocks := range c.Layers[:layer] {
		n += len(blocks) * c.width(i)
	}
	return n
}

// Size is how many weights the controller needs.
func (c Controller) Size() int { return c.start(len(c.Layers)) }

// Row returns the weights that score a block.
func (c Controller) Row(layer, block int) []float32 {
	return c.Weights[c.start(layer)+block*c.width(layer):][:c.width(layer)]
}

// Choose builds a workflow, with pick choosing among each layer's blocks by their chances. There
// is a decision for each layer that was reached.
func (c Controller) Choose(embedding []float32, pick func(chances []float64) int) (g canvas.Graph, decisions []Decision) {
	last := 0
	for i, blocks := range c.Layers {
		d := Decision{Input: make([]float32, c.width(i))}
		for j, x := range embedding {
			d.Input[j] = (x - c.Centre[j]) * c.Scale[j]
		}
		d.Input[len(embedding)+last] = 1
		for block := range blocks {
			d.Chances = append(d.Chances, float64(kernel.Dot(d.Input, c.Row(i, block))))
		}
		d.Block = pick(Softmax(d.Chances))
		decisions, last = append(decisions, d), d.Block
		if size := blocks[last].Size(); size == 0 || g.Size()+size > canvas.MaxOperators {
			break
		}
		g = g.Then(blocks[last])
	}
	return g, decisions
}

// Softmax turns scores into chances in place, and returns them.
func Softmax(scores []float64) []float64 {
	top, total := slices.Max(scores), 0.0
	for i, score := range scores {
		scores[i] = math.Exp(score - top)
		total += scores[i]
	}
	for i := range scores {
		scores[i] /= total
	}
	return scores
}

// Save writes the controller into a search's folder. model is what embeds its tasks.
func (c Controller) Save(dir, model string) (Manifest, error) {
	c.Version = selectorVersion
	return Manifest{Kind: SelectorKind, Model: model}, rundir.WriteJSON(filepath.Join(dir, selectorFile), c)
}

func readController(dir string) (c Controller, err error) {
	path := filepath.Join(dir, selectorFile)
	if err := rundir.ReadJSON(path, &c, &c.Version, selectorVersion); err != nil {
		return c, err
	}
	noBlocks := slices.ContainsFunc(c.Layers, func(blocks []canvas.Graph) bool { return len(blocks) == 0 })
	if len(c.Layers) == 0 || noBlocks || len(c.Scale) != len(c.Centre) || len(c.Weights) != c.Size() {
		return c, fmt.Errorf("%s: its weights do not fit its layers", path)
	}
	return c, nil
}

// Selector is the policy that uses its controller's likeliest workflow for each task.
type Selector struct {
	Env        *env.Env
	Controller Controller
	Embed      Embedder
}

// Play picks a workflow and runs it. The designer's tokens are those that were embedded.
func (s Selector) Play(ctx context.Context, task datasets.Task, _ *rand.Rand) (Episode, error) {
	embedding, tokens, err := s.Embed(ctx, task.Problem)
	if err != nil {
		return Episode{}, err
	} else if len(embedding) != len(s.Controller.Centre) {
		return Episode{}, errors.New("the selector was trained on the embeddings of another model")
	}
	g, _ := s.Controller.Choose(embedding, floats.MaxIdx)
	result, err := s.Env.Score(ctx, task, g)
	return Episode{result, tokens}, err
}
