package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"flowcanvas/bench/internal/summary"
	"flowcanvas/datasets"
	"flowcanvas/executor/ollamatest"
	"flowcanvas/internal/lm"
	"flowcanvas/internal/lm/tokenizer"
)

const (
	promptTokens = 1450 // before the last problem, the instruction and the template
	replyTokens  = 128
	instruction  = "Now forget those problems. Write a long, detailed story about a lighthouse keeper and a storm at sea."
)

// timing is one reply. Its first token counts as the end of reading the prompt.
type timing struct {
	text             string
	prompt, reply    int
	reading, writing time.Duration
}

// speeds are one side's tokens a second in each round.
type speeds struct{ prompt, reply []float64 }

func (s *speeds) add(label string, t timing) error {
	if t.reply < replyTokens/2 {
		return fmt.Errorf("%s: the reply is too short to time: %q", label, t.text)
	}
	prompt, reply := float64(t.prompt)/t.reading.Seconds(), float64(t.reply-1)/t.writing.Seconds()
	s.prompt, s.reply = append(s.prompt, prompt), append(s.reply, reply)
	fmt.Printf("%s read %d tokens at %.0f/s, wrote %d at %.1f/s: %.50q\n", label, t.prompt, prompt, t.reply, reply, t.text)
	return nil
}

// single compares the speeds of reading one long prompt and of writing its reply.
func (b bench) single(ctx context.Context) ([]float64, error) {
	set, err := datasets.Load(ctx, "gsm8k:train", datasets.Options{Dir: os.Getenv("CANVAS_DATA_DIR"), CacheDir: b.dir})
	if err != nil {
		return nil, err
	}
	model, err := lm.Load(ctx, b.model, lm.Options{Precision: lm.Int8})
	if err != nil {
		return nil, err
	}
	var ours speeds
	var theirs [2]speeds // without and with flash attention, since neither is always faster
	var starts []float64
	next := 0
	for round := range cmp.Or(*rounds, 3) {
		text := ""
		for ; len(model.Tokenizer.Encode(text)) < promptTokens; next++ {
			text += set.Tasks[next%len(set.Tasks)].Problem.Text + "\n\n"
		}
		text += instruction
		label := fmt.Sprintf("%s round %d: ", b.size, round+1)

		sampler := model.NewSampler(nil)
		if _, err := generate(ctx, sampler, warmUp, 8); err != nil {
			return nil, err
		}
		if err := alone(func() error {
			t, err := generate(ctx, sampler, text, replyTokens)
			return cmp.Or(err, ours.add(label+"canvas", t))
		}); err != nil {
			return nil, err
		}
		for flash := range theirs {
			settings := []string{"OLLAMA_NUM_PARALLEL=1", "OLLAMA_CONTEXT_LENGTH=2048", fmt.Sprint("OLLAMA_FLASH_ATTENTION=", flash)}
			if err := b.withOllama(ctx, settings, func(s *ollamatest.Server) error {
				reply, m, err := chat(ctx, s, text, replyTokens)
				t := timing{reply, m.PromptEvalCount, m.EvalCount, m.PromptEvalDuration, m.EvalDuration}
				return cmp.Or(err, theirs[flash].add(fmt.Sprintf("%sOllama (flash attention %t)", label, flash == 1), t))
			}); err != nil {
				return nil, err
			}
		}
		seconds, err := b.start(ctx)
		if err != nil {
			return nil, err
		}
		starts = append(starts, seconds)
	}
	prompt := summary.Median(ours.prompt) / max(summary.Median(theirs[0].prompt), summary.Median(theirs[1].prompt))
	reply := summary.Median(ours.reply) / max(summary.Median(theirs[0].reply), summary.Median(theirs[1].reply))
	fmt.Printf("%s median: prompt ratio %.2f, generation ratio %.2f; canvas eval starts, writes a token and exits in %.2f s\n", b.size, prompt, reply, summary.Median(starts))
	return []float64{prompt, reply}, nil
}

// generate times a greedy reply.
func generate(ctx context.Context, sampler *lm.Sampler, text string, tokens int) (t timing, err error) {
	tok := sampler.Model().Tokenizer
	prompt, err := tok.Chat([]tokenizer.Message{{Role: "user", Content: text}})
	if err != nil {
		return t, err
	}
	var reply []int32
	start := time.Now()
	err = sampler.Generate(ctx, lm.Generation{Prompt: prompt, Next: func(token int32, _ float32) lm.Continuation {
		if reply = append(reply, token); len(reply) == 1 {
			t.reading = time.Since(start)
		}
		t.writing = time.Since(start) - t.reading
		return lm.Continuation{Stop: len(reply) == tokens || tok.IsControl(token)}
	}})
	t.text, t.prompt, t.reply = tok.Decode(reply), len(prompt), len(reply)
	return t, err
}

// start times a new process that loads the model and answers one short task with one token.
func (b bench) start(ctx context.Context) (float64, error) {
	task := filepath.Join(b.dir, "task.jsonl")
	if err := os.WriteFile(task, []byte(`{"problem": "What is 2 + 3?", "ground_truth": "5", "problem_type": "math"}`), 0o644); err != nil {
		return 0, err
	}
	seconds, _, err := b.eval(ctx, nil, "--executor", "hf:"+b.model, "--data", task, "--baseline", "direct", "--max-tokens", "1")
	return seconds, err
}
