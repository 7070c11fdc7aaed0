package policy

import (
	"context"
	"errors"
	"math/rand/v2"
	"strings"

	"flowcanvas/actions"
	"flowcanvas/canvas"
	"flowcanvas/env"
	"flowcanvas/executor"
	"flowcanvas/internal/lm"
	"flowcanvas/internal/lm/tokenizer"
)

const (
	editorEdits        = 5
	editorPromptTokens = 40
	// EditorTokens is the most that an [Editor] writes.
	EditorTokens = 256
)

// Editor is a language model in this process that changes a given workflow. Like a
// [Designer] it can write only legal edits, but it writes them all in one reply, and nothing runs.
type Editor struct {
	env         *env.Env
	sampler     *lm.Sampler
	words       *lexicon
	temperature float64
}

// NewEditor returns an editor that uses an environment's operators.
func NewEditor(e *env.Env, sampler *lm.Sampler, temperature float64) *Editor {
	return &Editor{e, sampler, newLexicon(sampler.Model()), temperature}
}

// Edit replies to a chat with a few edits to g, one to a line. It can finish only on a
// graph that is wanted, though it may run out of edits first.
func (e *Editor) Edit(ctx context.Context, chat []executor.Message, g canvas.Graph, wanted func(canvas.Graph) bool, rng *rand.Rand) (reply executor.Reply, err error) {
	messages := make([]tokenizer.Message, len(chat))
	for i, m := range chat {
		messages[i] = tokenizer.Message(m)
	}
	var r Rollout
	if r.Tokens, err = e.words.Chat(messages); err != nil {
		return reply, err
	}
	prompt := len(r.Tokens)
	for n := 0; n < editorEdits && len(r.Tokens)-prompt < EditorTokens/2; n++ { // no edit takes the other half
		start := len(r.Tokens)
		t := newTurn(e.words, Style{PromptTokens: editorPromptTokens, OneTurn: true}, e.env.Edits(g, wanted(g)))
		if err := r.sample(ctx, e.sampler, t, e.temperature, rng); errors.Is(err, lm.ErrContextFull) {
			return reply, executor.ErrTooLong
		} else if err != nil {
			return reply, err
		}
		line := e.words.Decode(r.Tokens[start:])
		if g, err = e.env.Edit(g, line); err != nil || strings.TrimSpace(line) == string(actions.Finish) {
			break // a prompt's text may yet be refused, which the reader of the reply will report
		}
	}
	text := strings.ToValidUTF8(e.words.Decode(r.Tokens[prompt:]), "")
	return executor.Reply{Text: text, PromptTokens: prompt, OutputTokens: len(r.Tokens) - prompt}, nil
}
