package procedural

import (
	"cmp"
	"context"
	"math"
	"path/filepath"

	"flowcanvas/guide"
	"flowcanvas/internal/rundir"
	"flowcanvas/optimize"
)

// The names of the report and of the control's policy, in a search's folder.
const (
	ReportFile = "guidance.json"
	ControlDir = guide.Control
)

const reportVersion = 1

// Report is what the paper does not measure, on the validation tasks. docs/procedural-graphs.md describes the fields.
type Report struct {
	Version  int    `json:"version"`
	Graph    string `json:"graph"`
	Guided   Score  `json:"guided"`
	Unguided *Score `json:"unguided"`
	NoGraph  *Score `json:"no_graph"` // nil without a guidance model, since it is then Unguided

	Cost      guide.Cost `json:"cost"` // of all rounds
	BreakEven *int       `json:"break_even_tasks"`

	Localisation guide.Localisation `json:"localisation"`
}

// Score is a mean over tasks.
type Score struct {
	Reward float64 `json:"reward"`
	Score  float64 `json:"score"`
	Tokens float64 `json:"tokens"` // those that a budget counts: the executor's, the guidance model's and a remote designer's
}

func scoreOf(o optimize.Outcome, tokens int) Score {
	return Score{o.Reward, o.Score, float64(tokens) / float64(o.Episodes)}
}

// observe takes note of a new head.
func (r *Report) observe(graph guide.Graph, scored optimize.Scored, tokens int) {
	r.Graph, r.Localisation = graph.Hash(), guide.Localisation{}
	r.Guided = scoreOf(optimize.Outcome{Reward: scored.Reward, Score: scored.Score, Episodes: len(scored.Episodes)}, tokens)
	for _, episode := range scored.Episodes {
		for _, turn := range episode.Turns {
			if turn.Advice != nil {
				r.Localisation.Add(turn.Advice.Node, turn.Advice.Label)
			}
		}
	}
}

func (r *Report) charge(c guide.Cost) {
	r.Cost = guide.Cost{Training: r.Cost.Training + c.Training, Refiner: r.Cost.Refiner + c.Refiner, Validation: r.Cost.Validation + c.Validation}
}

// breakEven is the number of tasks after which the guided designer, its search included, has
// spent no more tokens on each right answer than the unguided one. It is nil if that never comes.
func (r *Report) breakEven() *int {
	if r.Unguided == nil || r.Guided.Score == 0 {
		return nil
	}
	saving := r.Guided.Score*r.Unguided.Tokens/r.Unguided.Score - r.Guided.Tokens
	if !(saving > 0) {
		return nil
	}
	return new(max(int(math.Ceil(float64(r.Cost.Total())/saving)), 1))
}

// measureControls scores the designer with no advice, and with the guidance call but no
// graph. They come before the rounds, which go on until the budget is spent.
func (s *state) measureControls(ctx context.Context) (err error) {
	measure := func(c optimize.Candidate) (*Score, error) {
		spent := s.Spent()
		outcome, err := s.Measure(ctx, c)
		if err != nil {
			return nil, err
		}
		return new(scoreOf(outcome, s.Spent()-spent)), nil
	}
	s.report.Unguided, err = measure(optimize.Candidate{Key: "unguided", Name: "no advice", Policy: s.Designer.In(s.Env, s.Config.Engine.Executor)})
	if err == nil && s.Guide.Model != "" {
		control := s.candidate(nil)
		control.Name = "advice with no graph"
		if s.report.NoGraph, err = measure(control); err == nil {
			err = s.Save(control, s.Dir.Path(ControlDir)) // so that it can be evaluated on other tasks
		}
	}
	return cmp.Or(s.saveReport(), err)
}

// saveReport writes nothing while a resumed search is behind its folder.
func (s *state) saveReport() error {
	if len(s.history) < s.stored {
		return nil
	}
	s.report.Version, s.report.BreakEven = reportVersion, s.report.breakEven()
	return rundir.WriteJSON(s.Dir.Path(ReportFile), s.report)
}

// ReadReport reads the report in a search's folder.
func ReadReport(dir string) (r Report, err error) {
	err = rundir.ReadJSON(filepath.Join(dir, ReportFile), &r, &r.Version, reportVersion)
	return r, err
}
