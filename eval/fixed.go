package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"

	"flowcanvas/canvas"
	"flowcanvas/datasets"
	"flowcanvas/env"
	"flowcanvas/operators"
	"flowcanvas/policy"
)

// BestFixed is the one workflow that best stands in for a designer.
type BestFixed struct {
	Graph            canvas.Graph
	Designer, Winner Result
	Difference       Difference // the designer's score less the winner's
	Candidates       []Result   // all that were tried, the winner first
}

// BestFixed plays the plan's first entry, then plays the commonest workflows that it built, at
// most candidates of them, on every task. The highest score wins, and then the fewest tokens.
// An outage is an error, since it would decide the choice. The plan must have no folder.
func (p Plan) BestFixed(ctx context.Context, candidates int) (BestFixed, error) {
	designer, built := p.Entries[0], &tally{graphs: map[string]canvas.Graph{}, counts: map[string]int{}}
	p.Entries = []Entry{built.watching(designer)}
	designed := newEvaluation(p)
	if err := designed.playWhole(ctx); err != nil {
		return BestFixed{}, err
	}
	graphs := built.commonest(candidates)
	if len(graphs) == 0 {
		return BestFixed{}, fmt.Errorf("%s built no workflow that gives an answer on these tasks", designer.Name)
	}
	for _, g := range graphs {
		entry := GraphEntry(g.String(), g)
		if entry.Library = designer.Library; !g.Plain() {
			entry.Name += ", with prompts"
		}
		p.Entries = append(p.Entries, entry)
	}
	e := newEvaluation(p)
	e.rows[0].passes[Plain].outcomes = designed.rows[0].passes[Plain].outcomes // so that it does not play again
	if err := e.playWhole(ctx); err != nil {
		return BestFixed{}, err
	}
	best := BestFixed{Designer: e.summary(e.rows[0])}
	for _, r := range e.rows[1:] {
		best.Candidates = append(best.Candidates, e.summary(r))
	}
	slices.SortStableFunc(best.Candidates, func(a, b Result) int {
		return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.Tokens, b.Tokens))
	})
	best.Winner = best.Candidates[0]
	winner := e.row(best.Winner.Name)
	best.Graph, best.Difference = winner.Workflow.Graph, e.compare(e.rows[0], winner).Difference
	return best, nil
}

// playWhole fails if any episode meets an outage.
func (e *evaluation) playWhole(ctx context.Context) error {
	if len(e.tasks) == 0 {
		return errors.New("there are no tasks")
	} else if err := e.play(ctx); err != nil {
		return err
	}
	for _, r := range e.rows {
		for _, o := range r.passes[Plain].each(e.everything()) {
			if o.err != "" {
				return fmt.Errorf("%s could not run on every task: %s", r.Name, o.err)
			}
		}
	}
	return nil
}

// summary is a row's result without its parts and details.
func (e *evaluation) summary(r *row) Result {
	all := e.everything()
	all.name = r.Name
	return e.summarise(r.passes[Plain], all)
}

// tally counts the workflows that a policy builds, whatever their nodes' ids.
type tally struct {
	policy.Policy
	library operators.Library
	mu      sync.Mutex
	graphs  map[string]canvas.Graph
	counts  map[string]int
}

// watching returns the entry with its policy played through t.
func (t *tally) watching(entry Entry) Entry {
	watched := entry
	watched.Make = func(config env.Config) (Candidate, error) {
		c, err := entry.Make(config)
		t.Policy, c.Policy, t.library = c.Policy, t, config.Engine.Library
		return c, err
	}
	return watched
}

// Play counts a workflow with prompts both as it is and without them, as they may suit one task only.
func (t *tally) Play(ctx context.Context, task datasets.Task, rng *rand.Rand) (policy.Episode, error) {
	episode, err := t.Policy.Play(ctx, task, rng)
	if g := episode.Graph; err == nil && t.answers(g) {
		t.add(g, func(n canvas.Node) canvas.Node { return canvas.Node{Operator: n.Operator} })
		if !g.Plain() {
			t.add(g, func(n canvas.Node) canvas.Node { return n })
		}
	}
	return episode, err
}

func (t *tally) answers(g canvas.Graph) bool {
	return g.Size() > 0 && !slices.ContainsFunc(g.Findings(t.library), func(f canvas.Finding) bool { return f.Fault == canvas.NoAnswer })
}

// add counts a graph with each node changed, and numbered afresh.
func (t *tally) add(g canvas.Graph, change func(canvas.Node) canvas.Node) {
	var fresh canvas.Graph
	for _, stage := range g.Stages {
		stage.Nodes = slices.Clone(stage.Nodes)
		for i, node := range stage.Nodes {
			fresh.LastID++
			stage.Nodes[i] = change(node)
			stage.Nodes[i].ID = fresh.LastID
		}
		fresh.Stages = append(fresh.Stages, stage)
	}
	key := fmt.Sprintf("%#v", fresh)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.graphs[key] = fresh
	t.counts[key]++
}

// commonest prefers, among equals, the shorter workflow.
func (t *tally) commonest(n int) (graphs []canvas.Graph) {
	keys := slices.SortedFunc(maps.Keys(t.counts), func(a, b string) int {
		return cmp.Or(t.counts[b]-t.counts[a], len(a)-len(b), cmp.Compare(a, b))
	})
	for _, key := range keys[:min(n, len(keys))] {
		graphs = append(graphs, t.graphs[key])
	}
	return graphs
}
