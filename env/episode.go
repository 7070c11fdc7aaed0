package env

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"flowcanvas/actions"
	"flowcanvas/canvas"
	"flowcanvas/datasets"
	"flowcanvas/reward"
)

// ErrDone reports a turn taken after the episode ended.
var ErrDone = errors.New("the episode is over")

// ErrGrading marks an outage of the grader, whose message may quote the task's gold.
var ErrGrading = errors.New("the answer could not be graded")

// StopReason says why an episode ended. It is empty until then.
type StopReason string

// The reasons. All but Outage score the graph as it stands, with no penalty.
const (
	Finished   StopReason = "finished"
	TurnLimit  StopReason = "turn_limit"
	TokenLimit StopReason = "token_limit" // the designer's context is full, or the executor's allowance spent
	Timeout    StopReason = "timeout"
	Outage     StopReason = "outage" // a call returned an error; there is no reward
)

// Truncates reports whether the episode was cut short, with its graph scored as it stood.
func (r StopReason) Truncates() bool { return r == TurnLimit || r == TokenLimit || r == Timeout }

// Observation is what the designer sees next.
type Observation struct {
	Text   string     `json:"text"`
	Prompt bool       `json:"prompt"` // the next turn is a prompt turn
	Done   bool       `json:"done"`
	Stop   StopReason `json:"stop,omitempty"`
	Reward float64    `json:"reward"`           // 0 until Done
	Advice *Advice    `json:"advice,omitempty"` // its Text is part of the observation's
}

// Episode is one designer's work on one task. It is not safe for concurrent use.
type Episode struct {
	env       *Env
	task      datasets.Task
	session   *canvas.Session
	graph     canvas.Graph // without the pending edit
	structure reward.Structure
	run       canvas.Run // of graph, once it has run
	pending   edit
	turns     []Turn
	steps     []Step // kept only for an advisor
	advice    []Advice
	history   []snapshot // one for each completed edit
	grades    map[string]reward.Graded
	shown     Observation
	parts     reward.Parts
}

// edit is a checked action and the graph that it leads to.
type edit struct {
	action   actions.Action
	graph    canvas.Graph
	changed  []canvas.Node
	awaiting []canvas.Node // those still to be given a prompt
}

// Step takes one turn. An error is an outage, which ends the episode, or [ErrDone].
func (ep *Episode) Step(ctx context.Context, text string) (Observation, error) {
	if ep.shown.Done {
		return Observation{}, ErrDone
	}
	next, rejection := ep.consider(text)
	turn := Turn{Observation: ep.shown.Text, Action: text, Accepted: rejection == nil, Edit: NoEdit, Advice: ep.shown.Advice}
	if len(text) > actions.MaxBytes { // keep just enough to be refused again
		turn.Action = strings.Clone(text[:actions.MaxBytes+1])
	}
	finish := rejection == nil && next.action.Kind == actions.Finish
	if rejection == nil && !finish {
		turn.Edit, ep.pending = len(ep.history), next
	}
	ep.turns = append(ep.turns, turn)

	var message string
	switch {
	case finish && ep.structure.CanFinish:
		return ep.end(ctx, Finished)
	case rejection != nil:
		message = "error: " + inert(rejection.Error()) + "\n" + ep.question()
	case ep.prompting():
		message = ep.question()
	case !finish:
		if err := ep.land(ctx); err != nil {
			return ep.fail(err)
		}
		if limit := ep.env.maxTokens; limit > 0 && ep.session.Cost().Tokens >= limit {
			return ep.end(ctx, TokenLimit)
		}
		message = ep.report(next)
	}
	if ep.turnsLeft() == 0 {
		return ep.end(ctx, TurnLimit)
	}
	return ep.conclude(ctx, message, turn, next)
}

