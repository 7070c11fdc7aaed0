package canvas

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"flowcanvas/datasets"
	"flowcanvas/executor"
	"flowcanvas/internal/sandbox"
	"flowcanvas/operators"
)

// Engine is what graphs run on. Any number of sessions may share one.
type Engine struct {
	Library   operators.Library
	Executor  executor.Executor
	Sandbox   sandbox.Runner // may be nil if nothing runs code
	Seed      int64          // seeds the samples that answer repeated requests
	MaxTokens int            // if positive, replaces each request's MaxTokens
	// Around, if set, is called in place of each operator's Run, and may watch or govern it.
	Around func(ctx context.Context, node Node, op operators.Operator, call operators.Call) (operators.Value, error)
}

// Cost is what the executor is asked for when no cache is shared.
type Cost struct {
	Calls        int     `json:"calls"`
	Tokens       int     `json:"tokens"`
	OutputTokens int     `json:"output_tokens"`       // the part of Tokens that the executor wrote
	Truncated    int     `json:"truncated,omitempty"` // replies that ran into their limit
	Programs     int     `json:"programs,omitempty"`  // runs in the sandbox
	Dollars      float64 `json:"dollars,omitempty"`
}

// Add adds d to c.
func (c *Cost) Add(d Cost) {
	c.Calls += d.Calls
	c.Tokens += d.Tokens
	c.OutputTokens += d.OutputTokens
	c.Truncated += d.Truncated
	c.Programs += d.Programs
	c.Dollars = executor.AddDollars(c.Dollars, d.Dollars)
}

func costOf(reply executor.Reply) Cost {
	c := Cost{Calls: 1, Tokens: reply.Tokens(), OutputTokens: reply.OutputTokens, Dollars: reply.Dollars}
	if reply.Truncated {
		c.Truncated = 1
	}
	return c
}

// Run is the outcome of one graph.
type Run struct {
	Output operators.Value `json:"output"` // its Text is the final answer
	Trace  []Visit         `json:"trace"`  // in order; a loop's nodes recur and skipped ones are absent
	Cost   Cost            `json:"cost"`   // of this graph alone, in a fresh session
}

// Visit is one execution of a node.
type Visit struct {
	Node
	Output operators.Value `json:"output"`
	Cost   Cost            `json:"cost"`
}

// Session runs successive versions of a workflow on one problem. It remembers
// every reply and program result, so only nodes whose input changed reach the
// executor or the sandbox. It is not safe for concurrent use.
type Session struct {
	engine  Engine
	problem datasets.Problem
	memory  memory
	latency time.Duration
	done    []finished // the stages of the latest run
	trace   []Visit
}

// finished is a stage that has run, with the lengths of the session's logs after it.
type finished struct {
	stage         Stage
	output        operators.Value
	visits, asked int
}

// Session starts work on a problem.
func (e Engine) Session(problem datasets.Problem) *Session {
	return &Session{engine: e, problem: problem}
}

// Cost covers every graph that the session has run, with the nodes that were later
// deleted or run again. A reply that the session remembers counts once.
func (s *Session) Cost() Cost { return s.memory.cost }

// Latency is how long the session's calls would keep someone waiting with an empty cache:
// the sum of what each took when it was paid for, with only the slowest of parallel branches.
func (s *Session) Latency() time.Duration { return s.latency }

// Run executes a graph. An error is an invalid graph or an outage; what the
// workflow itself got wrong is in the values' Failure.
func (s *Session) Run(ctx context.Context, g Graph) (Run, error) {
	if err := g.Check(s.engine.Library); err != nil {
		return Run{}, err
	}
	kept := 0
	var last finished
	for kept < min(len(s.done), len(g.Stages)) && s.done[kept].stage.equal(g.Stages[kept]) {
		last = s.done[kept]
		kept++
	}
	s.done = s.done[:kept]
	s.memory.rewind(last.asked)
	if last.visits < len(s.trace) {
		s.trace = slices.Clip(s.trace[:last.visits]) // earlier runs keep theirs
	}
	value := last.output
	for _, stage := range g.Stages[kept:] {
		var err error
		if value, err = s.stage(ctx, stage, value); err != nil {
			return Run{}, err
		}
		stage.Nodes = slices.Clone(stage.Nodes)
		s.done = append(s.done, finished{stage, value, len(s.trace), len(s.memory.asked)})
	}
	run := Run{Output: value, Trace: slices.Clip(s.trace)}
	for _, visit := range run.Trace {
		run.Cost.Add(visit.Cost)
	}
	return run, nil
}

