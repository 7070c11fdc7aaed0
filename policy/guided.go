package policy

import (
	"fmt"
	"slices"
	"strings"

	"flowcanvas/env"
	"flowcanvas/guide"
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

// SaveGuided makes a graph, or the control for nil, the head in a designer's folder, and returns their manifest.
func SaveGuided(dir string, designer Manifest, graph *guide.Graph, settings guide.Settings) (Manifest, error) {
	store, version := guide.Store(dir), guide.Control
	if graph != nil {
		if err := store.Put(*graph); err != nil {
			return designer, err
		}
		version = graph.Hash()
	}
	if designer.Kind = GuidedKind; settings.Model != "" {
		designer.Executors = []string{settings.Model}
	}
	return designer, store.SetHead(version, settings)
}

// readGuide follows the head, which a rollback may have moved since the manifest was written.
func (s *Saved) readGuide() (err error) {
	s.Guide, s.GuideGraph, err = guide.Store(s.Dir).Head()
	if s.ID, s.Executors = fmt.Sprint(s.Guide), nil; s.Guide.Model != "" {
		s.Executors = []string{s.Guide.Model}
	}
	return err
}
