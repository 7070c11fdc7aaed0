package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"flowcanvas/datasets"
	"flowcanvas/executor"
	"flowcanvas/internal/answer"
	"flowcanvas/internal/sandbox"
	"flowcanvas/operators"
)

// ErrPaused reports a task that waits for a decision.
var ErrPaused = errors.New("waiting for approval")

var errRejected = errors.New("rejected by a person")

// Effect is what an operator does outside the workflow.
type Effect string

// The effects.
const (
	RunProgram  Effect = "program" // its text is the code
	SendRequest Effect = "request" // its text is the last message, which holds all that is not the operator's own
)

// Pause is an effect that has not happened, and that a person must decide on.
type Pause struct {
	Number   int    `json:"number"` // in the job, from 1
	Task     int    `json:"task"`
	Problem  string `json:"problem"`
	Operator string `json:"operator"`
	Effect   Effect `json:"effect"`
	Text     string `json:"text"`
	// Editable is false for a program that is built around a solution, and cannot be taken for one.
	Editable bool `json:"editable"`
}

// Verdict is a kind of decision.
type Verdict string

// The verdicts.
const (
	Approve Verdict = "approve"
	Edit    Verdict = "edit" // approves other text
	Reject  Verdict = "reject"
)

// Decision holds for that text in that task, however often it comes up.
type Decision struct {
	Pause   int     `json:"pause"` // its number
	Verdict Verdict `json:"verdict"`
	Text    string  `json:"text,omitempty"` // of an edit
}

// Check fails unless the decision can be made on the pause.
func (d Decision) Check(p Pause) error {
	switch {
	case d.Verdict == Approve || d.Verdict == Reject:
		return nil
	case d.Verdict != Edit:
		return fmt.Errorf("%q is no decision", d.Verdict)
	case !p.Editable:
		return errors.New("this program only wraps the solution, so it cannot be edited; approve or reject it")
	case strings.TrimSpace(d.Text) == "":
		return errors.New("the edited text is empty")
	case !utf8.ValidString(d.Text):
		return errors.New("the edited text is not UTF-8")
	}
	return nil
}

type pause struct {
	Pause
	decision *Decision
}

func (t *task) waiting() (pauses []Pause) {
	for _, p := range t.pauses {
		if p.decision == nil {
			pauses = append(pauses, p.Pause)
		}
	}
	return pauses
}

// Waiting returns the pauses that have no decision, in the tasks' order.
func (j *Job) Waiting() (pauses []Pause) {
	for _, t := range j.tasks {
		pauses = append(pauses, t.waiting()...)
	}
	return pauses
}

// Decide records decisions on waiting pauses: all of them or, if one cannot be made, none.
func (j *Job) Decide(decisions ...Decision) error {
	open := map[int]*pause{}
	for _, t := range j.tasks {
		for _, p := range t.pauses {
			open[p.Number] = p
		}
	}
	given := map[int]bool{}
	for _, d := range decisions {
		p := open[d.Pause]
		if p == nil || p.decision != nil {
			return fmt.Errorf("no pause numbered %d is waiting", d.Pause)
		} else if given[d.Pause] {
			return fmt.Errorf("pause %d is given two decisions", d.Pause)
		} else if err := d.Check(p.Pause); err != nil {
			return fmt.Errorf("pause %d: %w", d.Pause, err)
		}
		given[d.Pause] = true
	}
	for _, d := range decisions {
		p := open[d.Pause]
		if err := j.tasks[p.Task-1].decide(p, d); err != nil {
			return err
		}
	}
	return nil
}

func (t *task) decide(p *pause, d Decision) error {
	d.Pause = p.Number
	err := t.record(event{Kind: decisionEvent, Decision: &d})
	if err == nil {
		p.decision = &d
	}
	return err
}

func (t *task) restorePause(l line) error {
	e, err := l.decode()
	if err != nil {
		return err
	}
	if e.Kind == pauseEvent {
		e.Pause.Task = t.number
		t.pauses, t.job.pausing = append(t.pauses, &pause{Pause: *e.Pause}), max(t.job.pausing, e.Pause.Number)
		return nil
	}
	i := slices.IndexFunc(t.pauses, func(p *pause) bool { return p.Number == e.Decision.Pause })
	if i < 0 || e.Decision.Check(t.pauses[i].Pause) != nil {
		return l.damaged()
	}
	t.pauses[i].decision = e.Decision
	return nil
}

