package grpo

import (
	"cmp"
	"flag"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"flowcanvas/internal/kernel"
	"flowcanvas/internal/lm"
	"flowcanvas/internal/lm/lmtest"
)

var (
	benchPrompt = flag.Int("prompt", 340, "BenchmarkGroupStep: tokens in the prompt")
	benchGroup  = flag.Int("group", 8, "BenchmarkGroupStep: completions")
	benchRandom = flag.Bool("generated", false, "BenchmarkGroupStep: random weights of the same shape, and no download")
)

// BenchmarkGroupStep is the step that bench/trl gives TRL: SmolLM2-135M-Instruct,
// one prompt, completions of exactly 128 tokens from the whole vocabulary, LoRA
// rank 16 on q, k, v and o, β 0 and one AdamW update. It downloads the model.
func BenchmarkGroupStep(b *testing.B) {
	const length = 128
	must(0, kernel.Use(cmp.Or(os.Getenv("CANVAS_KERNELS"), kernel.Name())))
	name := "HuggingFaceTB/SmolLM2-135M-Instruct"
	if *benchRandom {
		name = lmtest.WriteSized(b, "llama", lmtest.Smol135M)
	}
	model := must(lm.Load(b.Context(), name, lm.Options{Precision: lm.BF16, Training: true}))
	config, rng := Defaults(), rand.New(rand.NewPCG(1, 2))
	l := must(NewLearner(config, must(model.NewAdapter(attentionLoRA(16), rng))))
	text := strings.Repeat("A baker sells twelve loaves a day, and keeps three for the school. ", *benchPrompt)
	prompt := model.Tokenizer.Encode(text)[:*benchPrompt]

	var sampling time.Duration
	step := func() {
		start := time.Now()
		samples, rewards := make([]sample, *benchGroup), make([]float64, *benchGroup)
		var all sync.WaitGroup
		for i := range samples {
			s := &samples[i]
			s.Tokens, rewards[i] = slices.Clone(prompt), rng.Float64()
			g := lm.Generation{Prompt: prompt, Temperature: 1, Rand: rand.New(rand.NewPCG(rng.Uint64(), 0))}
			g.Next = func(token int32, logProb float32) lm.Continuation {
				s.Choices, s.Tokens = append(s.Choices, lm.Choice{At: len(s.Tokens), LogProb: logProb}), append(s.Tokens, token)
				return lm.Continuation{Stop: len(s.Choices) == length}
			}
			all.Go(func() { must(0, l.Generate(b.Context(), g)) })
		}
		all.Wait()
		sampling += time.Since(start)
		for i, advantage := range TokenLoss.groupAdvantages(rewards) {
			samples[i].Advantages = slices.Repeat([]float64{advantage}, length)
		}
		if stats := must(l.learn(b.Context(), samples, 1e-5, 0)); stats.LogProbGap > 1e-4 || stats.GradNorm == 0 {
			b.Fatalf("the step went wrong: %+v", stats)
		}
	}
	step() // as on TRL's side, the first step is not timed
	sampling = 0
	for b.Loop() {
		step()
	}
	var usage syscall.Rusage
	must(0, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	unit := map[string]float64{"linux": 1024, "darwin": 1}[runtime.GOOS]
	b.ReportMetric(float64(usage.Maxrss)*unit/1e9, "peak-GB")
	b.ReportMetric(sampling.Seconds()/float64(b.N), "sampling-s/op")
}
