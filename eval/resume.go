package eval

import (
	"encoding/json"
	"iter"
	"maps"
	"time"
)

// identity is all that a plan's results depend on, under names that can go in a message.
func (p Plan) identity() (map[string]json.RawMessage, error) {
	var sets, candidates []string
	var workflows []any
	for _, set := range p.Sets {
		sets = append(sets, setName(set)+" "+set.Hash())
	}
	for _, entry := range p.Entries {
		candidates = append(candidates, entry.Name, entry.Designer.Identity)
		workflows = append(workflows, entry.Workflow.Graph, entry.Workflow.Operators)
	}
	engine := p.Config.Engine
	parts := map[string]any{
		"tasks": sets, "candidates": candidates, "workflows' prompts or operators": workflows, "executor's model": engine.Executor.Identity(),
		"seed": p.Seed, "executor-seed": engine.Seed, "max-tokens": engine.MaxTokens, "stress": p.Stress,
		"samples": []any{max(p.Samples, 1), p.Temperature}, SelfConsistency: []any{p.SelfConsistency, p.SelfConsistencyTokens},
	}
	maps.Copy(parts, p.Settings)
	identity := map[string]json.RawMessage{}
	for name, part := range parts {
		var err error
		if identity[name], err = json.Marshal(part); err != nil {
			return nil, err
		}
	}
	return identity, nil
}

// restore reads the episodes that earlier runs played. A later line replaces an earlier one.
func (e *evaluation) restore() error {
	return e.Folder.replay(func(t Trace, at span) {
		r := e.row(t.Candidate)
		if r != nil && r.passes[t.Condition] != nil && uint(t.Task) < uint(len(e.tasks)) && uint(t.Sample) < uint(e.Samples) {
			r.passes[t.Condition].outcomes[t.Task][t.Sample] = e.reduce(r, t, at)
		}
	})
}

// spans yields where each episode's trace lies, by condition, candidate, task and sample.
func (e *evaluation) spans() iter.Seq[span] {
	return func(yield func(span) bool) {
		for _, p := range e.passes() {
			for _, o := range p.each(e.everything()) {
				if !yield(o.at) {
					return
				}
			}
		}
	}
}

func (e *evaluation) effort() (sum Effort) {
	if e.Folder != nil {
		sum = e.Folder.before
	}
	if sum.Seconds += time.Since(e.started).Seconds(); e.Paid != nil {
		sum.Paid += e.Paid()
	}
	return sum
}
