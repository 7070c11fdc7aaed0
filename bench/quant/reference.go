package main

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"slices"

	"golang.org/x/sync/errgroup"

	"flowcanvas/internal/lm"
)

// reference is what llama-perplexity saves with --kl-divergence-base.
type reference struct {
	tokens      []int32
	predictions []prediction
}

// prediction is the float32 model's log-probability of each token after a prefix.
type prediction struct {
	prefix []int32
	scale  struct{ Step, Lowest float32 }
	steps  []uint16
}

func readReference(path string) (ref reference, err error) {
	f, err := os.Open(path)
	if err != nil {
		return ref, err
	}
	defer f.Close()
	read := func(into any) { err = cmp.Or(err, binary.Read(f, binary.NativeEndian, into)) }
	var header struct {
		Magic                 [8]byte
		Length, Vocab, Chunks int32
	}
	if read(&header); string(header.Magic[:]) != "_logits_" || header.Length != chunkTokens {
		return ref, fmt.Errorf("llama-perplexity saved an unknown header: %+v", header)
	}
	ref.tokens = make([]int32, header.Chunks*chunkTokens)
	read(ref.tokens)
	for chunk := range slices.Chunk(ref.tokens, chunkTokens) {
		for last := chunkTokens / 2; last < chunkTokens-1; last++ {
			p := prediction{prefix: chunk[:last+1], steps: make([]uint16, header.Vocab+header.Vocab%2)}
			read(&p.scale)
			read(p.steps)
			ref.predictions = append(ref.predictions, p)
		}
	}
	return ref, err
}

// divergence is the mean KL divergence of our sampler from the reference.
func (ref reference) divergence(ctx context.Context, name string, precision lm.Precision) (mean, standardError float64, err error) {
	model, err := lm.Load(ctx, name, lm.Options{Precision: precision})
	if err != nil {
		return 0, 0, err
	}
	sampler, each := model.NewSampler(nil), make([]float64, len(ref.predictions))
	var all errgroup.Group
	all.SetLimit(chunkTokens / 2)
	for i, p := range ref.predictions {
		all.Go(func() error {
			return sampler.Generate(ctx, lm.Generation{
				Prompt:  p.prefix,
				Observe: func(logits []float32) { each[i] = p.divergence(logits) },
				Next:    func(int32, float32) lm.Continuation { return lm.Continuation{Stop: true} },
			})
		})
	}
	err = all.Wait()
	n, square := float64(len(each)), 0.0
	for _, kl := range each {
		mean, square = mean+kl/n, square+kl*kl/n
	}
	return mean, math.Sqrt((square - mean*mean) / (n - 1)), err
}

// divergence leaves out tokens less likely than e⁻¹⁶, as llama-perplexity does.
func (p prediction) divergence(logits []float32) (kl float64) {
	top, sum := float64(slices.Max(logits)), 0.0
	for _, logit := range logits {
		sum += math.Exp(float64(logit) - top)
	}
	logSum := top + math.Log(sum)
	for i, logit := range logits {
		if want := float64(p.scale.Step*float32(p.steps[i]) + p.scale.Lowest); want > -16 {
			kl += math.Exp(want) * (want - (float64(logit) - logSum))
		}
	}
	return kl
}
