package policy

import (
	"context"
	"math/rand/v2"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"

	"flowcanvas/actions"
	"flowcanvas/datasets"
	"flowcanvas/env"
)

// Random plays the [Teacher]'s random legal episodes, with no model. A dry run uses
// it in place of a designer that is yet to be trained.
type Random struct{ Env *env.Env }

// Play designs a random workflow for the task.
func (r Random) Play(ctx context.Context, task datasets.Task, rng *rand.Rand) (_ Episode, err error) {
	ep, seen := r.Env.Reset(task)
	for err == nil && !seen.Done {
		seen, err = ep.Step(ctx, randomAction(ep, rng))
	}
	return Episode{Result: ep.Result()}, err
}

// randomAction draws an action with no free text, word by word, at the teacher's odds.
func randomAction(ep *env.Episode, rng *rand.Rand) string {
	o, grammar := weigh(ep), ep.Legal()
	var words []string
	for {
		action, next := strings.Join(words, " "), grammar.Next(words).Words
		weights := make([]float32, len(next), len(next)+1)
		for i, word := range next {
			if word != string(actions.SetPrompt) {
				weights[i] = float32(o[strings.TrimSpace(action+" "+word)] / o[action])
			}
		}
		i := pick(append(weights, float32(o[action+endMark]/o[action])), rng)
		if i == len(next) {
			return action
		}
		words = append(words, next[i])
	}
}

// Rehearse plays each task once and keeps nothing, which shows a dry run the requests.
func Rehearse(ctx context.Context, p Policy, tasks []datasets.Task, seed uint64) error {
	all, ctx := errgroup.WithContext(ctx)
	all.SetLimit(4 * runtime.GOMAXPROCS(0))
	for i, task := range tasks {
		all.Go(func() error {
			_, err := p.Play(ctx, task, rand.New(rand.NewPCG(seed, uint64(i))))
			return err
		})
	}
	return all.Wait()
}
