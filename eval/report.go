package eval

import (
	"fmt"
	"math"
)

// budgetTolerance is how far self-consistency may miss its budget without a note.
const budgetTolerance = 0.1

// Report is the result of an evaluation. But for its [Effort] and latencies, it does not
// depend on the cache or on how often the evaluation was resumed.
type Report struct {
	Version int `json:"version"`
	Effort
	Results     []Result     `json:"results"`
	Comparisons []Comparison `json:"comparisons"`
	Data        []Data       `json:"data"`
	Notes       []string     `json:"notes"` // what a reader must know before quoting a score
}

// Data describes one set of tasks.
type Data struct {
	Name   string `json:"name"`
	Tasks  int    `json:"tasks"`
	Hash   string `json:"hash"`
	Sample bool   `json:"sample"` // it is only part of the publisher's split
	Note   string `json:"note,omitempty"`
}

func (e *evaluation) report() Report {
	report := Report{Version: formatVersion, Comparisons: e.comparisons(), Data: e.data, Notes: []string{}}
	for _, set := range e.data {
		if set.Note != "" {
			report.notef("%s: %s", set.Name, set.Note)
		} else if set.Sample {
			report.notef("%s is only a sample.", set.Name)
		}
	}
	if apart := len(e.tasks) - len(e.scored(e.everything()).tasks); apart > 0 {
		report.notef("Scores leave out the %d of %d questions that have no answer; abstention is reported apart.", apart, len(e.tasks))
	}
	for _, r := range e.rows {
		result := e.result(r)
		report.Results = append(report.Results, result)
		report.noteResult(result)
		if r.voter {
			report.noteBudget(r.passes[Plain], e.everything())
		}
	}
	report.Effort = e.effort()
	return report
}

func (r *Report) notef(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

func (r *Report) noteResult(result Result) {
	switch o := result.Overlap; {
	case o == nil && result.Kind == Designed:
		r.notef("%s has no record of what it was trained on, so any overlap with these tasks is unknown.", result.Name)
	case o != nil && o.Unseen != nil:
		r.notef("%s was trained on %d of these %d tasks (overlap). On the others it scores %.1f.", result.Name, o.Tasks, result.Tasks, 100*o.Unseen.Score)
	case o != nil && o.Tasks > 0:
		r.notef("%s was trained on %d of these %d tasks (overlap).", result.Name, o.Tasks, result.Tasks)
	}
	if votes := result.Graphs.VoteShare; result.Kind != Alone && votes > 0 {
		r.notef("%s merely votes on %.0f%% of tasks: nothing but solving and merging affects those answers.", result.Name, 100*votes)
	}
}

func (r *Report) noteBudget(p *pass, all group) {
	if subject := p.row.matches; subject != nil {
		if own := subject.passes[Plain].meanCount(all, func(o *outcome) int { return o.designerTokens }); own > 0 {
			r.notef("The designer %s also used %.0f tokens of its own a task, which self-consistency was not given.", subject.Name, own)
		}
	}
	budget, spent := p.meanCount(all, func(o *outcome) int { return o.setting.Tokens }), p.mean(all, tokens)
	if budget > 0 && math.Abs(spent/budget-1) > budgetTolerance {
		r.notef("%s spent %.0f tokens a task on a budget of %.0f: it draws whole samples, and at least one.", p.row.Name, spent, budget)
	}
}
