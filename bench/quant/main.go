// Command quant measures how far 8-bit arithmetic moves a model's predictions: the
// mean KL divergence per token from the float32 model, of our Int8 and of
// llama.cpp's Q8_0. The last line is Q8_0's divergence divided by our largest.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"syscall"

	"flowcanvas/executor/ollamatest"
	"flowcanvas/internal/kernel"
	"flowcanvas/internal/lm"
)

// chunkTokens is the length of each piece of text. Its second half is scored.
const chunkTokens = 512

func main() {
	log.SetFlags(0)
	size := flag.String("model", "360M", "size of SmolLM2 Instruct")
	chunks := flag.Int("chunks", 4, "pieces of text, each of 512 tokens")
	flag.Parse()
	if err := compare("HuggingFaceTB/SmolLM2-"+*size+"-Instruct", *chunks); err != nil {
		log.Fatal(err)
	}
}

func compare(model string, chunks int) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if os.Getenv("CANVAS_DATA_DIR") == "" || os.Getenv("CANVAS_PEERS") == "" || chunks < 1 {
		return errors.New("set CANVAS_DATA_DIR and CANVAS_PEERS, and ask for at least one chunk")
	}
	dir, err := os.MkdirTemp("", "bench-quant")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	textFile, referenceFile := filepath.Join(dir, "text"), filepath.Join(dir, "reference")
	if err := writeText(textFile, os.Getenv("CANVAS_DATA_DIR")); err != nil {
		return err
	}
	perplexity := func(format string, args ...string) ([]byte, error) {
		weights, err := ollamatest.GGUF(ctx, filepath.Join(os.Getenv("CANVAS_PEERS"), "gguf"), model, format)
		if err != nil {
			return nil, err
		}
		cmd := exec.CommandContext(ctx, "llama-perplexity", append([]string{
			"--model", weights, "--kl-divergence-base", referenceFile, "--device", "none", "--flash-attn", "off", "--no-warmup",
			"--ctx-size", strconv.Itoa(chunkTokens), "--batch-size", strconv.Itoa(chunkTokens), "--threads", strconv.Itoa(runtime.GOMAXPROCS(0)),
		}, args...)...)
		output, err := cmd.CombinedOutput()
		if err != nil {
			err = fmt.Errorf("%s: %w\n%s", cmd, err, output)
		}
		return output, err
	}

	if _, err := perplexity("F32", "--file", textFile, "--no-escape", "--chunks", strconv.Itoa(chunks), "--cache-type-k", "f32", "--cache-type-v", "f32"); err != nil {
		return err
	}
	ref, err := readReference(referenceFile)
	if err != nil {
		return err
	}
	fmt.Printf("%s: mean KL from llama.cpp's float32, at %d of %d tokens\n", model, len(ref.predictions), len(ref.tokens))
	measure := func(precision lm.Precision) (float64, error) {
		kl, standardError, err := ref.divergence(ctx, model, precision)
		if err == nil {
			fmt.Printf("canvas %s, %s: %.6f ± %.6f\n", precision, kernel.Name(), kl, standardError)
		}
		return kl, err
	}
	if _, err := measure(lm.F32); err != nil { // shows how much is not due to 8 bits
		return err
	}
	ours, err := measure(lm.Int8)
	if err == nil && kernel.Name() != "avx2" && kernel.Use("avx2") == nil { // the one set that rounds more coarsely
		var coarse float64
		coarse, err = measure(lm.Int8)
		ours = max(ours, coarse)
	}
	if err != nil {
		return err
	}

	// From 32 tokens up, a build with BLAS would widen the weights and multiply
	// in float32. Below that it runs Q8_0's own 8-bit products, as Ollama always does.
	output, err := perplexity("Q8_0", "--kl-divergence", "--ubatch-size", "16")
	if err != nil {
		return err
	}
	found := regexp.MustCompile(`Mean +KLD: +(\S+) +± +(\S+)`).FindSubmatch(output)
	if found == nil {
		return fmt.Errorf("llama-perplexity gave no divergence:\n%s", output)
	}
	theirs, err := strconv.ParseFloat(string(found[1]), 64)
	if err != nil {
		return err
	}
	fmt.Printf("llama.cpp Q8_0: %s ± %s\n%.2f\n", found[1], found[2], theirs/ours)
	return nil
}
