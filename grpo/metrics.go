package grpo

import (
	"flowcanvas/datasets"
	"flowcanvas/policy"
)

// Metrics is a line of metrics.jsonl. Scores are means over the step's completed
// rollouts, and token counts are totals.
type Metrics struct {
	Version   int     `json:"version"`
	Step      int     `json:"step"`
	Seconds   float64 `json:"seconds"`
	Reward    float64 `json:"reward"`
	GateRate  float64 `json:"gate_rate"`
	Answer    float64 `json:"answer"`
	Operators float64 `json:"operators"`
	Stats
	Rate           float64 `json:"learning_rate"`
	FlatGroups     float64 `json:"flat_groups"` // the share of groups whose rewards were all equal
	DesignerTokens int     `json:"designer_tokens"`
	Used           int     `json:"executor_tokens"`
	Paid           int64   `json:"executor_tokens_paid"`
	Errors         int     `json:"errors"`
	FirstError     string  `json:"first_error,omitempty"`
}

const metricsVersion = 1

// Record is a line of episodes.jsonl.
type Record struct {
	policy.Episode
	Step           int               `json:"step"`
	Group          int               `json:"group"`
	Source         string            `json:"source"`
	Kind           string            `json:"kind"`
	Advantage      float64           `json:"advantage"`
	TurnAdvantages []float64         `json:"turn_advantages,omitempty"`
	Error          string            `json:"error,omitempty"`   // the outage; the rest is then no score
	Problem        *datasets.Problem `json:"problem,omitempty"` // only in a group's first record, since it may be long
}

func describe(step int, groups [][]*rollout) (Metrics, []Record) {
	m, records := Metrics{Version: metricsVersion, Step: step}, []Record(nil)
	for g, group := range groups {
		var rewards []float64
		for i, r := range group {
			record := Record{r.Episode, step, g, r.task.Source, string(r.task.Problem.Kind), r.advantage, r.turnAdvantages, "", nil}
			if i == 0 {
				record.Problem = &r.task.Problem
			}
			m.DesignerTokens, m.Used = m.DesignerTokens+r.DesignerTokens, m.Used+r.Cost.Tokens
			if r.err != nil {
				if record.Error, m.Errors = r.err.Error(), m.Errors+1; m.FirstError == "" {
					m.FirstError = record.Error
				}
			} else {
				rewards = append(rewards, r.Parts.Reward)
				m.Reward, m.Answer, m.Operators = m.Reward+r.Parts.Reward, m.Answer+r.Parts.Answer, m.Operators+float64(r.Graph.Size())
				if r.Parts.Gate {
					m.GateRate++
				}
			}
			records = append(records, record)
		}
		if flat(rewards) {
			m.FlatGroups += 1 / float64(len(groups))
		}
	}
	n := float64(len(records) - m.Errors)
	m.Reward, m.GateRate, m.Answer, m.Operators = m.Reward/n, m.GateRate/n, m.Answer/n, m.Operators/n
	return m, records
}
