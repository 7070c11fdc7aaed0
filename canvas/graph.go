// Package canvas holds a workflow: its graph, its notation, the edits that change
// it and the runner that executes it.
//
// A [Graph] is a sequence of stages. A stage is one operator or a structure of
// operators, and structures do not nest. Graphs are values: [Graph.Apply] returns
// a new one, and nothing changes a graph in place.
//
// A [Session] runs successive graphs on one problem. Its output depends on the
// graph alone, and its cost on the graphs it has run: neither depends on
// scheduling or on what a shared cache holds. [Graph.Effects] says without running
// a graph which parts of it can affect the answer, and [Graph.Findings] what is wrong with the others.
//
// A [File] is a graph as people write and deploy it, in YAML or JSON.
package canvas

import (
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/vmihailenco/msgpack/v5"

	"flowcanvas/actions"
	"flowcanvas/operators"
)

// Limits on a graph's size. A loop runs at most [actions.MaxCount] times.
const (
	MaxOperators   = 32   // in a graph
	MaxWidth       = 8    // operators in a parallel stage or a loop's body
	MaxPromptBytes = 4096 // in one node's prompt
	MaxExamples    = 16   // in one node
)

// formatVersion is the version of a graph's JSON form.
const formatVersion = 1

// Node is one use of an operator.
type Node struct {
	ID       int    `json:"id"`
	Operator string `json:"operator"`
	Prompt   string `json:"prompt,omitempty"` // empty keeps the operator's own instruction
	// Examples replace a built-in solver's worked examples. No edit sets them.
	Examples []operators.Example `json:"examples,omitempty"`
}

func (n Node) equal(m Node) bool { return n.ID == m.ID && n.alike(m) }

// alike reports whether two nodes do the same.
func (n Node) alike(m Node) bool {
	return n.Operator == m.Operator && n.Prompt == m.Prompt && slices.Equal(n.Examples, m.Examples)
}

// plain reports whether the operator's name says all about a node.
func (n Node) plain() bool { return n.Prompt == "" && len(n.Examples) == 0 }

// StageKind says how a stage runs its nodes.
type StageKind string

// The kinds of stage.
const (
	Single      StageKind = "single"
	Parallel    StageKind = "parallel"    // all at once, on the same input
	Conditional StageKind = "conditional" // a checker, then the second node if it fails or the third if it passes
	Loop        StageKind = "loop"        // in order, Count times or until a checker passes
)

// Stage is one step of a graph. It goes by the id of its first node.
type Stage struct {
	Kind  StageKind `json:"kind"`
	Nodes []Node    `json:"nodes"`
	Count int       `json:"count,omitempty"`
}

func (s Stage) equal(t Stage) bool {
	return s.Kind == t.Kind && s.Count == t.Count && slices.EqualFunc(s.Nodes, t.Nodes, Node.equal)
}

// Graph is a workflow. The zero value is the empty one.
type Graph struct {
	Stages []Stage `json:"stages"`
	LastID int     `json:"last_id"` // the highest id ever given, so that none is reused
}

// Nodes yields every node in order.
func (g Graph) Nodes() iter.Seq[Node] {
	return func(yield func(Node) bool) {
		for _, stage := range g.Stages {
			for _, node := range stage.Nodes {
				if !yield(node) {
					return
				}
			}
		}
	}
}

// Size is the number of nodes. A loop's body counts once.
func (g Graph) Size() int {
	size := 0
	for _, stage := range g.Stages {
		size += len(stage.Nodes)
	}
	return size
}

// Plain reports whether the DSL says all about a graph: no node has a prompt or examples.
func (g Graph) Plain() bool {
	return !slices.ContainsFunc(slices.Collect(g.Nodes()), func(n Node) bool { return !n.plain() })
}

