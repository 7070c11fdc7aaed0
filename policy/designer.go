package policy

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"flowcanvas/datasets"
	"flowcanvas/env"
	"flowcanvas/internal/lm"
	"flowcanvas/internal/lm/tokenizer"
)

// Style is how a designer may write its turns.
type Style struct {
	ThinkTokens  int  `json:"think_tokens"`   // the longest reflection; 0 forbids it
	PromptTokens int  `json:"prompt_tokens"`  // the longest prompt of its own; 0 forbids them
	NoActionMask bool `json:"no_action_mask"` // sample from the whole vocabulary
	// OneTurn has the designer write the whole workflow as one message, an action to a
	// line, with no observation after the first.
	OneTurn bool `json:"one_turn,omitempty"`
}

// maxTextTokens keeps free text within what the canvas accepts.
const maxTextTokens = 256

// Validate names a setting that is out of range.
func (s Style) Validate() error {
	if min(s.ThinkTokens, s.PromptTokens) < 0 || max(s.ThinkTokens, s.PromptTokens) > maxTextTokens {
		return fmt.Errorf("think-tokens and prompt-tokens must be from 0 to %d", maxTextTokens)
	}
	if s.OneTurn && s.NoActionMask {
		return errors.New("one-turn needs the action mask")
	}
	return nil
}

// Designer is a language model in this process that edits the canvas.
type Designer struct {
	Env         *env.Env
	Sampler     *lm.Sampler
	Temperature float64 // 0 is greedy
	style       Style
	words       *lexicon
}

// NewDesigner returns a greedy designer.
func NewDesigner(e *env.Env, sampler *lm.Sampler, style Style) *Designer {
	return &Designer{Env: e, Sampler: sampler, style: style, words: newLexicon(sampler.Model())}
}

// Rollout is an episode with all that a trainer needs of it.
type Rollout struct {
	Episode
	// Sequence is the transcript, as the very tokens that were sampled and appended.
	lm.Sequence
	TurnOf []int // the turn of each choice
	// Lessons has what a [Teacher] who watched would have chosen, as each choice's Target.
	Lessons []lm.Choice
	played  *env.Episode
	advice  *env.Advice // on the turn being written
	watched odds        // the teacher's, for that turn
}

// Grades grades the graph after each edit.
func (r Rollout) Grades(ctx context.Context) ([]env.EditGrade, error) { return r.played.Grades(ctx) }

// Play designs a workflow for the task.
func (d *Designer) Play(ctx context.Context, task datasets.Task, rng *rand.Rand) (Episode, error) {
	r, err := d.Rollout(ctx, task, rng)
	return r.Episode, err
}

// Rollout is Play for a trainer.
func (d *Designer) Rollout(ctx context.Context, task datasets.Task, rng *rand.Rand) (Rollout, error) {
	return d.rollout(ctx, d.Env, task, func(r *Rollout, t *turn) error { return r.sample(ctx, d.Sampler, t, d.Temperature, rng) })
}

// sample appends a turn that a model writes.
func (r *Rollout) sample(ctx context.Context, sampler *lm.Sampler, t *turn, temperature float64, rng *rand.Rand) error {
	r.Tokens = append(r.Tokens, t.forced()...)
	if t.done {
		return nil
	}
	return sampler.Generate(ctx, lm.Generation{
		Prompt: r.Tokens, Legal: t.legal, Temperature: temperature, Rand: rng, Observe: t.steer(r.advice),
		Next: func(token int32, logProb float32) lm.Continuation {
			forced := r.choose(t, token, lm.Choice{LogProb: logProb})
			return lm.Continuation{Stop: t.done, Forced: forced, Legal: t.legal}
		},
	})
}

// choose records a choice, and appends the token and whatever must follow it.
func (r *Rollout) choose(t *turn, token int32, c lm.Choice) (forced []int32) {
	c.At, c.Legal, c.Aside = len(r.Tokens), t.legal, t.aside
	r.Choices = append(r.Choices, c)
	if c.Target = r.watched.target(t); c.Target != nil {
		r.Lessons = append(r.Lessons, c)
	}
	t.take(token)
	forced = t.forced()
	r.Tokens = append(append(r.Tokens, token), forced...)
	return forced
}

// rollout plays an episode as one growing sequence, in which write appends each turn.
func (d *Designer) rollout(ctx context.Context, e *env.Env, task datasets.Task, write func(*Rollout, *turn) error) (r Rollout, err error) {
	tok := d.words.Tokenizer
	ep, seen, err := e.Start(ctx, task)
	r.played = ep
	defer func() {
		r.Result = ep.Result()
		r.DesignerTokens = len(r.Tokens) + r.GuideTokens
	}()
	if err != nil {
		return r, err
	}
	if r.Tokens, err = tok.Chat([]tokenizer.Message{{Role: "system", Content: e.Instructions()}, {Role: "user", Content: seen.Text}}); err != nil {
		return r, err
	}
	for n := 0; ; n++ {
		t, start := newTurn(d.words, d.style, ep.Legal()), len(r.Tokens)
		r.advice = seen.Advice
		if err := write(&r, t); errors.Is(err, lm.ErrContextFull) {
			r.Tokens, r.Choices = r.Tokens[:start], r.Choices[:len(r.TurnOf)]
			r.Lessons = slices.DeleteFunc(r.Lessons, func(c lm.Choice) bool { return c.At >= start })
			_, err = ep.Truncate(ctx, env.TokenLimit)
			return r, err
		} else if err != nil {
			return r, err
		}
		for len(r.TurnOf) < len(r.Choices) {
			r.TurnOf = append(r.TurnOf, n)
		}
		if seen, err = ep.Step(ctx, tok.Decode(r.Tokens[start:len(r.Tokens)-1])); err != nil || seen.Done {
			return r, err
		}
		if d.style.OneTurn {
			continue
		}
		feedback, err := tok.NextTurn(seen.Text)
		if err != nil {
			return r, err
		}
		r.Tokens = append(r.Tokens, feedback...)
	}
}
