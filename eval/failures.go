package eval

import (
	"cmp"
	"slices"
)

const maxExamples = 3

// Failure is the episodes that fell short for one cause.
type Failure struct {
	Cause    string    `json:"cause"`
	Count    int       `json:"count"`
	Examples []Example `json:"examples"` // the first few
}

// Example points to a [Trace].
type Example struct {
	Task     int    `json:"task"`
	Sample   int    `json:"sample"`
	TaskID   string `json:"task_id"`
	Workflow string `json:"workflow,omitempty"`
	Said     string `json:"said"` // the start of the answer, or of the error
}

// failures lists the causes, commonest first.
func (e *evaluation) failures(p *pass) []Failure {
	all := []Failure{}
	for i, samples := range p.outcomes {
		for sample, o := range samples {
			cause := o.cause(e.tasks[i].Gold.Unanswerable)
			if cause == "" {
				continue
			}
			at := slices.IndexFunc(all, func(f Failure) bool { return f.Cause == cause })
			if at < 0 {
				at, all = len(all), append(all, Failure{Cause: cause})
			}
			if all[at].Count++; all[at].Count <= maxExamples {
				example := Example{Task: i, Sample: sample, TaskID: e.tasks[i].ID, Said: cmp.Or(o.err, o.answer)}
				if o.shape != nil {
					example.Workflow = o.shape.dsl
				}
				all[at].Examples = append(all[at].Examples, example)
			}
		}
	}
	slices.SortStableFunc(all, func(a, b Failure) int { return b.Count - a.Count })
	return all
}

// cause is the first reason that applies, or "" if the answer was right.
func (o outcome) cause(unanswerable bool) string {
	switch {
	case o.err != "":
		return "outage"
	case o.score == 1:
		return ""
	case o.score > 0:
		return "partly right"
	case o.stepFailed && o.cost.Truncated > 0:
		return "cut off at the token limit"
	case o.stepFailed:
		return "the last step failed"
	case o.abstained:
		return "abstained though there is an answer"
	case o.answer == "":
		return "no answer found"
	case unanswerable:
		return "answered though there is no answer"
	case o.passed:
		return "wrong, though a checker passed it"
	}
	return "wrong answer"
}
