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

	opening string // the problem as the designer saw it
}

type episode struct {
	Record any            `json:"record"` // its line of the log
	Graphs []canvas.Graph `json:"graphs"` // after each edit
}

func (g *group) add(record any, result env.Result) {
	g.Episodes = append(g.Episodes, episode{record, growth(result)})
	if len(result.Turns) > 0 {
		g.opening = firstLine(result.Turns[0].Observation)
	}
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}

// findProblem gives a group its problem. A run's log has only what the designer saw,
// which is cut short, so the whole text comes from Play's task if that looks the same.
func (v *Viewer) findProblem(g *group) {
	g.Problem.Text = g.opening
	if task, ok := v.tasks[g.TaskID]; ok {
		if _, seen := dryEnv(operators.Builtin(), env.DefaultMaxTurns).Reset(task); firstLine(seen.Text) == g.opening {
			g.Problem, g.Playable = task.Problem, true
		}
	}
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
	replay, _ := dryEnv(library, len(recorded.Turns)+2).Reset(datasets.Task{})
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

func dryEnv(library operators.Library, turns int) *env.Env {
	rules, _ := reward.Preset("lean")
	e, err := env.New(env.Config{Engine: canvas.Engine{Library: library}, Rules: rules, MaxTurns: turns})
	if err != nil {
		panic(err) // the library has the built-in solvers and valid names, each once
	}
	return e
}
