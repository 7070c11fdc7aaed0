package executor

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"

	"flowcanvas/internal/hub"
	"flowcanvas/internal/lm"
	"flowcanvas/internal/lm/tokenizer"
)

// localVersion changes when the same weights would give other replies.
const localVersion = 1

type local struct {
	model   *lm.Model
	sampler *lm.Sampler
}

// NewLocal loads a Hugging Face model or folder into this process, with 8-bit
// weights. Concurrent requests are batched, and share the prefixes of their prompts.
func NewLocal(ctx context.Context, name string, progress hub.Progress) (Executor, error) {
	model, err := lm.Load(ctx, name, lm.Options{Precision: lm.Int8, Progress: progress})
	if err != nil {
		return nil, err
	}
	return &local{model, model.NewSampler(nil)}, nil
}

func (l *local) Identity() string {
	return fmt.Sprintf("hf:%s int8 v%d", l.model.Identity, localVersion)
}

func (l *local) Complete(ctx context.Context, req Request) (Reply, error) {
	cut, err := req.ending()
	if err != nil {
		return Reply{}, err
	}
	tok, messages := l.model.Tokenizer, make([]tokenizer.Message, len(req.Messages))
	for i, m := range req.Messages {
		messages[i] = tokenizer.Message(m)
	}
	prompt, err := tok.Chat(messages)
	if err != nil {
		return Reply{}, err
	}
	room := min(l.model.Context-len(prompt), req.MaxTokens)
	if room < 1 {
		return Reply{}, fmt.Errorf("%w: %d tokens, where it holds %d", ErrTooLong, len(prompt), l.model.Context)
	}

	reply, text := Reply{PromptTokens: len(prompt)}, []byte(nil)
	err = l.sampler.Generate(ctx, lm.Generation{
		Prompt: prompt, Temperature: req.Temperature, Rand: rand.New(rand.NewPCG(uint64(req.Seed), promptHash(prompt))),
		Next: func(token int32, _ float32) lm.Continuation {
			reply.OutputTokens++
			ended := tok.IsControl(token)
			if piece := tok.Piece(token); !ended {
				if text = append(text, piece...); bytes.ContainsRune(piece, '\n') {
					_, ended = cut(string(text))
				}
			}
			reply.Truncated = !ended && reply.OutputTokens == room
			return lm.Continuation{Stop: ended || reply.Truncated}
		},
	})
	reply.Text, _ = cut(string(bytes.ToValidUTF8(text, []byte("\uFFFD"))))
	return reply, err
}

// promptHash gives each prompt its own random stream, so that samples with one
// seed are independent across tasks.
func promptHash(prompt []int32) (h uint64) {
	for _, token := range prompt {
		h = h*0x100000001b3 + uint64(token)
	}
	return h
}
