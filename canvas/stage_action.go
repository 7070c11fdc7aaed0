package canvas

import "flowcanvas/actions"

var stageVerbs = map[StageKind]actions.Kind{Single: actions.Add, Parallel: actions.Parallel, Conditional: actions.Conditional, Loop: actions.Loop}

// Appending returns the edit that appends such a stage, without its prompts.
func (s Stage) Appending() actions.Action {
	action := actions.Action{Kind: stageVerbs[s.Kind], Count: s.Count, Position: actions.Append}
	for _, node := range s.Nodes {
		action.Operators = append(action.Operators, node.Operator)
	}
	return action
}
