// Package maas trains a selector, after MaAS. A controller reads a task's embedding and picks a
// block of operators in each of a few layers, or stops early. REINFORCE trains it on the reward,
// whose cost term teaches it to stop where more work does not pay.
package maas

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"flowcanvas/canvas"
	"flowcanvas/datasets"
	"flowcanvas/operators"
	"flowcanvas/optimize"
	"flowcanvas/policy"
)

const (
	layers      = 3
	tasks       = 6 // in a batch
	samples     = 4 // workflows for each task
	batches     = 5 // between validations
	rate        = 0.25
	featureNorm = 2  // the usual length of a task's features
	scaleTasks  = 48 // from which they are standardised
)

// Method trains a selector until the budget is spent. model names what embed runs.
func Method(model string, embed policy.Embedder) optimize.Method {
	return func(ctx context.Context, r *optimize.Run) error {
		last, err := r.Begin(ctx)
		if err != nil {
			return err
		}
		t := &trainer{Run: r, embed: remembering(embed), controller: policy.Controller{Layers: supernet(r, last.Graph)}}
		if err := t.initialise(ctx); err != nil {
			return err
		}
		for round := 1; ; round++ {
			for range batches {
				if err := t.step(ctx); err != nil {
					return err
				}
			}
			c := t.controller
			c.Weights = slices.Clone(c.Weights)
			last, err = r.Validate(ctx, optimize.Candidate{
				Key: optimize.Digest(c), Name: fmt.Sprintf("selector after %d batches", round*batches), Parent: last.Number,
				Policy: policy.Selector{Env: r.Env, Controller: c, Embed: t.embed},
				Save:   func(dir string) (policy.Manifest, error) { return c.Save(dir, model) },
			})
			if err != nil {
				return err
			}
		}
	}
}

// supernet lists each layer's blocks. The first layer answers, with the starting workflow as its
// first block. The others stop, act on a check, or format.
func supernet(r *optimize.Run, start canvas.Graph) [][]canvas.Graph {
	answers, follows := []canvas.Graph{start}, []canvas.Graph{{}}
	add := func(blocks *[]canvas.Graph, pieces ...string) {
		if slices.Contains(pieces, "") {
			return
		}
		g := r.Chain(pieces...)
		if !slices.ContainsFunc(*blocks, func(b canvas.Graph) bool { return optimize.Digest(b) == optimize.Digest(g) }) {
			*blocks = append(*blocks, g)
		}
	}
	for _, solver := range r.Named(operators.Solver) {
		if add(&answers, solver); r.First(operators.Checker) != "" {
			add(&follows, r.First(operators.Checker)+" ? "+solver)
		}
	}
	add(&answers, r.First(operators.Planner), r.First(operators.Solver))
	add(&answers, r.Vote())
	for _, checker := range r.Named(operators.Checker) {
		if reviser := r.First(operators.Reviser); reviser != "" {
			add(&follows, checker+" ? "+reviser)
		}
	}
	add(&follows, r.First(operators.Formatter))
	return append([][]canvas.Graph{answers}, slices.Repeat([][]canvas.Graph{follows}, layers-1)...)
}

type trainer struct {
	*optimize.Run
	embed      policy.Embedder
	controller policy.Controller
}

// initialise standardises the features, and has each later layer stop half of the time.
func (t *trainer) initialise(ctx context.Context) error {
	vectors, err := t.embedAll(ctx, t.Batch(scaleTasks))
	if err != nil {
		return err
	}
	c, size, n := &t.controller, len(vectors[0]), float64(len(vectors))
	c.Centre, c.Scale = make([]float32, size), make([]float32, size)
	for j := range size {
		var mean, variance float64
		for _, v := range vectors {
			mean += float64(v[j]) / n
		}
		for _, v := range vectors {
			variance += math.Pow(float64(v[j])-mean, 2) / n
		}
		if c.Centre[j] = float32(mean); variance > 1e-12 {
			c.Scale[j] = float32(featureNorm / math.Sqrt(variance*float64(size)))
		}
	}
	c.Weights = make([]float32, c.Size())
	for layer := 1; layer < layers; layer++ {
		stop := c.Row(layer, 0)
		for j := size; j < len(stop); j++ {
			stop[j] = float32(math.Log(float64(max(len(c.Layers[layer])-1, 1))))
		}
	}
	return nil
}

// step samples some workflows for each task of a batch, and climbs advantage·log p.
func (t *trainer) step(ctx context.Context) error {
	batch := t.Batch(tasks)
	vectors, err := t.embedAll(ctx, batch)
	if err != nil {
		return err
	}
	groups, paths := make([][]canvas.Graph, len(batch)), make([][][]policy.Decision, len(batch))
	for i := range batch {
		for range samples {
			g, path := t.controller.Choose(vectors[i], t.Pick)
			groups[i], paths[i] = append(groups[i], g), append(paths[i], path)
		}
	}
	rewards, err := t.TryGroups(ctx, batch, groups)
	for i := range rewards {
		for j, advantage := range optimize.Advantages(rewards[i]) {
			t.reinforce(paths[i][j], rate*advantage)
		}
	}
	return err
}

// reinforce adds a multiple of the gradient of a path's log-probability to the weights.
func (t *trainer) reinforce(path []policy.Decision, by float64) {
	for layer, d := range path {
		for block, chance := range d.Chances {
			slope, row := -chance, t.controller.Row(layer, block)
			if block == d.Block {
				slope++
			}
			for j, x := range d.Input {
				row[j] += float32(by*slope) * x
			}
		}
	}
}

func (t *trainer) embedAll(ctx context.Context, tasks []datasets.Task) ([][]float32, error) {
	vectors, tokens := make([][]float32, len(tasks)), make([]int, len(tasks))
	var all errgroup.Group
	for i, task := range tasks {
		all.Go(func() (err error) {
			vectors[i], tokens[i], err = t.embed(ctx, task.Problem)
			return err
		})
	}
	err := all.Wait()
	for _, n := range tokens {
		t.CountDesigner(n)
	}
	return vectors, err
}

// remembering embeds each problem once.
func remembering(embed policy.Embedder) policy.Embedder {
	type embedding struct {
		vector []float32
		tokens int
	}
	var known sync.Map
	return func(ctx context.Context, p datasets.Problem) ([]float32, int, error) {
		key := optimize.Digest(p)
		if e, ok := known.Load(key); ok {
			return e.(embedding).vector, e.(embedding).tokens, nil
		}
		vector, tokens, err := embed(ctx, p)
		if err == nil {
			known.Store(key, embedding{vector, tokens})
		}
		return vector, tokens, err
	}
}
