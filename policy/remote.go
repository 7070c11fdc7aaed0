package policy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"flowcanvas/datasets"
	"flowcanvas/env"
	"flowcanvas/executor"
)

const (
	remoteTurnTokens = 1024 // leaves a model room to think
	// actionLine ends a turn, or a model would go on to play the canvas's part too.
	actionLine = `(?m)^(?:(?:add|parallel|if|loop|delete|modify) \w.*|finish|default) *\n`
)

// Remote is a chat model behind an executor that edits the canvas. It reads what a
// [Designer] reads and writes greedily, but nothing keeps it to legal actions.
type Remote struct {
	Env      *env.Env
	Executor executor.Executor
	Spec     string // see [executor.Request.Executor]
}

// Play designs a workflow for the task. The designer's tokens are those of all its
// requests, each of which repeats the transcript, and of any guidance. Its dollars and time are added to the episode's.
func (r Remote) Play(ctx context.Context, task datasets.Task, rng *rand.Rand) (played Episode, err error) {
	ep, seen, err := r.Env.Start(ctx, task)
	var dollars float64
	var elapsed time.Duration
	defer func() {
		played.Result = ep.Result()
		played.Cost.Dollars = executor.AddDollars(played.Cost.Dollars, dollars)
		played.Latency += elapsed
		played.DesignerTokens += played.GuideTokens
	}()
	messages := []executor.Message{{Role: "system", Content: r.Env.Instructions()}}
	for err == nil && !seen.Done {
		messages = append(messages, executor.Message{Role: "user", Content: seen.Text})
		var reply executor.Reply
		reply, err = r.Executor.Complete(ctx, executor.Request{Executor: r.Spec, Messages: messages, MaxTokens: remoteTurnTokens, Until: actionLine})
		if errors.Is(err, executor.ErrTooLong) {
			_, err = ep.Truncate(ctx, env.TokenLimit)
			return played, err
		} else if err != nil {
			return played, fmt.Errorf("task %s: the designer: %w", task.ID, err)
		}
		played.DesignerTokens += reply.Tokens()
		dollars, elapsed = executor.AddDollars(dollars, reply.Dollars), elapsed+reply.Elapsed
		if reply.StandIn {
			reply.Text = randomAction(ep, rng)
		}
		// Some servers refuse a transcript with an empty turn.
		messages = append(messages, executor.Message{Role: "assistant", Content: cmp.Or(strings.TrimSpace(reply.Text), "...")})
		seen, err = ep.Step(ctx, reply.Text)
	}
	return played, err
}