// Truncate ends the episode from outside, and scores the graph without any edit
// that still awaits a prompt.
func (ep *Episode) Truncate(ctx context.Context, reason StopReason) (Observation, error) {
	switch {
	case ep.shown.Done:
		return Observation{}, ErrDone
	case !reason.Truncates():
		return Observation{}, fmt.Errorf("%q is no reason to truncate an episode", reason)
	}
	return ep.end(ctx, reason)
}

// Structure judges the graph as it stands. Its Missing must not be changed.
func (ep *Episode) Structure() reward.Structure { return ep.structure }

// Preview reports whether Step would accept an action, and judges the graph that
// its edit leads to. It runs nothing and changes nothing.
func (ep *Episode) Preview(action string) (reward.Structure, bool) {
	if ep.shown.Done {
		return ep.structure, false
	}
	next, err := ep.consider(action)
	if err != nil {
		return ep.structure, false
	}
	return ep.env.structure(next.graph), true
}

func (ep *Episode) prompting() bool { return len(ep.pending.awaiting) > 0 }

func (ep *Episode) turnsLeft() int { return ep.env.config.MaxTurns - len(ep.turns) }

// mayFinish is also true on the last turn, which ends the episode in any case, so
// that there is always a legal action.
func (ep *Episode) mayFinish() bool { return ep.structure.CanFinish || ep.turnsLeft() == 1 }

// consider works out what a turn would do, or why it is rejected.
func (ep *Episode) consider(text string) (next edit, err error) {
	library := ep.env.config.Engine.Library
	if ep.prompting() {
		next = ep.pending
		set := actions.Action{Kind: actions.SetPrompt, Target: actions.Target{ID: next.awaiting[0].ID}}
		if set.Prompt, err = actions.ParsePrompt(text, ep.env.names); err == nil && set.Prompt != "" {
			next.graph, _, err = next.graph.Apply(set, library)
		}
		next.awaiting = next.awaiting[1:]
		return next, err
	}
	if next.action, err = actions.Parse(text, ep.env.names); err != nil {
		return next, err
	}
	if next.graph, next.changed, err = ep.graph.Apply(next.action, library); err != nil {
		return next, err
	}
	if next.action.Kind != actions.SetPrompt {
		next.awaiting = next.changed
	}
	switch turns := 1 + len(next.awaiting); {
	case turns > ep.turnsLeft():
		err = fmt.Errorf("that takes %d turns with %d left; do less, or finish", turns, ep.turnsLeft()-1)
	case next.action.Kind == actions.Finish && !ep.mayFinish():
		err = errors.New("too early to finish; " + ep.hint())
	}
	return next, err
}

// land completes the pending edit.
func (ep *Episode) land(ctx context.Context) (err error) {
	ep.graph, ep.pending = ep.pending.graph, edit{}
	ep.structure = ep.env.structure(ep.graph)
	if ep.env.feedback() {
		if ep.run, err = ep.session.Run(ctx, ep.graph); err != nil {
			return err
		}
	}
	ep.history = append(ep.history, snapshot{ep.graph, ep.structure, ep.run.Output.Text, ep.session.Cost().Tokens})
	return nil
}

func (ep *Episode) end(ctx context.Context, reason StopReason) (_ Observation, err error) {
	if !ep.env.dry() {
		if ep.run, err = ep.session.Run(ctx, ep.graph); err != nil {
			return ep.fail(err)
		}
	}
	if ep.parts, err = ep.score(ctx, snapshot{ep.graph, ep.structure, ep.run.Output.Text, ep.session.Cost().Tokens}); err != nil {
		return ep.fail(err)
	}
	ep.shown = Observation{Text: string(reason), Done: true, Stop: reason, Reward: ep.parts.Reward}
	return ep.shown, nil
}

func (ep *Episode) fail(err error) (Observation, error) {
	ep.shown = Observation{Done: true, Stop: Outage}
	return Observation{}, fmt.Errorf("task %s: %w", ep.task.ID, err)
}

func (ep *Episode) show(text string) Observation {
	ep.shown = Observation{Text: text, Prompt: ep.prompting()}
	return ep.shown
}