// approved returns the text that a person lets an effect have, or [ErrPaused] or errRejected.
func (p place) approved(effect Effect, text string) (string, error) {
	p.deciding.Lock()
	defer p.deciding.Unlock()
	i := slices.IndexFunc(p.pauses, func(known *pause) bool { return known.Effect == effect && known.Text == text })
	if i < 0 {
		if slices.ContainsFunc(p.pauses, func(known *pause) bool { return known.editedTo(effect, text) }) {
			return text, nil
		}
		if err := p.pause(effect, text); err != nil {
			return "", err
		}
		i = len(p.pauses) - 1
	}
	at := p.pauses[i]
	if at.decision == nil {
		if p.job.Ask == nil {
			return "", ErrPaused
		}
		d, err := p.job.Ask(p.ctx, at.Pause)
		if err == nil {
			err = d.Check(at.Pause)
		}
		if err == nil {
			err = p.decide(at, d)
		}
		if err != nil {
			return "", err
		}
	}
	switch at.decision.Verdict {
	case Approve:
		return text, nil
	case Edit:
		return at.decision.Text, nil
	}
	return "", errRejected
}

// editedTo reports whether a person wrote this very text, which a later node may come back with.
func (p *pause) editedTo(effect Effect, text string) bool {
	return p.Effect == effect && p.decision != nil && p.decision.Verdict == Edit && strings.TrimSpace(p.decision.Text) == strings.TrimSpace(text)
}

func (p place) pause(effect Effect, text string) error {
	p.job.mu.Lock()
	p.job.pausing++
	number := p.job.pausing
	p.job.mu.Unlock()
	e := p.event(pauseEvent)
	e.Pause = &Pause{
		Number: number, Task: p.number, Problem: p.problem.Text, Operator: p.node.Operator, Effect: effect, Text: text,
		Editable: effect == SendRequest || p.problem.Form == datasets.Function,
	}
	p.pauses = append(p.pauses, &pause{Pause: *e.Pause})
	return p.record(e)
}

// guardsAllCode reports whether one of the operators exists to run code. Verify and Revise
// write and run programs as Programmer does, and Test runs anyone's, so then every program waits.
func guardsAllCode(approve []string) bool {
	return slices.ContainsFunc(operators.Builtin(), func(op operators.Operator) bool { return op.NeedsSandbox && slices.Contains(approve, op.Name) })
}

// govern runs an operator behind a gate, if any of its effects must be approved.
func (p place) govern(ctx context.Context, op operators.Operator, call operators.Call) (operators.Value, error) {
	approve := p.job.Setup.Approve
	if len(approve) == 0 {
		return op.Run(ctx, call)
	}
	named := slices.Contains(approve, op.Name)
	g := &gate{Runtime: call.Runtime, place: p, requests: named && !op.NeedsSandbox, programs: named || guardsAllCode(approve), edits: map[string]string{}}
	call.Runtime = g
	out, err := op.Run(ctx, call)
	if errors.Is(err, errRejected) {
		return rejected(op.Role, call.Input), nil
	}
	return g.withEdits(out), err
}

// withEdits puts a person's program in place of the one that a value rests on, if they edited that one.
func (g *gate) withEdits(v operators.Value) operators.Value {
	switch p := g.problem; {
	case len(g.edits) == 0:
	case p.Kind != datasets.Code:
		v.Code = cmp.Or(g.edits[v.Code], v.Code)
	default: // the program is the solution
		if edited := g.edits[answer.Program(p.Text, p.EntryPoint, p.Extract(v.Text))]; edited != "" {
			v.Text, v.Code = edited, edited
		}
	}
	return v
}

// rejected is the value of a node that was not allowed to act. A solver has no solution,
// a checker cannot pass one, and the others leave theirs as it was.
func rejected(role operators.Role, in operators.Value) operators.Value {
	switch role {
	case operators.Solver:
		in = operators.Value{}
	case operators.Checker:
		in.Verdict, in.Critique = operators.Failed, "A person rejected the check."
	}
	in.Failure = errRejected.Error()
	return in
}

// gate stands between an operator and its runtime, ahead of every memory and cache.
type gate struct {
	operators.Runtime
	place
	requests, programs bool              // which effects wait
	edits              map[string]string // what programs were changed to
}

func (g *gate) Complete(ctx context.Context, req executor.Request) (reply executor.Reply, err error) {
	if last := len(req.Messages) - 1; g.requests && last >= 0 {
		req.Messages = slices.Clone(req.Messages)
		if req.Messages[last].Content, err = g.approved(SendRequest, req.Messages[last].Content); err != nil {
			return reply, err
		}
	}
	return g.Runtime.Complete(ctx, req)
}

func (g *gate) Run(ctx context.Context, program sandbox.Program) (result sandbox.Result, err error) {
	if g.programs && strings.TrimSpace(program.Code) != "" {
		written := program.Code
		if program.Code, err = g.approved(RunProgram, written); err != nil {
			return result, err
		} else if program.Code != written {
			g.edits[written] = program.Code
		}
	}
	return g.Runtime.Run(ctx, program)
}
