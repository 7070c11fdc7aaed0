package optimize

import (
	"context"
	"math/rand/v2"
	"slices"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/floats"

	"flowcanvas/canvas"
	"flowcanvas/datasets"
	"flowcanvas/eval"
	"flowcanvas/policy"
)

// Candidate is a policy that a method puts forward.
type Candidate struct {
	Key    string // equal for those that play alike; see [Digest]
	Name   string
	Parent int          // the number of the candidate that it was made from, or 0
	Change string       // and how
	Graph  canvas.Graph // if it is a fixed workflow
	Policy policy.Policy
	// Save writes the policy's own files into the run's folder, and returns its kind and models. It
	// may be called after the method has moved on, so it must not read anything that changes.
	Save func(dir string) (policy.Manifest, error)
}

// Workflow makes a candidate of a fixed workflow, with its nodes numbered afresh.
func (r *Run) Workflow(g canvas.Graph) Candidate {
	g = canvas.Graph{}.Then(g)
	return Candidate{
		Key: Digest(g), Name: g.String(), Graph: g, Policy: policy.Workflow{Env: r.Env, Graph: g},
		Save: func(dir string) (policy.Manifest, error) {
			return policy.SaveWorkflow(dir, canvas.NewFile(g, r.Card.Operators.Defined))
		},
	}
}

// Trial is an episode on a training task, whose gold a proposer may read.
type Trial struct {
	Task datasets.Task
	policy.Episode
}

// Outcome sums up some episodes.
type Outcome struct {
	Candidate int     `json:"candidate,omitempty"` // its number at the gate, from 1
	Parent    int     `json:"parent,omitempty"`
	Name      string  `json:"name,omitempty"`
	Episodes  int     `json:"episodes,omitempty"`
	Reward    float64 `json:"reward"` // the mean, which the search maximises
	Score     float64 `json:"score"`  // the grader's mean, from 0 to 1
	Cost      float64 `json:"cost"`   // executor tokens for a task
	Accepted  bool    `json:"accepted,omitempty"`
}

func summarise(name string, episodes []policy.Episode) Outcome {
	o, n := Outcome{Name: name, Episodes: len(episodes)}, float64(len(episodes))
	for _, e := range episodes {
		o.Reward, o.Score, o.Cost = o.Reward+e.Parts.Reward, o.Score+e.Parts.Answer, o.Cost+float64(e.Cost.Tokens)
	}
	o.Reward, o.Score, o.Cost = o.Reward/n, o.Score/n, o.Cost/n
	return o
}

// Try plays a candidate on training tasks.
func (r *Run) Try(ctx context.Context, c Candidate, tasks []datasets.Task) ([]Trial, error) {
	episodes, err := r.try(ctx, c.Name, onAll(c, tasks))
	trials := make([]Trial, len(episodes))
	for i, e := range episodes {
		trials[i] = Trial{tasks[i], e}
	}
	return trials, err
}

// TryGroups plays a group of workflows on each training task, and returns their rewards. A
// workflow that recurs in its group is played, and charged, once.
func (r *Run) TryGroups(ctx context.Context, tasks []datasets.Task, groups [][]canvas.Graph) ([][]float64, error) {
	var attempts []attempt
	places := make([][]int, len(groups))
	for i, group := range groups {
		first := len(attempts)
		for _, g := range group {
			c := r.Workflow(g)
			at := slices.IndexFunc(attempts[first:], func(a attempt) bool { return a.Key == c.Key })
			if at < 0 {
				at, attempts = len(attempts)-first, append(attempts, attempt{c, tasks[i]})
			}
			places[i] = append(places[i], first+at)
		}
	}
	episodes, err := r.try(ctx, "sampled workflows", attempts)
	if err != nil {
		return nil, err
	}
	rewards := make([][]float64, len(groups))
	for i := range groups {
		for _, at := range places[i] {
			rewards[i] = append(rewards[i], episodes[at].Parts.Reward)
		}
	}
	return rewards, nil
}

// Advantages is how far each of a group's rewards lies above their mean.
func Advantages(rewards []float64) []float64 {
	mean, out := floats.Sum(rewards)/float64(len(rewards)), make([]float64, len(rewards))
	for i, reward := range rewards {
		out[i] = reward - mean
	}
	return out
}

// attempt is an episode to be played.
type attempt struct {
	Candidate
	task datasets.Task
}

func onAll(c Candidate, tasks []datasets.Task) []attempt {
	attempts := make([]attempt, len(tasks))
	for i, task := range tasks {
		attempts[i] = attempt{c, task}
	}
	return attempts
}

func keyOf(attempts []attempt) string {
	var parts []any
	for _, a := range attempts {
		parts = append(parts, a.Key, a.task.Problem, a.task.Gold)
	}
	return Digest(parts...)
}

func (r *Run) try(ctx context.Context, name string, attempts []attempt) ([]policy.Episode, error) {
	_, episodes, err := r.step(Tried, keyOf(attempts), func(s *Step) ([]policy.Episode, error) {
		episodes, err := r.play(ctx, s, attempts)
		s.Outcome = summarise(name, episodes)
		return episodes, err
	})
	return episodes, err
}

// play runs the attempts at once. After a failure those under way go on, since their calls are being paid for.
func (r *Run) play(ctx context.Context, s *Step, attempts []attempt) ([]policy.Episode, error) {
	episodes := make([]policy.Episode, len(attempts))
	all, starting := errgroup.WithContext(ctx)
	all.SetLimit(eval.DefaultInFlight)
	for i, a := range attempts {
		s.problems = append(s.problems, a.task.Problem)
		all.Go(func() (err error) {
			if err = starting.Err(); err == nil {
				episodes[i], err = a.Policy.Play(ctx, a.task, rand.New(rand.NewPCG(r.Seed, a.task.Problem.Digest())))
			}
			return err
		})
	}
	if err := all.Wait(); ctx.Err() == nil { // else whatever they returned may have been cut short
		return episodes, err
	}
	return nil, ctx.Err()
}
