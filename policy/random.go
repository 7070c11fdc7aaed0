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

// Random plays random legal episodes much as a [Teacher] does, with no model. A dry run uses
// it in place of a designer that is yet to be trained.
type Random struct{ Env *env.Env }

// Play designs a random workflow for the task.
func (r Random) Play(ctx context.Context, task datasets.Task, rng *rand.Rand) (_ Episode, err error) {
	ep, seen, err := r.Env.Start(ctx, task)
	for err == nil && !seen.Done {
		seen, err = ep.Step(ctx, randomAction(ep, rng))
	}
	return Episode{Result: ep.Result()}, err
}

// drawnActions is how many legal actions randomAction weighs. The teacher weighs all, which are thousands.
const drawnActions = 96

// randomAction picks among a sample of the actions with no free text, by the teacher's leanings.
func randomAction(ep *env.Episode, rng *rand.Rand) string {
	grammar, now := ep.Legal(), ep.Structure()
	var drawn []string
	var weights []float32
	for len(drawn) < drawnActions {
		words := anyAction(grammar, rng)
		if words == nil {
			continue
		}
		action := strings.Join(words, " ")
		if action == actions.Default {
			return action
		}
		after, _ := ep.Preview(action)
		drawn, weights = append(drawn, action), append(weights, float32(leaning(actions.Kind(words[0]), now, after)))
	}
	return drawn[pick(weights, rng)]
}

// anyAction draws an action word by word, and returns nil if it leads to free text.
func anyAction(grammar env.Grammar, rng *rand.Rand) (words []string) {
	for {
		next := grammar.Next(words)
		switch {
		case next.Text:
			return nil
		case len(next.Words) == 0 || next.End && rng.IntN(endOdds+1) > 0:
			return words
		}
		words = append(words, next.Words[rng.IntN(len(next.Words))])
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
