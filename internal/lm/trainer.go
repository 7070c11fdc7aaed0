package lm

import (
	"context"
	"errors"
	"fmt"
	"runtime"

	"flowcanvas/internal/kernel"
)

// Sequence is a run of tokens and the places where the policy chose one. No other
// token is scored, so no other carries loss.
type Sequence struct {
	Tokens  []int32
	Choices []Choice // in order
}

// Choice is one decision of the policy.
type Choice struct {
	At      int // the index of the chosen token
	Legal   Legal
	LogProb float32 // according to the sampler
	// Target, if set, is a distribution over Legal.Only. The choice's score is then
	// the log-probability expected under it, whatever token is at At.
	Target []float32
	// Aside is how many tokens at the end of Legal.Only the entropy leaves out. It is
	// then that of the other tokens among themselves.
	Aside int
}

// Score is what the model thinks of a choice, or a gradient with respect to that.
type Score struct{ LogProb, Entropy float32 }

// Objective returns one sequence's share of the loss, and its gradient with
// respect to each score.
type Objective func(sequence int, scores []Score) (loss float64, grad []Score)

// Trainer computes gradients of one adapter.
type Trainer struct {
	// Sampler samples the current policy. It leaves its activations with the trainer,
	// so a batch that it has just drawn, if it fits, needs no second forward pass.
	*Sampler
	batchRows int
	spare     *tape // for passes that need no gradient
	scratch   kernel.Scratch
}

// NewTrainer returns a trainer for an adapter.
func NewTrainer(a *Adapter) (*Trainer, error) {
	m, rowBytes := a.model, 0
	if m.precision == Int8 {
		return nil, errors.New("an int8 model cannot be trained")
	}
	for slot := range len(m.steps) + 1 {
		if slot < stepsPerLayer || m.keeps(slot, a) {
			rowBytes += 4 * m.slotWidth(slot)
		}
	}
	t := &Trainer{Sampler: m.NewSampler(a), batchRows: min(max(tapeBytes/rowBytes, 1), 4096)}
	t.resize(t.batchRows)
	return t, nil
}

func (t *Trainer) resize(rows int) {
	t.record, t.spare = t.model.newTape(rows, t.adapter), t.model.newTape(rows, nil)
}

// Adapter returns the adapter being trained.
func (t *Trainer) Adapter() *Adapter { return t.adapter }

// Update lets change rewrite the adapter's parameters.
func (t *Trainer) Update(change func(params []float32)) {
	t.forget()
	t.adapter.Update(change)
}

func (t *Trainer) forget() {
	t.Reset()
	t.record.used = 0
}

// Scores returns the score of every choice under any adapter of the same model.
func (t *Trainer) Scores(ctx context.Context, a *Adapter, seqs []Sequence, temperature float64) ([][]Score, error) {
	scores := make([][]Score, len(seqs))
	err := t.eachBatch(ctx, seqs, func(b *batch, _ bool) error {
		p := t.model.newPass(a, b.spans, t.spare.window(0, b.rows))
		j := t.newJudge(b, temperature)
		defer t.scratch.Reset()
		j.forward(p.forward())
		for i, s := range j.bySequence {
			scores[i] = s
		}
		return nil
	})
	return scores, err
}

// Gradient returns the loss of seqs and its gradient with respect to the adapter's
// parameters. A token that several sequences share is computed once.
func (t *Trainer) Gradient(ctx context.Context, seqs []Sequence, temperature float64, objective Objective) (loss float64, gradient []float32, err error) {
	defer t.forget() // the backward pass overwrites the activations
	gradient = make([]float32, len(t.adapter.params))
	err = t.eachBatch(ctx, seqs, func(b *batch, only bool) error {
		recorded := only && t.record.used <= t.record.rows() && b.moveTo(t.cache.tapeRows, t.record.used)
		p := t.model.newPass(t.adapter, b.spans, t.record.window(0, b.rows))
		defer t.scratch.Reset()
		part, err := differentiate(p, recorded, t.newJudge(b, temperature), objective, gradient)
		loss += part
		return err
	})
	return loss, gradient, err
}

// eachBatch cuts seqs into batches that fit the tape, and says whether there is only one.
func (t *Trainer) eachBatch(ctx context.Context, seqs []Sequence, do func(b *batch, only bool) error) error {
	defer runtime.KeepAlive(t) // and so its tapes
	t.idle.Wait()
	cores.Lock()
	defer cores.Unlock()
	rows, previous := t.batchRows, []int32(nil)
	for i, s := range seqs {
		if err := s.check(t.model); err != nil {
			return fmt.Errorf("sequence %d: %w", i, err)
		}
		// Each batch computes a shared prompt anew, so it gets room for as much again.
		rows = max(rows, len(s.scored())+sharedPrefix(s.scored(), previous))
		previous = s.scored()
	}
	if rows > t.record.rows() {
		t.cache.forget()
		t.resize(rows)
	}
	batches := splitBatches(seqs, rows)
	for _, b := range batches {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := do(b, len(batches) == 1); err != nil {
			return err
		}
	}
	return nil
}

// scored returns the tokens that some choice depends on.
func (s Sequence) scored() []int32 {
	if len(s.Choices) == 0 {
		return nil
	}
	return s.Tokens[:s.Choices[len(s.Choices)-1].At]
}

func (s Sequence) check(m *Model) error {
	last := 0
	for _, c := range s.Choices {
		if c.At < max(last, 1) || c.At >= len(s.Tokens) || c.Target == nil && c.Legal.index(s.Tokens[c.At]) < 0 {
			return fmt.Errorf("the choice at %d is out of order or illegal", c.At)
		}
		last = c.At
	}
	if last > m.Context {
		return ErrContextFull
	}
	return nil
}