// Check reports the first reason why the graph cannot run with this library.
func (g Graph) Check(library operators.Library) error {
	if g.Size() > MaxOperators {
		return fmt.Errorf("over %d operators; delete some", MaxOperators)
	}
	ids := make([]int, 0, MaxOperators)
	for _, stage := range g.Stages {
		if err := stage.check(library); err != nil {
			return err
		}
		for _, node := range stage.Nodes {
			if node.ID < 1 || node.ID > g.LastID || slices.Contains(ids, node.ID) {
				return fmt.Errorf("id %d is repeated or outside 1 to last_id (%d)", node.ID, g.LastID)
			}
			ids = append(ids, node.ID)
		}
	}
	return nil
}

func (s Stage) check(library operators.Library) error {
	var least, most int
	switch s.Kind {
	case Single:
		least, most = 1, 1
	case Parallel:
		least, most = 2, MaxWidth
	case Conditional:
		least, most = 2, 3
	case Loop:
		least, most = 1, MaxWidth
		if s.Count < 1 || s.Count > actions.MaxCount {
			return fmt.Errorf("a loop cannot run %d times; use 1 to %d", s.Count, actions.MaxCount)
		}
	default:
		return errors.New(actions.Unknown("kind of stage", string(s.Kind),
			[]string{string(Single), string(Parallel), string(Conditional), string(Loop)}))
	}
	if len(s.Nodes) < least || len(s.Nodes) > most {
		return fmt.Errorf("a %s stage cannot hold %d operators; use %d to %d", s.Kind, len(s.Nodes), least, most)
	}
	for i, node := range s.Nodes {
		op, ok := library.Find(node.Operator)
		switch {
		case !ok:
			return errors.New(actions.Unknown("operator", node.Operator, Names(library)))
		case len(node.Prompt) > MaxPromptBytes:
			return fmt.Errorf("the prompt is over %d bytes; shorten it", MaxPromptBytes)
		case len(node.Examples) > MaxExamples:
			return fmt.Errorf("node %d has over %d examples", node.ID, MaxExamples)
		case len(node.Examples) > 0 && (op.Role != operators.Solver || op.UserDefined):
			return fmt.Errorf("%s takes no examples; only the built-in solvers do", op.Name)
		case s.Kind.Admits(i, op.Role):
		case s.Kind == Parallel:
			return fmt.Errorf("%s merges branches; add it after the parallel", op.Name)
		default:
			return fmt.Errorf("%s gives no verdict; the condition must be a checker", op.Name)
		}
	}
	return nil
}

// Admits reports whether an operator with this role may be node i of such a stage.
func (k StageKind) Admits(i int, role operators.Role) bool {
	switch {
	case k == Parallel:
		return role != operators.Merger
	case k == Conditional && i == 0:
		return role == operators.Checker
	}
	return true
}

// Names lists a library's operators.
func Names(library operators.Library) []string {
	names := make([]string, len(library))
	for i, op := range library {
		names[i] = op.Name
	}
	return names
}

// storedGraph is a graph's JSON form.
type storedGraph struct {
	Version int     `json:"version"`
	Stages  []Stage `json:"stages"`
	LastID  int     `json:"last_id"`
}

// MarshalJSON writes the graph with its ids, its prompts and the format's version.
func (g Graph) MarshalJSON() ([]byte, error) {
	return json.Marshal(storedGraph{formatVersion, g.Stages, g.LastID})
}

// EncodeMsgpack writes the same fields as MarshalJSON, given an encoder that reads JSON tags.
func (g Graph) EncodeMsgpack(e *msgpack.Encoder) error {
	return e.Encode(storedGraph{formatVersion, g.Stages, g.LastID})
}

// UnmarshalJSON reads what MarshalJSON writes. It leaves validation to [Graph.Check].
func (g *Graph) UnmarshalJSON(data []byte) error {
	var stored storedGraph
	if err := json.Unmarshal(data, &stored); err != nil {
		return err
	}
	if stored.Version != formatVersion {
		return fmt.Errorf("the graph's format is version %d, and this program reads version %d", stored.Version, formatVersion)
	}
	*g = Graph{stored.Stages, stored.LastID}
	return nil
}
