package view

import (
	"context"
	"regexp"
	"strings"

	"flowcanvas/canvas"
	"flowcanvas/datasets"
	"flowcanvas/env"
	"flowcanvas/operators"
	"flowcanvas/reward"
)

// group is episodes on one task: a training group's rollouts, or an evaluation's candidates.
type group struct {
	Number   int              `json:"number"`
	TaskID   string           `json:"task_id"`
	Problem  datasets.Problem `json:"problem"`
	Playable bool             `json:"playable"` // Play has this very task
	Episodes []episode        `json:"episodes"`
}

type episode struct {
	Record any            `json:"record"` // its line of the log
	Graphs []canvas.Graph `json:"graphs"` // after each edit
}

// add takes an episode, and the problem if its line has it. Should that line be damaged,
// the start of the problem is still in what the designer saw.
func (g *group) add(record any, result env.Result, problem *datasets.Problem) {
	g.Episodes = append(g.Episodes, episode{record, growth(result)})
	if problem != nil {
		g.Problem = *problem
	} else if g.Problem.Text == "" && len(result.Turns) > 0 {
		g.Problem.Text, _, _ = strings.Cut(result.Turns[0].Observation, "\n")
	}
}

// offers reports whether Play has a group's very task.
func (v *Viewer) offers(g *group) bool {
	task, ok := v.tasks[g.TaskID]
	return ok && task.Problem.Text == g.Problem.Text
}

// promptQuestion is how an observation names an operator that has just been placed.
var promptQuestion = regexp.MustCompile(`(?m)^(\S+) prompt\?$`)

// growth makes an episode's edits again, without running anything, and returns the graph
// after each. It returns none if they do not lead to the graph that was recorded.
func growth(recorded env.Result) (graphs []canvas.Graph) {
	library := operators.Builtin()
	for _, turn := range recorded.Turns {
		if asked := promptQuestion.FindStringSubmatch(turn.Observation); asked != nil && canvas.ValidName(asked[1]) {
			if _, known := library.Find(asked[1]); !known { // the user's own; a checker may stand anywhere
				library = append(library, operators.Operator{Name: asked[1], Role: operators.Checker})
			}
		}
	}
	rules, _ := reward.Preset("lean")
	dry, err := env.New(env.Config{Engine: canvas.Engine{Library: library}, Rules: rules, MaxTurns: len(recorded.Turns) + 2})
	if err != nil {
		return nil
	}
	replay, _ := dry.Reset(datasets.Task{})
	for _, turn := range recorded.Turns {
		if !turn.Accepted || turn.Edit == env.NoEdit {
			continue
		}
		if seen, err := replay.Step(context.Background(), turn.Action); err == nil && !seen.Prompt {
			graphs = append(graphs, replay.Result().Graph)
		}
	}
	if replay.Result().Graph.Numbered() != recorded.Graph.Numbered() {
		return nil
	}
	return graphs
}
