package optimize

import (
	"errors"
	"os"
	"path/filepath"

	"flowcanvas/eval"
	"flowcanvas/executor"
	"flowcanvas/internal/rundir"
)

// Stop says why a search ended. It is empty until then.
type Stop string

// The reasons.
const (
	Spent    Stop = "budget"
	Finished Stop = "finished" // the method had nothing left to do
	Stalled  Stop = "stalled"  // too many proposals in a row came to nothing
)

// Result sums up a search. docs/optimizers.md describes the fields.
type Result struct {
	Version  int     `json:"version"`
	Method   string  `json:"method"`
	Stop     Stop    `json:"stop"`
	Improved bool    `json:"improved"`
	Start    Outcome `json:"start"`
	Best     Outcome `json:"best"`

	ValidationTasks int `json:"validation_tasks"`
	Steps           int `json:"steps"`
	Candidates      int `json:"candidates"`
	Proposals       int `json:"proposals"`
	Skipped         int `json:"skipped"`
	Episodes        int `json:"episodes"`

	Budget          int     `json:"budget"`
	Tokens          int     `json:"tokens"`           // used by the logged steps
	OptimizerTokens int     `json:"optimizer_tokens"` // the proposals' part of them
	Abandoned       int     `json:"abandoned_tokens"` // used by a last step that did not fit
	Paid            int64   `json:"tokens_paid"`
	DesignerTokens  int     `json:"designer_tokens"`
	Dollars         float64 `json:"dollars"`
	Seconds         float64 `json:"seconds"`
}

func (r *Result) add(s Step) {
	switch s.Kind {
	case Validated:
		r.Candidates++
	case Proposed:
		r.Proposals, r.OptimizerTokens = r.Proposals+1, r.OptimizerTokens+s.Tokens
	case Skipped:
		r.Skipped++
	}
	r.Steps, r.Episodes, r.Tokens, r.Paid = s.Number, r.Episodes+s.Episodes, s.Spent, r.Paid+s.Paid
	r.DesignerTokens, r.Dollars, r.Seconds = r.DesignerTokens+s.DesignerTokens, executor.AddDollars(r.Dollars, s.Dollars), r.Seconds+s.Seconds
}

// Offline is the search's cost, for an evaluation's report.
func (r Result) Offline() eval.OfflineCost {
	cost := eval.OfflineCost{
		Steps: &r.Steps, Episodes: &r.Episodes, ExecutorTokens: new(r.Tokens + r.Abandoned), PaidTokens: &r.Paid,
		DesignerTokens: &r.DesignerTokens, Seconds: &r.Seconds, GPUHours: new(0.0),
	}
	if r.Dollars > 0 {
		cost.Dollars = &r.Dollars
	}
	return cost
}

// ReadResult reads the result in a search's folder.
func ReadResult(dir string) (r Result, err error) {
	err = rundir.ReadJSON(filepath.Join(dir, ResultFile), &r, &r.Version, version)
	return r, err
}

// saveBest brings the folder's policy up to date. A replay saves none of the candidates
// that it passes through, which would put older ones in place of the best.
func (r *Run) saveBest() error {
	if !r.unsaved {
		return nil
	}
	dir, digests := r.Dir.Path(""), []uint64(nil)
	for _, task := range r.job.Validation { // they chose it, so a score on them is not a fair one either
		digests = append(digests, task.Problem.Digest())
	}
	if err := errors.Join(r.deck.Record(dir), rundir.AddTrainedOn(dir, digests)); err != nil {
		return err
	}
	if err := r.Save(r.best.Candidate, dir); err != nil {
		return err
	}
	r.unsaved = false
	return r.saveResult()
}

// Save makes a candidate the policy of a folder. The gate does so for the best.
func (r *Run) Save(c Candidate, dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	manifest, err := c.Save(dir)
	if err != nil {
		return err
	}
	if manifest.ID = c.Key; manifest.Card.Version == 0 {
		manifest.Card = r.Card
	}
	return manifest.Write(dir)
}

func (r *Run) saveResult() error {
	r.result.Improved = r.result.Best.Reward > r.result.Start.Reward+tolerance
	return rundir.WriteJSON(r.Dir.Path(ResultFile), r.result)
}
