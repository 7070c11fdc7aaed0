package job

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"flowcanvas/canvas"
	"flowcanvas/datasets"
	"flowcanvas/executor"
	"flowcanvas/internal/sandbox"
	"flowcanvas/operators"
)

// task is one problem of a job.
type task struct {
	job     *Job
	number  int
	id      string
	problem datasets.Problem
	lines   []line // its calls, programs and nodes in the trace, until it is played
	answer  *Answer
	failure string

	asking sync.Mutex // its parallel branches ask in turn
	pauses []*pause

	// While it is played:
	ctx     context.Context // unlike a call's, it does not end when a parallel branch fails or pauses
	past    map[key]*event  // what the trace held at the start
	visited *sync.Map       // the keys of the nodes recorded since
}

// key identifies a request, a program or a node's output.
type key [sha256.Size]byte

// key leaves out which node made a call, since a session shares replies and results between nodes.
func (e *event) key() key {
	name := e.Kind
	if e.Kind == nodeEvent {
		name = fmt.Sprint(e.Node, e.Operator)
	}
	return sha256.Sum256([]byte(name + e.subject()))
}

// subject is the JSON of what an event is recalled by.
func (e *event) subject() string {
	switch e.Kind {
	case callEvent:
		return asJSON(e.Request)
	case programEvent:
		return asJSON(e.Program)
	}
	return asJSON(e.Output)
}

func (t *task) public() datasets.Task { return datasets.Task{ID: t.id, Problem: t.problem} }

func (t *task) ready(asking bool) bool { return t.answer == nil && (asking || len(t.waiting()) == 0) }

func (t *task) finish(answer *Answer) { t.answer, t.lines, t.pauses = answer, nil, nil }

func (t *task) record(e event) error {
	e.Task = t.number
	return t.job.journal.add(e)
}

// begin decodes the task's lines, and returns the context to play it in.
func (t *task) begin(ctx context.Context) (context.Context, error) {
	t.past, t.visited = map[key]*event{}, new(sync.Map)
	for _, l := range t.lines {
		e, err := l.decode()
		if err != nil {
			return ctx, err
		}
		t.past[e.key()] = e
	}
	t.ctx, t.lines = context.WithValue(ctx, placeKey{}, place{task: t}), nil
	return t.ctx, nil
}

// recall returns the recorded event for the same request, program or output, if there is one.
func (t *task) recall(e *event) *event {
	if len(t.past) == 0 {
		return nil
	}
	return t.past[e.key()]
}

// place is where in a job a call is made. A designer's own calls have no node.
type place struct {
	*task
	node canvas.Node
}

type placeKey struct{}

func placeIn(ctx context.Context) place {
	p, _ := ctx.Value(placeKey{}).(place)
	return p
}

func (p place) event(kind string) event {
	return event{Kind: kind, Node: p.node.ID, Operator: p.node.Operator}
}

// Instrument returns an engine whose nodes and programs a job records and governs.
func Instrument(engine canvas.Engine) canvas.Engine {
	engine.Around, engine.Sandbox = visit, recordedSandbox{engine.Sandbox}
	return engine
}

// Executor returns an executor whose calls a job records.
func Executor(inner executor.Executor) executor.Executor { return recordedExecutor{inner} }

func visit(ctx context.Context, node canvas.Node, op operators.Operator, call operators.Call) (out operators.Value, err error) {
	p := place{placeIn(ctx).task, node}
	if p.task == nil {
		return op.Run(ctx, call)
	}
	ctx, span := p.job.nodeSpan(context.WithValue(ctx, placeKey{}, p), node, op)
	defer func() { endSpan(span, err) }()
	start := time.Now()
	if out, err = p.govern(ctx, op, call); err != nil || p.job.journal == nil {
		return out, err
	}
	e := p.event(nodeEvent)
	e.Output, e.Seconds = &out, time.Since(start).Seconds()
	k := e.key()
	if _, again := p.visited.LoadOrStore(k, nil); again || p.past[k] != nil { // a designer's edit runs some nodes again
		return out, nil
	}
	return out, p.record(e)
}

type recordedExecutor struct{ executor.Executor }

func (x recordedExecutor) Complete(ctx context.Context, req executor.Request) (reply executor.Reply, err error) {
	p := placeIn(ctx)
	if p.task == nil {
		return x.Executor.Complete(ctx, req)
	}
	e := p.event(callEvent)
	e.Request = &req
	if past := p.recall(&e); past != nil && past.Reply == nil {
		return reply, executor.ErrTooLong
	} else if past != nil {
		reply = *past.Reply
		reply.Cached, reply.Dollars = true, past.Dollars
		return reply, nil
	}
	if err := ctx.Err(); err != nil {
		return reply, err
	}
	_, span := p.job.chatSpan(ctx, cmp.Or(req.Executor, p.job.Setup.Executor), req)
	defer func() { endSpan(span, err) }()
	start := time.Now()
	reply, err = x.Executor.Complete(p.ctx, req)
	if err == nil {
		reply.Text = asText(reply.Text)
		e.Reply, e.Cached, e.Dollars = &reply, reply.Cached, reply.Dollars
		describeReply(span, reply)
	} else if !errors.Is(err, executor.ErrTooLong) {
		return reply, err
	}
	e.Seconds = time.Since(start).Seconds()
	return reply, cmp.Or(p.record(e), err)
}

type recordedSandbox struct{ sandbox.Runner }

func (s recordedSandbox) Run(ctx context.Context, program sandbox.Program) (result sandbox.Result, err error) {
	p := placeIn(ctx)
	if p.task == nil || isProbe(program) {
		return s.Runner.Run(ctx, program)
	}
	e := p.event(programEvent)
	e.Program, e.Result = &program, &result
	if past := p.recall(&e); past != nil {
		return *past.Result, nil
	}
	if err := ctx.Err(); err != nil {
		return result, err
	}
	_, span := p.job.toolSpan(ctx)
	defer func() { endSpan(span, err) }()
	start := time.Now()
	if result, err = s.Runner.Run(p.ctx, program); err != nil {
		return result, err
	}
	span.SetAttributes(finishedKey.Bool(result.Ended()))
	result.Stdout, result.Error, e.Seconds = asText(result.Stdout), asText(result.Error), time.Since(start).Seconds()
	return result, p.record(e)
}

// isProbe reports whether a program only asks if there is a sandbox.
func isProbe(program sandbox.Program) bool { return program == sandbox.Program{} }

// asText makes a string what it will be once it is read back from JSON.
func asText(s string) string { return strings.ToValidUTF8(s, "\uFFFD") }
