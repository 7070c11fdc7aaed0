package job

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"flowcanvas/canvas"
	"flowcanvas/datasets"
	"flowcanvas/env"
	"flowcanvas/executor"
	"flowcanvas/internal/sandbox"
	"flowcanvas/operators"
	"flowcanvas/reward"
)

// Ungraded is the grader of tasks that have no gold.
func Ungraded(context.Context, datasets.Task, string) (reward.Graded, error) {
	return reward.Graded{}, nil
}

// Replay plays each answered task of a trace again, with the recorded turns, replies, program
// results and decisions, and returns the job as recorded. It loads no model and runs no
// code. An error names the first request, program, node, observation or result that differs.
func Replay(ctx context.Context, path string) (*Job, error) {
	j := new(Job)
	var e *env.Env
	_, err := j.load(path, func(t *task, answer line) error {
		recorded, err := answer.decode()
		if err == nil && e == nil {
			e, err = j.Setup.replayEnv()
		}
		if err != nil {
			return err
		}
		if err := t.replay(ctx, e, recorded); err != nil {
			return fmt.Errorf("the replay of task %d differs: %w", t.number, err)
		}
		return nil
	})
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return j, err
}

func (s Setup) replayEnv() (*env.Env, error) {
	library, err := s.Card.Operators.Library(canvas.ValidName)
	if err != nil {
		return nil, err
	}
	engine := Instrument(canvas.Engine{Library: library, Executor: Executor(absent{}), Sandbox: absent{}, Seed: s.ExecutorSeed, MaxTokens: s.MaxTokens})
	engine.Around = func(ctx context.Context, node canvas.Node, op operators.Operator, call operators.Call) (operators.Value, error) {
		out, err := visit(ctx, node, op, call)
		p := place{placeIn(ctx).task, node}
		e := p.event(nodeEvent)
		if missing, ok := errors.AsType[*unrecorded](err); ok {
			err = p.difference(missing.event, missing.what)
		} else if e.Output = &out; err == nil && p.recall(&e) == nil {
			err = p.difference(e, "output")
		}
		return out, err
	}
	return env.New(env.Config{Engine: engine, Grader: Ungraded, Rules: s.Card.Rules, MaxTurns: s.Card.MaxTurns, NoFeedback: s.Card.NoFeedback})
}

func (t *task) replay(ctx context.Context, e *env.Env, recorded *event) (err error) {
	defer func() { t.past, t.visited, t.ctx = nil, nil, nil }()
	if ctx, err = t.begin(ctx); err != nil {
		return err
	}
	for _, past := range t.past {
		past.Dollars = 0 // a designer's own are in the episode's, and no replay makes its calls
	}
	episode := *recorded.Episode
	if episode.Cost.Dollars = 0; len(episode.Turns) > 0 {
		err = e.WithAdvisor(new(recordedAdvice(episode.Turns))).Replay(ctx, t.public(), episode.Result)
	} else {
		episode.Result, err = e.Score(ctx, t.public(), episode.Graph)
	}
	if errors.Is(err, ErrPaused) {
		p := t.waiting()[0]
		return fmt.Errorf("%s has a %s that no one decided on: %.200q", p.Operator, p.Effect, p.Text)
	} else if err != nil {
		return err
	}
	switch got, want := t.answerOf(episode), recorded.Answer; {
	case got.Text != want.Text:
		return fmt.Errorf("the output %s", contrast(got.Text, want.Text))
	case got.Answer != want.Answer:
		return fmt.Errorf("the answer %s", contrast(got.Answer, want.Answer))
	}
	return nil
}

// absent is the executor and sandbox of a replay, which only what was not recorded reaches.
type absent struct{}

func (absent) Identity() string { return "replay" }

func (absent) Complete(_ context.Context, req executor.Request) (executor.Reply, error) {
	return executor.Reply{}, &unrecorded{event{Kind: callEvent, Request: &req}, "request"}
}

func (absent) Run(ctx context.Context, program sandbox.Program) (sandbox.Result, error) {
	switch {
	case !isProbe(program):
		return sandbox.Result{}, &unrecorded{event{Kind: programEvent, Program: &program}, "program"}
	case placeIn(ctx).job.Setup.NoSandbox:
		return sandbox.Result{}, sandbox.ErrUnavailable
	}
	return sandbox.Result{Finished: true}, nil
}

// unrecorded is a request or program that the trace lacks.
type unrecorded struct {
	event
	what string
}

func (u *unrecorded) Error() string { return "no such " + u.what + " was recorded" }

// difference contrasts an event with the node's recorded one that is most like it.
func (p place) difference(e event, what string) error {
	got, closest, longest := e.subject(), "", -1
	for _, past := range p.past {
		if past.Kind != e.Kind || past.Node != p.node.ID {
			continue
		}
		want := past.subject()
		if n := sharedPrefix(got, want); n > longest || n == longest && want < closest {
			closest, longest = want, n
		}
	}
	if longest < 0 {
		return fmt.Errorf("no %s of this node was recorded", what)
	}
	return fmt.Errorf("its %s %s", what, contrast(got, closest))
}

func sharedPrefix(a, b string) (n int) {
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}

// contrast shows two texts around the place where they part.
func contrast(got, want string) string {
	const margin = 40
	at := sharedPrefix(got, want)
	excerpt := func(s string) string { return strings.ToValidUTF8(s[max(at-margin, 0):min(at+margin, len(s))], "") }
	return fmt.Sprintf("has `%s`, where `%s` was recorded", excerpt(got), excerpt(want))
}

// recordedAdvice is the [env.Advisor] of a replay: the turns that have yet to give theirs.
type recordedAdvice []env.Turn

func (*recordedAdvice) Version() string { return "replay" }

func (turns *recordedAdvice) Advise(context.Context, env.Situation) (env.Advice, error) {
	for i, turn := range *turns {
		if turn.Advice != nil {
			*turns = (*turns)[i+1:]
			return *turn.Advice, nil
		}
	}
	return env.Advice{}, nil
}
