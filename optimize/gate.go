package optimize

import (
	"context"
	"fmt"

	"gonum.org/v1/gonum/mathext"

	"flowcanvas/policy"
)

// Gate is the rule by which a candidate replaces the best.
type Gate string

// The gates.
const (
	MeanGate   Gate = "mean"   // a higher mean reward on the validation tasks
	PairedGate Gate = "paired" // that, and a better answer on more of them than chance would give
)

// Scored is a candidate and how it did on the validation tasks.
type Scored struct {
	Candidate
	Number              int // from 1, which is the starting point
	Reward, Score, Cost float64
	Accepted            bool             // it became the best
	Episodes            []policy.Episode // always in the same order of tasks
}

func (s Scored) outcome() Outcome {
	return Outcome{s.Number, s.Parent, s.Name, len(s.Episodes), s.Reward, s.Score, s.Cost, s.Accepted}
}

// Best is the last candidate that the gate accepted.
func (r *Run) Best() Scored { return r.best }

// Seen reports an error, for [Run.Skip], if a candidate has been validated already.
func (r *Run) Seen(c Candidate) error {
	if s, seen := r.scored[c.Key]; seen {
		return fmt.Errorf("%s is candidate %d again", c.Name, s.Number)
	}
	return nil
}

// Validate scores a candidate on the validation tasks, and keeps it if it passes the gate.
// One that has been validated before gets its old scores at no cost, and is not accepted.
func (r *Run) Validate(ctx context.Context, c Candidate) (Scored, error) {
	if s, seen := r.scored[c.Key]; seen {
		s.Candidate = c
		return s, nil
	}
	attempts := onAll(c, r.job.Validation)
	step, episodes, err := r.step(Validated, keyOf(attempts), func(s *Step) ([]policy.Episode, error) {
		episodes, err := r.play(ctx, s, attempts)
		if err != nil {
			return nil, err
		}
		s.Outcome, s.Change, s.Graph = summarise(c.Name, episodes), c.Change, c.Graph
		s.Candidate, s.Parent, s.Accepted = len(r.scored)+1, c.Parent, r.passes(s.Reward, episodes)
		return episodes, nil
	})
	if episodes == nil {
		return Scored{}, err
	}
	s := Scored{c, step.Candidate, step.Reward, step.Score, step.Cost, step.Accepted, episodes}
	if s.Accepted {
		r.best, r.unsaved, r.result.Best = s, true, s.outcome()
	}
	if s.Number == 1 {
		r.result.Start = s.outcome()
	}
	kept := s
	kept.Policy, kept.Save, kept.Accepted = nil, nil, false // a policy may hold a model's weights
	r.scored[c.Key] = kept
	if err == nil && !r.log.replaying() {
		err = r.saveBest()
	}
	return s, err
}

// Measure scores a control on the validation tasks. It is logged as a trial, and cannot become the best.
func (r *Run) Measure(ctx context.Context, c Candidate) (Outcome, error) {
	episodes, err := r.try(ctx, c.Name, onAll(c, r.job.Validation))
	return summarise(c.Name, episodes), err
}

// tolerance is the difference in reward that rounding alone can make.
const tolerance = 1e-9

func (r *Run) passes(reward float64, episodes []policy.Episode) bool {
	switch gain := reward - r.best.Reward; {
	case len(r.scored) == 0:
		return true
	case r.job.Gate == PairedGate:
		// The j-th comparison gets 1/(j(j+1)) of the risk, and those shares sum to 1.
		j := float64(len(r.scored))
		return gain > tolerance && signTest(episodes, r.best.Episodes) <= 0.05/(j*(j+1))
	default:
		return gain > tolerance || r.AcceptTies && gain >= -tolerance
	}
}

// signTest is the chance that a would answer better than b this often, were they equally good.
func signTest(a, b []policy.Episode) float64 {
	var wins, losses float64
	for i := range a {
		if a[i].Parts.Answer > b[i].Parts.Answer {
			wins++
		} else if a[i].Parts.Answer < b[i].Parts.Answer {
			losses++
		}
	}
	if wins == 0 {
		return 1
	}
	return mathext.RegIncBeta(wins, losses+1, 0.5)
}
