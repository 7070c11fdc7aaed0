package env

import (
	"context"
	"fmt"
	"strings"
	"time"

	"flowcanvas/canvas"
	"flowcanvas/datasets"
	"flowcanvas/operators"
)

// How many characters of advice the designer sees, and of an action its advisor.
const (
	adviceChars = 600
	actionChars = 60
)

// Advisor adds advice to each observation but a prompt turn's. It cannot change what is
// legal or what is rewarded. It is safe for concurrent use, and an error is an outage.
type Advisor interface {
	// Version names the advisor in an episode's record.
	Version() string
	Advise(ctx context.Context, s Situation) (Advice, error)
}

// Situation is all that an [Advisor] knows. It holds no gold answer and no grade.
type Situation struct {
	Problem      string // as the designer saw it
	Kind         datasets.Kind
	Instructions string
	Steps        []Step
	Graph        canvas.Graph
	Output       operators.Value // of Graph, if there is feedback
}

// Step is an edit with its prompt turns, or a rejected turn, and what the canvas then showed.
type Step struct {
	Action      string // in one-line form, if it was accepted
	Accepted    bool
	Observation string // without advice
}

// Advice is an [Advisor]'s word on the next action.
type Advice struct {
	Text    string   `json:"text,omitempty"`
	Actions []string `json:"actions,omitempty"` // the opening words of each action that Text recommends
	Weight  float64  `json:"-"`                 // how far a local designer leans towards them, in nats
	Outcome string   `json:"outcome,omitempty"` // of the workflow so far, in a word
	// Node is where the advisor placed the designer, by its last action, and Label where the
	// workflow's last stage would have. Either is empty if there is no such place.
	Node  string `json:"node,omitempty"`
	Label string `json:"label,omitempty"`

	Tokens  int           `json:"tokens,omitempty"` // with an empty cache
	Dollars float64       `json:"-"`
	Elapsed time.Duration `json:"-"`
}

// WithAdvisor returns an environment whose observations carry advice. Nil removes it.
func (e *Env) WithAdvisor(a Advisor) *Env {
	advised := *e
	advised.advisor = a
	return &advised
}

// Start is [Env.Reset] with advice on the first action, which may take a call and so may fail.
func (e *Env) Start(ctx context.Context, task datasets.Task) (*Episode, Observation, error) {
	ep, _ := e.Reset(task)
	seen, err := ep.advise(ctx)
	return ep, seen, err
}

// advise adds advice to the observation that is about to be shown.
func (ep *Episode) advise(ctx context.Context) (Observation, error) {
	if ep.env.advisor == nil {
		return ep.shown, nil
	}
	advice, err := ep.env.advisor.Advise(ctx, Situation{
		Problem: clip(ep.task.Problem.Text, problemChars), Kind: ep.task.Problem.Kind, Instructions: ep.env.instructions,
		Steps: ep.steps, Graph: ep.graph, Output: ep.run.Output,
	})
	if err != nil {
		return ep.fail(fmt.Errorf("guidance: %w", err))
	}
	advice.Text = clip(advice.Text, adviceChars)
	ep.advice, ep.shown.Advice = append(ep.advice, advice), &advice
	if advice.Text != "" {
		// The task's kind stays last, where a small designer was trained to find it.
		last := strings.LastIndexByte(ep.shown.Text, '\n') + 1
		ep.shown.Text = ep.shown.Text[:last] + "advice: " + advice.Text + "\n" + ep.shown.Text[last:]
	}
	return ep.shown, nil
}

// conclude shows the outcome of a turn, with advice unless a prompt is wanted.
func (ep *Episode) conclude(ctx context.Context, message string, turn Turn, made edit) (Observation, error) {
	if seen := ep.show(message); seen.Prompt || ep.env.advisor == nil {
		return seen, nil
	}
	if turn.Accepted {
		turn.Action = made.action.String()
	}
	ep.steps = append(ep.steps, Step{clip(turn.Action, actionChars), turn.Accepted, message})
	return ep.advise(ctx)
}
