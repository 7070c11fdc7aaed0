package procedural

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"flowcanvas/actions"
	"flowcanvas/guide"
	"flowcanvas/optimize"
)

const (
	shownTrials   = 10 // of the worst, and as many of the best
	memoryEntries = 8  // the oldest go first
	taskChars     = 160
	stepsChars    = 400
	memoryChars   = 600
	editsTokens   = 512
)

const refinerRole = `You refine a procedural graph. It advises a designer, who builds a workflow for each task one action at a time. A higher reward is better: right answers count most, and then fewer tokens.

The designer's rules:
%s
%s
The graph:
- A node has an id and a type: ACTION, REASONING or STATE. An ACTION's id is the opening words of an action, such as "add %s" or "finish". The designer begins at START, and is then at the node of its last action.
- An edge has a source, a target and a relation: LEADS_TO, TRIGGERS, PROVIDES_INPUT_FOR, CONVERGES_TO or DEPENDS_ON. It may have a condition, guidance and pitfalls, each short text.
- Conditions made of math, qa, code, choice, label, pass, fail, error and unchecked, joined by "or" and "and", are checked exactly.
- Every edge's nodes must exist, and every node must lead to one without outgoing edges.

Propose a few edits that would raise the reward on new tasks. Give general advice, with nothing from any one task. To change an edge, delete it and add it again. Do not repeat a refused proposal. Reply with JSON alone:
{"delete_edges": [{"source": "", "target": ""}], "delete_nodes": [""], "add_nodes": [{"id": "", "type": "ACTION", "description": ""}], "add_edges": [{"source": "", "relation": "LEADS_TO", "target": "", "condition": "", "guidance": "", "pitfalls": ""}]}`

// write has the refiner write its edits. A flaw is why they should be skipped.
func (s *state) write(ctx context.Context) (_ guide.Edits, flaw, err error) {
	graph, _ := json.Marshal(s.head) // strings always encode
	request := fmt.Sprintf("Graph:\n%s\n\n%sEpisodes, worst first:\n%s", graph, s.memory(), s.trajectories(s.trials, shownTrials))
	role := fmt.Sprintf(refinerRole, s.Env.Instructions(), s.Catalogue(), s.operators[0])
	reply, err := s.Ask(ctx, optimize.Dialogue(role, request), editsTokens)
	edits, flaw := guide.ParseEdits(reply)
	return edits, flaw, err
}

// memory lists the latest refusals.
func (s *state) memory() string {
	var lines []string
	for _, e := range s.history {
		if e.Verdict.MovesHead() {
			continue
		}
		line := cmp.Or(optimize.Clip(e.Edits.String(), memoryChars), "a reply") + ": " + e.Reason
		if e.Reward != nil {
			line += fmt.Sprintf(" (%.3f against %.3f)", *e.Reward, *e.ParentReward)
		}
		lines = append(slices.DeleteFunc(lines, func(earlier string) bool { return earlier == line }), line)
	}
	if lines == nil {
		return ""
	}
	return "Refused proposals:\n" + strings.Join(lines[max(len(lines)-memoryEntries, 0):], "\n") + "\n\n"
}

// trajectories shows the n worst and n best trials, with how each step came out but not what it answered.
func (s *state) trajectories(trials []optimize.Trial, n int) string {
	trials = slices.SortedStableFunc(slices.Values(trials), func(a, b optimize.Trial) int { return cmp.Compare(a.Parts.Reward, b.Parts.Reward) })
	if len(trials) > 2*n {
		trials = slices.Delete(trials, n, len(trials)-n)
	}
	var b strings.Builder
	for _, t := range trials {
		var steps []string
		for _, turn := range t.Turns {
			if turn.Advice == nil { // a prompt turn
				continue
			}
			if outcome := turn.Advice.Outcome; outcome != guide.Unchecked && steps != nil {
				steps[len(steps)-1] += " (" + outcome + ")"
			}
			step := "(rejected)"
			if action, err := actions.Parse(turn.Action, s.operators); err == nil && turn.Accepted {
				step = action.String()
			}
			steps = append(steps, step)
		}
		fmt.Fprintf(&b, "Task (%s): %s\nActions: %s\nScore %.2f, %d tokens, reward %.2f\n", t.Task.Problem.Kind, optimize.Clip(t.Task.Problem.Text, taskChars),
			optimize.Clip(strings.Join(steps, ", "), stepsChars), t.Parts.Answer, t.Cost.Tokens, t.Parts.Reward)
	}
	return b.String()
}
