// Command ollama times the in-process executor against Ollama with Q8_0 weights,
// on many prompts at once or, with -single, on one long prompt. The sides take
// turns, and neither runs while the other is timed. The last line is the lowest
// ratio of our median speed to Ollama's.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"flowcanvas/internal/kernel"
)

var (
	models = flag.String("models", "360M,1.7B", "sizes of SmolLM2 Instruct")
	rounds = flag.Int("rounds", 0, "timed rounds for each model (default 1, or 3 with -single)")
	limit  = flag.Int("limit", 64, "GSM8K prompts")
	single = flag.Bool("single", false, "time one long prompt and its reply")
	avx2   = flag.Bool("avx2", false, "hold both sides to AVX2")
)

// bench is the comparison on one model.
type bench struct {
	size, model string
	dir         string // temporary
}

func main() {
	log.SetFlags(0)
	flag.Parse()
	if err := compare(); err != nil {
		log.Fatal(err)
	}
}

func compare() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if os.Getenv("CANVAS_BIN") == "" || os.Getenv("CANVAS_DATA_DIR") == "" || os.Getenv("CANVAS_PEERS") == "" {
		return errors.New("set CANVAS_BIN, CANVAS_DATA_DIR and CANVAS_PEERS")
	}
	if *rounds < 0 || *limit < 1 {
		return errors.New("ask for at least one round and one prompt")
	}
	dir, err := os.MkdirTemp("", "bench-ollama")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if *avx2 {
		if err := errors.Join(kernel.Use("avx2"), holdOllamaToAVX2(dir)); err != nil {
			return err
		}
	}
	measure := bench.batch
	if *single {
		measure = bench.single
	}
	var all []float64
	for size := range strings.SplitSeq(*models, ",") {
		b := bench{size, "HuggingFaceTB/SmolLM2-" + size + "-Instruct", dir}
		if err := b.install(ctx); err != nil {
			return err
		}
		ratios, err := measure(b, ctx)
		if err != nil {
			return fmt.Errorf("%s: %w", size, err)
		}
		all = append(all, ratios...)
	}
	if disturbed {
		return errors.New("the machine was busy, so these ratios do not count")
	}
	fmt.Printf("%.2f\n", slices.Min(all))
	return nil
}
