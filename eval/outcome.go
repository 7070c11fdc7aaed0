package eval

import (
	"fmt"
	"slices"
	"strings"

	"flowcanvas/canvas"
	"flowcanvas/env"
	"flowcanvas/eval/stress"
	"flowcanvas/operators"
	"flowcanvas/policy"
)

// Trace is a line of traces.jsonl: one episode. It holds nothing of the task's gold.
type Trace struct {
	Candidate string    `json:"candidate"`
	Condition Condition `json:"condition,omitempty"`
	Task      int       `json:"task"` // the line of tasks.jsonl, from 0
	Sample    int       `json:"sample"`
	Setting   Setting   `json:"setting,omitzero"`
	Problem   string    `json:"problem,omitempty"` // its text, if the condition changed it
	Error     string    `json:"error,omitempty"`   // the outage; the rest is then no score
	Seconds   float64   `json:"latency_seconds"`
	policy.Episode
}

// outcome is all that reports need of a trace.
type outcome struct {
	played  bool
	at      span
	setting Setting
	err     string

	score                  float64
	answer                 string // as extracted; clipped, unless it is a label
	exact, abstained, gate bool
	stepFailed, passed     bool // the last step reported a failure; a checker passed the answer
	reframed               bool // see [stress.Reframe]

	cost           canvas.Cost
	designerTokens int
	seconds        float64

	shape                                    *shape
	stop                                     env.StopReason
	turns, rejected, edits                   int
	visits, repeats, fallbacks, messageBytes int
}

// How many characters of an answer and of an error are kept.
const (
	answerChars = 80
	errorChars  = 500
)

func (e *evaluation) reduce(r *row, t Trace, at span) outcome {
	o := outcome{played: true, at: at, setting: t.Setting, cost: t.Cost, designerTokens: t.DesignerTokens, seconds: t.Seconds}
	if t.Error != "" {
		o.err, o.stop = clip(t.Error, errorChars), env.Outage
		return o
	}
	problem := e.tasks[t.Task].Problem
	o.score, o.exact, o.abstained, o.gate = t.Parts.Answer, t.Grade.Exact, t.Grade.Abstained, t.Parts.Gate
	if i := slices.Index(problem.Labels, t.Grade.Extracted); i >= 0 {
		o.answer = problem.Labels[i]
	} else {
		o.answer = clip(t.Grade.Extracted, answerChars)
	}
	o.stepFailed, o.passed = t.Output.Failure != "", t.Output.Verdict == operators.Passed
	o.reframed = t.Condition == Paraphrased && t.Problem == stress.Reframe(problem)
	o.shape, o.stop, o.turns, o.visits = e.shape(r, t.Graph), t.Stop, len(t.Turns), len(t.Trace)
	for _, turn := range t.Turns {
		o.edits = max(o.edits, turn.Edit+1)
		if !turn.Accepted {
			o.rejected++
		}
	}
	visited := map[int]bool{}
	for i, visit := range t.Trace {
		out := visit.Output
		o.messageBytes += len(out.Notes) + len(out.Text) + len(out.Critique)
		if visited[visit.ID] = true; out.Failure != "" && i < len(t.Trace)-1 {
			o.fallbacks++
		}
	}
	o.repeats = o.visits - len(visited)
	return o
}

// clip returns a copy of the start of text, which does not keep the rest in memory.
func clip(text string, chars int) string {
	start := fmt.Sprintf("%.*s", chars, text)
	if len(start) < len(text) {
		start += "…"
	}
	return strings.ToValidUTF8(start, "\uFFFD")
}

// shape describes a workflow. Episodes that used the same one share it.
type shape struct {
	dsl                 string
	nodes, depth, width int
	operators           []string // each once
	checkers            []string // as "Verify at stage 2"
	votes               bool
}

type shapeKey struct {
	row *row // whose library gives the names their roles
	dsl string
}

func (e *evaluation) shape(r *row, g canvas.Graph) *shape {
	key := shapeKey{r, g.String()}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.shapes[key] == nil {
		e.shapes[key] = newShape(g, r.Library)
	}
	return e.shapes[key]
}

func newShape(g canvas.Graph, library operators.Library) *shape {
	s := &shape{dsl: g.String(), nodes: g.Size()}
	live, liveRoles := g.Effects(library).Live, map[operators.Role]bool{}
	for i, stage := range g.Stages {
		depth, width := len(stage.Nodes), 1
		switch stage.Kind {
		case canvas.Parallel:
			depth, width = 1, len(stage.Nodes)
		case canvas.Conditional:
			depth = 2
		}
		s.depth, s.width = s.depth+depth, max(s.width, width)
		for _, node := range stage.Nodes {
			op, _ := library.Find(node.Operator)
			if !slices.Contains(s.operators, node.Operator) {
				s.operators = append(s.operators, node.Operator)
			}
			if op.Role == operators.Checker {
				s.checkers = append(s.checkers, fmt.Sprintf("%s at stage %d", node.Operator, i+1))
			}
			if slices.Contains(live, node.ID) {
				liveRoles[op.Role] = true
			}
		}
	}
	// It merely votes if nothing but solving, merging and formatting can affect its answer.
	s.votes = liveRoles[operators.Merger] && !liveRoles[operators.Planner] && !liveRoles[operators.Checker] && !liveRoles[operators.Reviser]
	return s
}
