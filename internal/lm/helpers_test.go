package lm

import (
	"math"
	"math/rand/v2"
	"runtime"
	"sync"
	"testing"

	"flowcanvas/internal/kernel"
	"flowcanvas/internal/lm/lmtest"
)

var (
	attentionTargets = []string{"q_proj", "k_proj", "v_proj", "o_proj"}
	allTargets       = projections
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func tiny(t testing.TB, architecture string, p Precision) *Model {
	return must(Load(t.Context(), lmtest.Write(t, architecture), Options{Precision: p}))
}

// trained returns an adapter whose B is not zero.
func trained(m *Model, targets []string) *Adapter {
	rng := rand.New(rand.NewPCG(3, 4))
	a := must(m.NewAdapter(LoRA{Rank: 8, Alpha: 16, Targets: targets}, rng))
	a.Update(func(params []float32) {
		for i := range params {
			params[i] += float32(0.01 * rng.NormFloat64())
		}
	})
	return a
}

func randomTokens(seed uint64, n int) []int32 {
	rng, tokens := rand.New(rand.NewPCG(seed, 0)), make([]int32, n)
	for i := range tokens {
		tokens[i] = rng.Int32N(200)
	}
	return tokens
}

// play samples an episode that mixes open choices, narrow ones and forced tokens.
func play(t testing.TB, s *Sampler, prompt []int32, seed uint64, choices int, temperature float64) Sequence {
	legal := []Legal{{Only: []int32{5, 9, 70}}, {}, {Except: []int32{1, 2, 3}}}
	seq := Sequence{Tokens: append([]int32(nil), prompt...)}
	err := s.Generate(t.Context(), Generation{
		Prompt: prompt, Legal: legal[0], Temperature: temperature, Rand: rand.New(rand.NewPCG(seed, 1)),
		Next: func(token int32, logProb float32) Continuation {
			n := len(seq.Choices)
			seq.Choices = append(seq.Choices, Choice{At: len(seq.Tokens), Legal: legal[n%3], LogProb: logProb})
			next := Continuation{Stop: n+1 == choices, Legal: legal[(n+1)%3]}
			if n%4 == 0 {
				next.Forced = randomTokens(uint64(token), 7)
			}
			seq.Tokens = append(append(seq.Tokens, token), next.Forced...)
			return next
		},
	})
	if err != nil {
		t.Error(err)
	}
	return seq
}

// playGroup samples episodes concurrently from prompts that partly agree.
func playGroup(t testing.TB, s *Sampler, n int, temperature float64) []Sequence {
	seqs := make([]Sequence, n)
	var all sync.WaitGroup
	for i := range seqs {
		prompt := append(randomTokens(1, 45), randomTokens(uint64(i%3), 10+9*(i%3))...)
		all.Go(func() { seqs[i] = play(t, s, prompt, uint64(i), 14, temperature) })
	}
	all.Wait()
	return seqs
}

// weighted is an objective that uses both halves of every score.
func weighted(sequence int, scores []Score) (loss float64, grad []Score) {
	for i, s := range scores {
		g := Score{LogProb: float32((i+sequence)%3) - 0.7, Entropy: 0.3}
		loss, grad = loss+float64(g.LogProb*s.LogProb+g.Entropy*s.Entropy), append(grad, g)
	}
	return loss, grad
}

// allLogits returns the logits that follow each token.
func allLogits(m *Model, a *Adapter, tokens []int32) kernel.Mat {
	b := splitBatches([]Sequence{{Tokens: append(tokens, 0), Choices: []Choice{{At: len(tokens)}}}}, len(tokens))[0]
	tape := m.newTape(b.rows, nil)
	defer runtime.KeepAlive(tape)
	hidden := m.newPass(a, b.spans, tape.slots).forward()
	logits := kernel.NewMat(b.rows, m.Vocab)
	m.head.weights.Mul(logits, kernel.Mat{}, hidden)
	return logits
}

func largestGap(a, b []float32) (gap float64) {
	for i := range a {
		gap = max(gap, math.Abs(float64(a[i]-b[i])))
	}
	return gap
}

func relativeError(got, want []float32) float64 {
	var diff, size float64
	for i, w := range want {
		diff, size = diff+float64(got[i]-w)*float64(got[i]-w), size+float64(w)*float64(w)
	}
	return math.Sqrt(diff / size)
}
