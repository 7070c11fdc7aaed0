// Package operators holds the steps that workflows are made of.
//
// An [Operator] maps the [Value] of the stage before it to a new one. It sees the
// public half of the task only. What the workflow itself caused, such as a crash
// in generated code or a prompt too long, is returned in [Value.Failure]; an
// error always means an outage.
package operators

import (
	"context"
	"slices"

	"flowcanvas/datasets"
	"flowcanvas/executor"
	"flowcanvas/internal/sandbox"
)

// Role is what an operator does with its input. Structural checks rely on roles
// and on [Operator.Reads], never on names.
type Role string

// The roles.
const (
	Planner   Role = "planner"   // sets Notes, and passes the solution through
	Solver    Role = "solver"    // writes a new solution
	Checker   Role = "checker"   // sets Verdict and Critique
	Reviser   Role = "reviser"   // rewrites a solution; one whose check passed goes through
	Merger    Role = "merger"    // makes one solution of Candidates
	Formatter Role = "formatter" // reduces the solution to its final answer
)

// Part is a set of the parts of a [Value].
type Part uint8

// The parts of a value.
const (
	Notes      Part = 1 << iota // a planner's notes
	Solution                    // Text, Answer and Code
	Critique                    // a checker's Verdict and Critique
	Candidates                  // the solutions of parallel branches
)

// Verdict is a checker's finding.
type Verdict string

// The verdicts. The zero value means that nothing has checked this solution.
const (
	Passed Verdict = "pass"
	Failed Verdict = "fail"
)

// Value is what flows from one stage to the next.
type Value struct {
	Notes    string  `json:"notes,omitempty"`
	Text     string  `json:"text,omitempty"`   // the solution as written; it is what gets graded
	Answer   string  `json:"answer,omitempty"` // the short answer in Text, where one is marked
	Code     string  `json:"code,omitempty"`   // the program behind the solution, if any
	Verdict  Verdict `json:"verdict,omitempty"`
	Critique string  `json:"critique,omitempty"`
	// Attempts holds the answers that Verify and Revise have reached since a solver last ran, its own first.
	Attempts []Attempt `json:"attempts,omitempty"`
	// Candidates holds the branches' values after a parallel stage. The other
	// fields then repeat the first branch that wrote a solution.
	Candidates []Value `json:"candidates,omitempty"`
	Failure    string  `json:"failure,omitempty"` // why this step produced nothing useful
}

// Runtime is an operator's access to the executor and the sandbox. The graph
// runner implements it: it counts cost and sets each request's Temperature and
// Seed, so that repeating a request gives a fresh sample.
type Runtime interface {
	Complete(ctx context.Context, req executor.Request) (executor.Reply, error)
	sandbox.Runner
}

// Call is one use of an operator.
type Call struct {
	Runtime
	Problem datasets.Problem
	Prompt  string // the designer's instruction; empty keeps the built-in one
	Input   Value
	// Examples, which only a solver is given, replace its worked examples.
	Examples []Example
}

// Operator is one kind of workflow step.
type Operator struct {
	Name        string
	Role        Role
	Description string // a few words, for the designer
	Reads       Part   // the parts of its input that can change the solution or verdict it writes
	Run         func(ctx context.Context, c Call) (Value, error)
	// MaxCalls is the most requests that one use can make on a kind of task, whatever the replies.
	MaxCalls func(datasets.Kind) int
	// NeedsSandbox marks an operator that cannot do its job without running code.
	NeedsSandbox bool
	// Executor, if set, is the spec of the executor that answers it in place of the main one.
	Executor string
	// UserDefined marks an operator that a designer can know only from its description.
	UserDefined bool
}

// Library is the operators on offer, in the order that the designer sees them.
type Library []Operator

// Find returns the operator with exactly this name.
func (l Library) Find(name string) (Operator, bool) {
	for _, op := range l {
		if op.Name == name {
			return op, true
		}
	}
	return Operator{}, false
}

// Executors returns the specs of the operators' own executors, once each.
func (l Library) Executors() (specs []string) {
	for _, op := range l {
		if op.Executor != "" && !slices.Contains(specs, op.Executor) {
			specs = append(specs, op.Executor)
		}
	}
	return specs
}

// WithoutSandbox returns the operators that work when code cannot be run.
func (l Library) WithoutSandbox() Library {
	return slices.DeleteFunc(slices.Clone(l), func(op Operator) bool { return op.NeedsSandbox })
}
