package optimize

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"flowcanvas/canvas"
	"flowcanvas/datasets"
	"flowcanvas/executor"
	"flowcanvas/policy"
)

// StepKind says what a step did.
type StepKind string

// The kinds of step.
const (
	Tried     StepKind = "trial"      // played training tasks
	Validated StepKind = "validation" // put a candidate to the gate
	Proposed  StepKind = "proposal"   // asked the optimizer
	Skipped   StepKind = "skip"       // dropped a proposal that was malformed or not new
	Noted     StepKind = "note"       // a method's own record
)

// Step is one line of the log. docs/optimizers.md describes the fields.
type Step struct {
	Version int      `json:"version"`
	Number  int      `json:"step"`
	Kind    StepKind `json:"kind"`
	Key     string   `json:"key"` // a digest of what was asked, which a replay must match

	Outcome                    // of a trial or a validation
	Change  string             `json:"change,omitempty"`
	Graph   canvas.Graph       `json:"graph,omitzero"`
	Prompt  []executor.Message `json:"prompt,omitempty"`
	Text    string             `json:"text,omitempty"`    // a proposal, a note, or why something was skipped
	Failure string             `json:"failure,omitempty"` // why a proposal is empty
	Details json.RawMessage    `json:"details,omitempty"`

	Tokens         int     `json:"tokens"`
	Spent          int     `json:"spent"` // by this step and all before it
	Paid           int64   `json:"paid"`
	DesignerTokens int     `json:"designer_tokens,omitempty"`
	Dollars        float64 `json:"dollars,omitempty"`
	Seconds        float64 `json:"seconds"`
	EpisodesEnd    int64   `json:"episodes_end"` // the size of the episodes' file after it

	problems []datasets.Problem // of its episodes, until they are logged
}

// maxIdle is how many proposals in a row may come to nothing.
const maxIdle = 30

// Digest names a value by its JSON.
func Digest(parts ...any) string {
	sum := sha256.New()
	if err := json.NewEncoder(sum).Encode(parts); err != nil {
		panic(err) // only a type that has no JSON
	}
	return fmt.Sprintf("%x", sum.Sum(nil)[:8])
}

// step answers from the log if it has reached this far, and otherwise does the work and logs it.
// Either way the answer is read from the log, so that a method cannot tell them apart.
func (r *Run) step(kind StepKind, key string, work func(*Step) ([]policy.Episode, error)) (Step, []policy.Episode, error) {
	fresh := !r.log.replaying()
	if fresh {
		if err := errors.Join(r.saveBest(), r.perform(Step{Version: version, Number: r.result.Steps + 1, Kind: kind, Key: key, DesignerTokens: r.designed}, work)); err != nil {
			return Step{}, nil, err
		}
	}
	s, episodes, err := r.log.next(kind, key)
	if err != nil {
		return s, nil, err
	}
	r.meter.spent, r.designed = s.Spent, 0
	r.result.add(s)
	if fresh && r.job.OnStep != nil {
		r.job.OnStep(s)
	}
	if played := kind == Tried || kind == Validated; played && s.Tokens > 0 {
		r.idle = 0
	} else if played || kind == Skipped {
		r.idle++
	}
	if r.idle >= maxIdle {
		err = errStalled
	}
	return s, episodes, err
}

func (r *Run) perform(s Step, work func(*Step) ([]policy.Episode, error)) error {
	start, paid := time.Now(), r.job.Paid()
	episodes, err := work(&s)
	dollars, fits := r.meter.endStep()
	if err != nil || !fits {
		return cmp.Or(err, ErrBudget)
	}
	s.Tokens, s.Spent, s.Dollars, s.Seconds = r.meter.spent-r.result.Tokens, r.meter.spent, dollars, time.Since(start).Seconds()
	s.Paid += r.job.Paid() - paid
	for _, e := range episodes {
		s.DesignerTokens += e.DesignerTokens
	}
	return r.log.append(s, episodes)
}

// Skip logs why a proposal is dropped. After too many in a row it ends the search.
func (r *Run) Skip(why error) error { return r.record(Skipped, why.Error(), nil) }

// Note logs a line for people and, unless they are nil, details for programs.
func (r *Run) Note(text string, details any) error { return r.record(Noted, text, details) }

func (r *Run) record(kind StepKind, text string, details any) error {
	_, _, err := r.step(kind, Digest(text), func(s *Step) (_ []policy.Episode, err error) {
		if s.Text = text; details != nil {
			s.Details, err = json.Marshal(details)
		}
		return nil, err
	})
	return err
}
