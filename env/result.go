package env

import (
	"context"
	"fmt"
	"slices"
	"time"

	"flowcanvas/canvas"
	"flowcanvas/executor"
	"flowcanvas/operators"
	"flowcanvas/reward"
)

// resultVersion is the version of a [Result]'s JSON form.
const resultVersion = 1

// NoEdit is the [Turn.Edit] of a finish, a rejected turn or an edit that never landed.
const NoEdit = -1

// Result is the record of an episode. It holds nothing of the task's gold.
type Result struct {
	Version int             `json:"version"`
	TaskID  string          `json:"task_id"`
	Stop    StopReason      `json:"stop"`
	DSL     string          `json:"dsl"`
	Graph   canvas.Graph    `json:"graph"`
	Output  operators.Value `json:"output"` // its Text was graded
	Grade   reward.Graded   `json:"grade"`
	Parts   reward.Parts    `json:"parts"`
	Cost    canvas.Cost     `json:"cost"`
	Turns   []Turn          `json:"turns,omitempty"`
	Trace   []canvas.Visit  `json:"trace,omitempty"` // of the final graph
	// Guide is the version of the episode's [Advisor], and GuideTokens what its advice cost. They
	// are no part of Cost.Tokens or of the reward, but their price is in Cost.Dollars.
	Guide       string `json:"guide,omitempty"`
	GuideTokens int    `json:"guide_tokens,omitempty"`
	// Latency is [canvas.Session.Latency]. It is not stored, since no two runs agree on it.
	Latency time.Duration `json:"-"`
}

// Turn is one observation and the designer's reply to it.
type Turn struct {
	Observation string `json:"observation"`
	Action      string `json:"action"`
	Accepted    bool   `json:"accepted"`
	// Edit indexes [Episode.Grades]. An edit shares it with its prompt turns.
	Edit   int     `json:"edit"`
	Advice *Advice `json:"advice,omitempty"` // that came with the observation
}

// Result describes the episode so far. Parts is set once it has ended without an outage.
func (ep *Episode) Result() Result {
	turns := slices.Clone(ep.turns)
	for i := range turns {
		if turns[i].Edit >= len(ep.history) {
			turns[i].Edit = NoEdit
		}
	}
	result := Result{
		Version: resultVersion, TaskID: ep.task.ID, Stop: ep.shown.Stop, DSL: ep.graph.String(), Graph: ep.graph,
		Output: ep.run.Output, Parts: ep.parts, Cost: ep.session.Cost(), Turns: turns, Trace: ep.run.Trace, Latency: ep.session.Latency(),
	}
	if ep.env.advisor != nil {
		result.Guide = ep.env.advisor.Version()
	}
	for _, advice := range ep.advice {
		result.GuideTokens += advice.Tokens
		result.Cost.Dollars = executor.AddDollars(result.Cost.Dollars, advice.Dollars)
		result.Latency += advice.Elapsed
	}
	if ep.shown.Done {
		result.Grade = ep.grades[ep.run.Output.Text]
	}
	return result
}

// EditGrade is what the episode would have earned had it ended after an edit.
type EditGrade struct {
	Parts     reward.Parts `json:"parts"`
	Operators int          `json:"operators"`
}

// Grades returns a grade for each completed edit. They are for the trainer, and
// must not reach the designer. Without feedback the earlier graphs have not run,
// so Grades runs them, at no cost to the episode.
func (ep *Episode) Grades(ctx context.Context) ([]EditGrade, error) {
	grades := make([]EditGrade, len(ep.history))
	aside := ep.env.config.Engine.Session(ep.task.Problem)
	for i, s := range ep.history {
		if ep.env.config.NoFeedback && !ep.env.dry() {
			run, err := aside.Run(ctx, s.graph)
			if err != nil {
				return nil, fmt.Errorf("task %s: %w", ep.task.ID, err)
			}
			s.answer, s.tokens = run.Output.Text, run.Cost.Tokens
		}
		parts, err := ep.score(ctx, s)
		if err != nil {
			return nil, fmt.Errorf("task %s: %w", ep.task.ID, err)
		}
		grades[i] = EditGrade{parts, s.structure.Operators}
	}
	return grades, nil
}

// snapshot is all that a reward depends on.
type snapshot struct {
	graph     canvas.Graph
	structure reward.Structure
	answer    string
	tokens    int
}

// score grades each distinct answer once. No answer is wrong.
func (ep *Episode) score(ctx context.Context, s snapshot) (reward.Parts, error) {
	graded, known := ep.grades[s.answer]
	if !known && s.answer != "" {
		var err error
		if graded, err = ep.env.config.Grader(ctx, ep.task, s.answer); err != nil {
			return reward.Parts{}, fmt.Errorf("%w: %w", ErrGrading, err)
		}
		if ep.grades == nil {
			ep.grades = map[string]reward.Graded{}
		}
		ep.grades[s.answer] = graded
	}
	return ep.env.config.Rules.Parts(s.structure, graded.Score, s.tokens), nil
}
