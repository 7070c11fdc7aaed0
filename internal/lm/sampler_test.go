package lm

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"testing"
)

func TestSamplesDoNotDependOnBatchingCacheOrThreads(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, p := range []Precision{F32, BF16, Int8} {
		m := tiny(t, "qwen3", p)
		runtime.GOMAXPROCS(1)
		want := playGroup(t, m.NewSampler(nil), 20, 1)
		for i, seq := range want[:4] {
			if alone := play(t, m.NewSampler(nil), seq.Tokens[:seq.Choices[0].At], uint64(i), 14, 1); !reflect.DeepEqual(alone, seq) {
				t.Errorf("%s: sequence %d differs when sampled alone", p, i)
			}
		}
		runtime.GOMAXPROCS(4)
		for _, budget := range []int{1000, 9, 1} { // the small ones evict and pre-empt
			s := m.NewSampler(nil)
			s.cache.budget = budget
			for range 2 {
				if !reflect.DeepEqual(playGroup(t, s, 20, 1), want) {
					t.Errorf("%s: samples differ with a cache of %d pages", p, budget)
				}
			}
			if s.Reset(); s.cache.held != 0 || len(s.cache.free) != s.cache.made || s.cache.made > max(budget, 5)+2 {
				t.Errorf("%s: budget %d: %d pages made, %d held, %d free", p, budget, s.cache.made, s.cache.held, len(s.cache.free))
			}
		}
	}
}

// The second request first waits for a page that the first is computing, while the
// third takes the memory that it needs.
func TestAWaitingRequestIsNotStarved(t *testing.T) {
	s := tiny(t, "llama", F32).NewSampler(nil)
	s.cache.budget = 20
	var queue []*request
	for _, prompt := range [][]int32{randomTokens(1, 20), append(randomTokens(1, 10), randomTokens(2, 400)...), randomTokens(3, 300)} {
		r := &request{ctx: t.Context(), tokens: prompt, done: make(chan struct{})}
		r.Next = func(int32, float32) Continuation {
			return Continuation{Stop: len(prompt) == 20 || len(r.tokens) > len(prompt)+5}
		}
		queue = append(queue, r)
	}
	for range 100 {
		queue = s.pass(queue)
	}
	if len(queue) > 0 {
		t.Errorf("%d requests are stuck", len(queue))
	}
}

func TestSharedPrefixesAreComputedOnce(t *testing.T) {
	trainer := must(NewTrainer(trained(tiny(t, "llama", F32), attentionTargets)))
	seqs := playGroup(t, trainer.Sampler, 12, 1)
	if want := splitBatches(seqs, math.MaxInt)[0].rows; trainer.record.used != want {
		t.Errorf("computed %d tokens for a tree of %d", trainer.record.used, want)
	}
}

func TestDraftsDoNotChangeTheText(t *testing.T) {
	m := tiny(t, "llama", F32)
	prompt := slices.Repeat(randomTokens(1, 9), 3)
	// A random model soon loops when greedy, so that drafts are often right.
	generate := func(s *Sampler, temperature float64) (tokens []int32) {
		err := s.Generate(t.Context(), Generation{
			Prompt: prompt, Temperature: temperature, Rand: rand.New(rand.NewPCG(1, 1)),
			Next: func(token int32, _ float32) Continuation {
				tokens = append(tokens, token)
				return Continuation{Stop: len(tokens) == 300}
			},
		})
		return must(tokens, err)
	}
	drafting, plain := m.NewSampler(nil), m.NewSampler(nil)
	plain.record = m.newTape(1, nil) // a recording sampler makes no drafts
	for _, temperature := range []float64{0, 0.1, 0} {
		if got, want := generate(drafting, temperature), generate(plain, temperature); !slices.Equal(got, want) {
			t.Errorf("temperature %v: got %v, want %v", temperature, got, want)
		}
	}
}

func TestDrawFollowsTheMaskedDistribution(t *testing.T) {
	rng, counts := rand.New(rand.NewPCG(1, 2)), [3]float64{}
	for range 4000 {
		i, _, _ := draw([]float32{0, 9, float32(math.Log(3) / 2)}, Legal{Except: []int32{1}}, 0.5, rng)
		counts[i]++
	}
	if counts[1] != 0 || math.Abs(counts[2]/4000-0.75) > 0.03 {
		t.Errorf("counts = %v, want a quarter, none and three quarters", counts)
	}
}

func TestGenerateStops(t *testing.T) {
	m := tiny(t, "llama", F32)
	m.Context = 40
	s, endless := m.NewSampler(nil), func(int32, float32) Continuation { return Continuation{} }
	for _, n := range []int{30, 41} {
		if err := s.Generate(t.Context(), Generation{Prompt: randomTokens(1, n), Next: endless}); !errors.Is(err, ErrContextFull) {
			t.Errorf("prompt of %d: %v", n, err)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	err := s.Generate(ctx, Generation{Prompt: []int32{1}, Next: func(int32, float32) Continuation { cancel(); return Continuation{} }})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}

	a := trained(m, attentionTargets)
	a.Update(func(params []float32) { params[0] = float32(math.NaN()) })
	if err := m.NewSampler(a).Generate(t.Context(), Generation{Prompt: []int32{1}, Next: endless}); err == nil || errors.Is(err, ErrContextFull) {
		t.Errorf("weights that are not numbers: %v", err)
	}
}
