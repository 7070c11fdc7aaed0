package policy

import (
	"slices"
	"strings"

	"flowcanvas/env"
)

// steer returns what adds the advice's weight to the logits of the tokens that keep a turn on the way
// to a recommended action. A small model reads little of the advice in its observation, and
// this is how the advice reaches it. Every other token stays legal, so a designer that is surer
// than the weight goes its own way.
func (t *turn) steer(advice *env.Advice) func(logits []float32) {
	if advice == nil {
		return nil
	}
	var advised [][]string
	for _, action := range advice.Actions {
		words := strings.Fields(action)
		if next := t.grammar.Next(words); next.End || next.Text || next.Words != nil {
			advised = append(advised, words)
		}
	}
	return func(logits []float32) {
		for i, token := range t.legal.Only {
			if slices.ContainsFunc(t.readings, func(r reading) bool { return r.rest[0] == token && slices.ContainsFunc(advised, r.leadsTo) }) {
				logits[i] += float32(advice.Weight)
			}
		}
	}
}

// leadsTo reports whether a reading spells the start of an action, or ends just where it does.
func (r reading) leadsTo(action []string) bool {
	if r.ends {
		return slices.Equal(r.words, action)
	}
	return len(r.words) <= len(action) && slices.Equal(r.words, action[:len(r.words)])
}
