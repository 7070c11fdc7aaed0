package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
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
	Examples string `json:"examples,omitempty"` // the task's own assertions, which may run after a program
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
	decision   atomic.Pointer[Decision]
	stopAsking context.CancelCauseFunc // guarded by the job's deciding
}

// addPause makes a pause wait. The caller holds the job's deciding, or is loading it.
func (t *task) addPause(posed Pause) {
	j, p := t.job, &pause{Pause: posed, stopAsking: func(error) {}}
	if j.undecided == nil {
		j.undecided = map[int]*pause{}
	}
	t.pauses, j.undecided[p.Number], j.pausing = append(t.pauses, p), p, max(j.pausing, p.Number)
}

func (t *task) waiting() (pauses []Pause) {
	for _, p := range t.pauses {
		if p.decision.Load() == nil {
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

func (t *task) restorePause(l line) error {
	e, err := l.decode()
	if err != nil {
		return err
	}
	if e.Kind == pauseEvent {
		e.Pause.Task = t.number
		t.addPause(*e.Pause)
		return nil
	}
	p := t.job.undecided[e.Decision.Pause]
	if p == nil || p.Task != t.number || e.Decision.Check(p.Pause) != nil {
		return l.damaged()
	}
	t.job.resolve(p, *e.Decision)
	return nil
}

// approved returns the text that a person lets an effect have, or [ErrPaused] or errRejected.
func (p place) approved(effect Effect, text string) (string, error) {
	p.asking.Lock()
	defer p.asking.Unlock()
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
	if at.decision.Load() == nil {
		if p.job.Ask == nil {
			return "", ErrPaused
		} else if err := p.job.ask(p.ctx, at); err != nil {
			return "", err
		}
	}
	switch d := at.decision.Load(); d.Verdict {
	case Approve:
		return text, nil
	case Edit:
		return d.Text, nil
	}
	return "", errRejected
}

// editedTo reports whether a person wrote this very text, which a later node may come back with.
func (p *pause) editedTo(effect Effect, text string) bool {
	d := p.decision.Load()
	return p.Effect == effect && d != nil && d.Verdict == Edit && strings.TrimSpace(d.Text) == strings.TrimSpace(text)
}

func (p place) pause(effect Effect, text string) error {
	p.job.deciding.Lock()
	defer p.job.deciding.Unlock()
	e := p.event(pauseEvent)
	e.Pause = &Pause{
		Number: p.job.pausing + 1, Task: p.number, Problem: p.problem.Text, Operator: p.node.Operator, Effect: effect, Text: text,
		Editable: effect == SendRequest || p.problem.Form == datasets.Function,
	}
	if effect == RunProgram {
		e.Pause.Examples = strings.Join(p.problem.Examples, "\n")
	}
	p.addPause(*e.Pause)
	return p.record(e)
}

// GuardsAllCode reports whether one of the operators exists to run code. Verify and Revise
// write and run programs as Programmer does, and Test runs anyone's, so then every program waits.
func GuardsAllCode(approve []string) bool {
	return slices.ContainsFunc(operators.Builtin(), func(op operators.Operator) bool { return op.NeedsSandbox && slices.Contains(approve, op.Name) })
}

// govern runs an operator behind a gate, if any of its effects must be approved.
func (p place) govern(ctx context.Context, op operators.Operator, call operators.Call) (operators.Value, error) {
	approve := p.job.Setup.Approve
	if len(approve) == 0 {
		return op.Run(ctx, call)
	}
	named := slices.Contains(approve, op.Name)
	g := &gate{Runtime: call.Runtime, place: p, requests: named && !op.NeedsSandbox, programs: named || GuardsAllCode(approve), edits: map[string]string{}}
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
