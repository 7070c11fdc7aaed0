package env

import (
	"slices"
	"strconv"

	"flowcanvas/actions"
	"flowcanvas/canvas"
	"flowcanvas/operators"
)

// The grammar's bounds. Step accepts more, up to the limits of package canvas.
const (
	legalOperators = 12 // in the graph
	legalBranches  = 3
	legalBody      = 2
)

var legalCounts = []string{"2", "4", "6"}

// Grammar gives the legal actions of one turn, in one-line form, a word at a time.
// Step accepts every sentence, and every word offered leads to one. It stays valid
// for that turn after the episode has moved on, and is safe for concurrent use.
type Grammar struct {
	choices   *choices // nil once the episode is over
	graph     canvas.Graph
	prompting bool
	finish    bool
	prompts   int // prompt turns that still fit
}

// Next is what may follow some words. It is the zero value if they begin no sentence.
type Next struct {
	Words []string `json:"words,omitempty"` // shared, so not to be changed
	End   bool     `json:"end,omitempty"`   // the action may end here
	// Text is true if free text follows, to the end of the turn. It may have up to
	// [canvas.MaxPromptBytes]; an empty one means the default prompt.
	Text bool `json:"text,omitempty"`
}

// Legal returns the grammar of the next turn.
func (ep *Episode) Legal() Grammar {
	if ep.shown.Done {
		return Grammar{}
	}
	return Grammar{&ep.env.choices, ep.graph, ep.prompting(), ep.mayFinish(), ep.turnsLeft() - 1}
}

// Next says what may follow words, which are joined by single spaces.
func (g Grammar) Next(words []string) Next {
	if g.choices == nil {
		return Next{}
	}
	next := g.after(nil)
	for i, word := range words {
		if next.Text {
			return Next{Text: true, End: true}
		}
		if !slices.Contains(next.Words, word) {
			return Next{}
		}
		next = g.after(words[:i+1])
	}
	return next
}

// Pattern is a set of legal actions: any one of each slot's words, joined by spaces.
type Pattern struct {
	Words [][]string `json:"words"` // shared, so not to be changed
	Text  bool       `json:"text"`  // a space and free text follow
}

// Patterns spells out the whole grammar, for a designer in another process.
func (g Grammar) Patterns() (patterns []Pattern) {
	var walk func(words []string, slots [][]string)
	walk = func(words []string, slots [][]string) {
		next := g.after(words)
		if next.End || next.Text {
			patterns = append(patterns, Pattern{slots, next.Text})
		}
		// Only the verb and the node to modify decide what may follow.
		width := max(len(next.Words), 1)
		if len(words) == 0 || len(words) == 1 && words[0] == string(actions.Modify) {
			width = 1
		}
		for slot := range slices.Chunk(next.Words, width) {
			walk(append(slices.Clip(words), slot[0]), append(slices.Clip(slots), slot))
		}
	}
	if g.choices != nil {
		walk(nil, nil)
	}
	return patterns
}

// after is Next for words that are known to be legal.
func (g Grammar) after(words []string) Next {
	if g.prompting {
		if len(words) == 0 {
			return Next{Words: []string{actions.Default, string(actions.SetPrompt)}}
		}
		return Next{End: words[0] == actions.Default, Text: words[0] != actions.Default}
	}
	room := min(g.prompts, legalOperators-g.graph.Size()) // for new operators
	if len(words) == 0 {
		return Next{Words: g.verbs(room)}
	}
	// list offers the operators of a structure that has n so far.
	list := func(kind canvas.StageKind, n, least, most int) Next {
		next := Next{End: n >= least}
		if n < min(most, room) {
			next.Words = g.choices.at(kind, n)
		}
		return next
	}
	switch verb, n := actions.Kind(words[0]), len(words)-1; {
	case verb == actions.Parallel:
		return list(canvas.Parallel, n, 2, legalBranches)
	case verb == actions.Conditional:
		return list(canvas.Conditional, n, 2, 3)
	case verb == actions.Loop && n == 0:
		return Next{Words: legalCounts}
	case verb == actions.Loop:
		return list(canvas.Loop, n-1, 1, legalBody)
	case verb == actions.Add && n == 0:
		return Next{Words: g.choices.all}
	case verb == actions.Add && n == 1 && len(g.graph.Stages) > 0:
		return Next{Words: []string{actions.At}, End: true}
	case verb == actions.Add && n == 2:
		positions := make([]string, len(g.graph.Stages))
		for i := range positions {
			positions[i] = strconv.Itoa(i)
		}
		return Next{Words: positions}
	case verb != actions.Finish && n == 0:
		return Next{Words: g.targets(verb)}
	case verb == actions.Modify && n == 1:
		return Next{Words: g.replacements(words[1])}
	case verb == actions.SetPrompt:
		return Next{Text: true}
	}
	return Next{End: true}
}

func (g Grammar) verbs(room int) []string {
	verbs := make([]string, 0, 8)
	offer := func(verb actions.Kind, legal bool) {
		if legal {
			verbs = append(verbs, string(verb))
		}
	}
	offer(actions.Add, room >= 1)
	offer(actions.Parallel, room >= 2)
	offer(actions.Conditional, room >= 2 && len(g.choices.conditions) > 0)
	offer(actions.Loop, room >= 1)
	offer(actions.Delete, len(g.graph.Stages) > 0)
	offer(actions.Modify, g.prompts >= 1 && len(g.targets(actions.Modify)) > 0)
	offer(actions.SetPrompt, len(g.graph.Stages) > 0)
	offer(actions.Finish, g.finish)
	return verbs
}

// targets lists the ids that a delete, modify or prompt may name.
func (g Grammar) targets(verb actions.Kind) []string {
	ids := make([]string, 0, g.graph.Size())
	for _, stage := range g.graph.Stages {
		for i, node := range stage.Nodes {
			if verb == actions.Delete && i > 0 || verb == actions.Modify && len(g.choices.at(stage.Kind, i)) < 2 {
				continue
			}
			ids = append(ids, strconv.Itoa(node.ID))
		}
	}
	return ids
}

// replacements lists the other operators that could take a node's place.
func (g Grammar) replacements(id string) []string {
	for _, stage := range g.graph.Stages {
		for i, node := range stage.Nodes {
			if strconv.Itoa(node.ID) == id {
				return slices.DeleteFunc(slices.Clone(g.choices.at(stage.Kind, i)),
					func(name string) bool { return name == node.Operator })
			}
		}
	}
	return nil
}

// choices holds the operators that each place in a stage admits.
type choices struct{ all, branches, conditions []string }

func newChoices(library operators.Library) choices {
	first := func(kind canvas.StageKind) []string {
		return namesWhere(library, func(role operators.Role) bool { return kind.Admits(0, role) })
	}
	return choices{first(canvas.Single), first(canvas.Parallel), first(canvas.Conditional)}
}

func (c *choices) at(kind canvas.StageKind, i int) []string {
	switch {
	case kind == canvas.Parallel:
		return c.branches
	case kind == canvas.Conditional && i == 0:
		return c.conditions
	}
	return c.all
}

func namesWhere(library operators.Library, keep func(operators.Role) bool) []string {
	var names []string
	for _, op := range library {
		if keep(op.Role) {
			names = append(names, op.Name)
		}
	}
	return slices.Clip(names)
}