func (s *Session) stage(ctx context.Context, stage Stage, value operators.Value) (_ operators.Value, err error) {
	// passes runs a node on value, and reports whether it is a checker that passed.
	passes := func(node Node) bool {
		var visit Visit
		rt := &runtime{session: s}
		visit, err = s.visit(ctx, node, value, rt)
		s.latency += rt.elapsed
		value, s.trace = visit.Output, append(s.trace, visit)
		return s.role(node) == operators.Checker && value.Verdict == operators.Passed
	}
	switch stage.Kind {
	case Parallel:
		return s.parallel(ctx, stage.Nodes, value)
	case Conditional:
		branch := 1
		if passes(stage.Nodes[0]) {
			branch = 2
		}
		if err == nil && branch < len(stage.Nodes) {
			passes(stage.Nodes[branch])
		}
	case Loop:
		for range stage.Count {
			for _, node := range stage.Nodes {
				if passes(node) || err != nil {
					return value, err
				}
			}
		}
	default:
		passes(stage.Nodes[0])
	}
	return value, err
}

func (s *Session) parallel(ctx context.Context, nodes []Node, in operators.Value) (operators.Value, error) {
	visits, elapsed := make([]Visit, len(nodes)), make([]time.Duration, len(nodes))
	turns := newTurnstile(len(nodes))
	group, ctx := errgroup.WithContext(ctx)
	for i, node := range nodes {
		group.Go(func() (err error) {
			defer turns.leave(i)
			rt := &runtime{session: s, turns: turns, branch: i}
			visits[i], err = s.visit(ctx, node, in, rt)
			elapsed[i] = rt.elapsed
			return err
		})
	}
	err := group.Wait()
	if s.latency += slices.Max(elapsed); err != nil {
		return operators.Value{}, err
	}
	s.trace = append(s.trace, visits...)
	lead := slices.IndexFunc(visits, func(v Visit) bool { return writes(s.role(v.Node)) && v.Output.Text != "" })
	out := visits[max(lead, 0)].Output
	out.Candidates = make([]operators.Value, len(visits))
	for i, visit := range visits {
		out.Candidates[i] = visit.Output
		out.Candidates[i].Candidates = nil
	}
	return out, nil
}

func (s *Session) role(node Node) operators.Role {
	op, _ := s.engine.Library.Find(node.Operator)
	return op.Role
}

// writes reports whether a parallel branch with this role offers a solution of its own.
func writes(role operators.Role) bool { return role == operators.Solver || role == operators.Reviser }

func (e *Engine) run(ctx context.Context, node Node, op operators.Operator, call operators.Call) (operators.Value, error) {
	if e.Around != nil {
		return e.Around(ctx, node, op, call)
	}
	return op.Run(ctx, call)
}

// visit runs one node. Whatever the operator returns, it changes only the parts of
// the value that belong to its role, which is what [Graph.Effects] relies on.
func (s *Session) visit(ctx context.Context, node Node, in operators.Value, rt *runtime) (Visit, error) {
	op, _ := s.engine.Library.Find(node.Operator)
	call := operators.Call{Runtime: rt, Problem: s.problem, Prompt: node.Prompt, Input: in, Examples: node.Examples}
	node.Examples = nil // a trace has them once, in its graph
	if op.Role == operators.Reviser && in.Verdict == operators.Passed || op.Role == operators.Merger && len(in.Candidates) == 0 {
		return Visit{Node: node, Output: in}, nil
	}
	rt.executor = op.Executor
	out, err := s.engine.run(ctx, node, op, call)
	if errors.Is(err, executor.ErrTooLong) {
		out = operators.Value{Failure: "prompt too long"}
	} else if err != nil {
		return Visit{}, fmt.Errorf("running node %d (%s): %w", node.ID, node.Operator, err)
	}
	switch op.Role {
	case operators.Planner:
		in.Notes, in.Failure = out.Notes, out.Failure
		out = in
	case operators.Checker:
		out.Notes, out.Candidates = in.Notes, in.Candidates
	case operators.Formatter:
		out.Notes, out.Verdict, out.Critique, out.Candidates = in.Notes, in.Verdict, in.Critique, nil
	default:
		out.Notes, out.Verdict, out.Critique, out.Candidates = in.Notes, "", "", nil
	}
	return Visit{node, out, rt.cost}, nil
}
