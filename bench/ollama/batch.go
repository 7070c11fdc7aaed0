package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"flowcanvas/bench/internal/summary"
	"flowcanvas/eval"
	"flowcanvas/executor/ollamatest"
	"flowcanvas/internal/kernel"
)

// batchContext holds the longest of the 64 prompts and the cap on its reply.
const batchContext = "OLLAMA_CONTEXT_LENGTH=1024"

// batch compares the times that `canvas eval` takes on GSM8K.
func (b bench) batch(ctx context.Context) ([]float64, error) {
	var ours, theirs []float64
	gsm8k := func(times *[]float64, side, executor string, env ...string) error {
		seconds, r, err := b.eval(ctx, env, "--executor", executor, "--data", "gsm8k:test", "--limit", strconv.Itoa(*limit), "--baseline", "cot")
		if err == nil {
			*times = append(*times, seconds)
			fmt.Printf("%s round %d: %s %.1f s, score %.3f, %.0f executor tokens\n", b.size, len(*times), side, seconds, r.Score, r.Tokens*float64(r.Tasks))
		}
		return err
	}
	for range cmp.Or(*rounds, 1) {
		if err := alone(func() error { return gsm8k(&ours, "canvas", "hf:"+b.model) }); err != nil {
			return nil, err
		}
		// On a CPU, Ollama is fastest with its default engine and no flash attention.
		if err := b.withOllama(ctx, []string{"OLLAMA_NUM_PARALLEL=16", "OLLAMA_FLASH_ATTENTION=0", batchContext}, func(s *ollamatest.Server) error {
			warm := len(s.Log())
			err := gsm8k(&theirs, "Ollama", "ollama:"+peerModel, "OLLAMA_HOST="+s.URL, batchContext)
			// A reply that the executor cuts short costs Ollama a second request, to count its prompt.
			fmt.Printf("  Ollama served %d requests for %d prompts\n", strings.Count(s.Log()[warm:], `"/api/chat"`), *limit)
			return err
		}); err != nil {
			return nil, err
		}
	}
	ratio := summary.Median(theirs) / summary.Median(ours)
	fmt.Printf("%s median: canvas %.1f s, Ollama %.1f s, ratio %.2f\n", b.size, summary.Median(ours), summary.Median(theirs), ratio)
	return []float64{ratio}, nil
}

// eval times `canvas eval` from start to exit, with an empty reply cache.
func (b bench) eval(ctx context.Context, env []string, args ...string) (seconds float64, result eval.Result, err error) {
	cache, err := os.MkdirTemp(b.dir, "cache")
	if err != nil {
		return 0, result, err
	}
	var progress bytes.Buffer
	cmd := exec.CommandContext(ctx, os.Getenv("CANVAS_BIN"), append([]string{"eval", "--json", "--cache-dir", cache, "--kernels", kernel.Name()}, args...)...)
	cmd.Env, cmd.Stderr = append(os.Environ(), env...), &progress
	start := time.Now()
	output, err := cmd.Output()
	seconds = time.Since(start).Seconds()
	var report struct{ Results [1]eval.Result }
	if err == nil {
		err = json.Unmarshal(output, &report)
	}
	if result = report.Results[0]; err == nil && result.Errors > 0 {
		err = fmt.Errorf("tasks failed: %v", result.ErrorCauses)
	}
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s", cmd, err, &progress)
	}
	return seconds, result, err
}
