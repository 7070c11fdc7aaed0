package env

import (
	"flowcanvas/actions"
	"flowcanvas/canvas"
)

// Edits returns the grammar of one edit to a graph, outside any episode and so with no turn limit.
func (e *Env) Edits(g canvas.Graph, mayFinish bool) Grammar {
	grammar := (&Episode{env: e, graph: g}).Legal()
	grammar.finish, grammar.prompts = mayFinish, canvas.MaxOperators
	return grammar
}

// Edit returns a graph after one edit, outside any episode. Nothing runs, and no prompt is asked for.
func (e *Env) Edit(g canvas.Graph, text string) (canvas.Graph, error) {
	action, err := actions.Parse(text, e.names)
	if err == nil {
		g, _, err = g.Apply(action, e.config.Engine.Library)
	}
	return g, err
}
