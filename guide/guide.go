package guide

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"flowcanvas/env"
	"flowcanvas/executor"
)

// Settings say how advice is made and given.
type Settings struct {
	// Model is the spec of the executor that writes the advice. With none, the edges' own
	// text is the advice, and it costs no call.
	Model  string `json:"model,omitempty"`
	Hops   int    `json:"hops"`   // how far from the designer's node edges are taken
	Window int    `json:"window"` // how many of the latest steps the model reads
	// Weight is added to a local designer's logits for a recommended action, in nats.
	Weight float64 `json:"weight"`
}

// Defaults are the paper's hops and window.
func Defaults() Settings { return Settings{Hops: 2, Window: 3, Weight: 8} }

// Validate names a setting that is out of range.
func (s Settings) Validate() error {
	if s.Hops < 1 || s.Hops > MaxNodes || s.Window < 1 {
		return fmt.Errorf("hops must be from 1 to %d, and window at least 1", MaxNodes)
	} else if !(s.Weight >= 0 && s.Weight <= math.MaxFloat32) {
		return errors.New("advice-weight must be 0 or more")
	} else if s.Model != "" {
		return executor.CheckSpec(s.Model)
	}
	return nil
}

// Control is the version of a guide without a graph.
const Control = "no-graph"

// Guide is an [env.Advisor] that reads a graph.
type Guide struct {
	settings Settings
	graph    *Graph
	version  string
	executor executor.Executor
}

// New returns a guide that reaches its model, if it has one, through a pool of executors.
// With a nil graph it is the control, which makes the same call with no graph in it.
func New(graph *Graph, settings Settings, pool executor.Executor) *Guide {
	g := &Guide{settings, graph, Control, pool}
	if graph != nil {
		g.version = graph.Hash()
	}
	return g
}

// Version is the hash of the graph.
func (g *Guide) Version() string { return g.version }

// Advise localises the designer, extracts the edges near it, and puts them into words.
func (g *Guide) Advise(ctx context.Context, s env.Situation) (env.Advice, error) {
	facts := factsOf(s)
	advice := env.Advice{Outcome: facts.Outcome, Weight: g.settings.Weight}
	var near [][]Edge
	if g.graph != nil {
		advice.Node, advice.Label = g.graph.Locate(lastAction(s.Steps)), g.graph.label(s.Graph)
		near = g.graph.Near(advice.Node, g.settings.Hops, facts)
	}
	if g.settings.Model != "" {
		return g.ask(ctx, s, near, advice)
	}
	if len(near) > 0 {
		advice.Text, advice.Actions = g.quote(advice.Node, near, facts)
	}
	return advice, nil
}

// quote words the edges as they are. It recommends the nearest actions, looking through
// nodes of other types, that are reached on conditions known to hold.
func (g *Guide) quote(node string, near [][]Edge, facts Facts) (text string, recommended []string) {
	var lines []string
	open, sure := []string{node}, []string{node}
	for _, e := range slices.Concat(near...) {
		met, checked := facts.Meet(e.Condition)
		target, _ := g.graph.Node(e.Target)
		switch {
		case node == "":
			lines = append(lines, "after "+e.Source+": "+e.Target+"."+attributes(e, !met))
			continue
		case !slices.Contains(open, e.Source) || checked && !met:
			continue
		case e.Relation == DependsOn:
			lines = append(lines, e.Source+" depends on "+e.Target+"."+attributes(e, !met))
			continue
		}
		lines = append(lines, e.Target+"."+attributes(e, !met))
		met = met && slices.Contains(sure, e.Source)
		if target.Type != Action {
			if open = append(open, e.Target); met {
				sure = append(sure, e.Target)
			}
		} else if met && !slices.Contains(recommended, e.Target) {
			recommended = append(recommended, e.Target)
		}
	}
	return strings.Join(lines, " | "), recommended
}

// attributes words an edge's attributes, each after a space.
func attributes(e Edge, withCondition bool) (text string) {
	if withCondition && e.Condition != "" {
		text += " When: " + e.Condition + "."
	}
	if e.Guidance != "" {
		text += " " + e.Guidance
	}
	if e.Pitfalls != "" {
		text += " Beware: " + e.Pitfalls
	}
	return text
}
