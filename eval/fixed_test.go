package eval

import (
	"context"
	"errors"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"flowcanvas/canvas"
	"flowcanvas/datasets"
	"flowcanvas/env"
	"flowcanvas/executor"
	"flowcanvas/policy"
)

// rota uses its graphs in turn, by the task's number.
type rota struct {
	env    *env.Env
	graphs []canvas.Graph
	plays  atomic.Int64
}

func (r *rota) Play(ctx context.Context, task datasets.Task, rng *rand.Rand) (policy.Episode, error) {
	r.plays.Add(1)
	i, _ := strconv.Atoi(task.ID)
	return policy.Workflow{Env: r.env, Graph: r.graphs[i%len(r.graphs)]}.Play(ctx, task, rng)
}

func TestBestFixed(t *testing.T) {
	var down atomic.Bool
	m := &model{say: func(puzzle int, r executor.Request) (string, error) {
		if !strings.Contains(asked(r), "Be careful.") {
			return "Answer: 1", nil
		} else if down.Load() && puzzle == 0 { // the designer never asks this
			return "", errors.New("it is down")
		}
		return "Answer: 42", nil
	}}
	graph := func(nodes ...canvas.Node) canvas.Graph {
		g := canvas.Graph{LastID: 9}
		for _, node := range nodes {
			g.Stages = append(g.Stages, canvas.Stage{Kind: canvas.Single, Nodes: []canvas.Node{node}})
		}
		return g
	}
	careful := canvas.Node{ID: 7, Operator: "Custom", Prompt: "Be careful."}
	r := &rota{graphs: []canvas.Graph{
		graph(canvas.Node{ID: 1, Operator: "Custom"}), graph(canvas.Node{ID: 2, Operator: "Custom"}), graph(careful),
		graph(canvas.Node{ID: 1, Operator: "Plan"}, careful), graph(canvas.Node{ID: 2, Operator: "Plan"}, careful),
	}}
	p := plan(m, puzzles("a", 0, 10), Entry{Name: "rota", Kind: Designed, Make: func(config env.Config) (_ Candidate, err error) {
		r.env, err = env.New(config)
		return Candidate{Policy: r}, err
	}})

	best, err := p.BestFixed(t.Context(), 8)
	if err != nil {
		t.Fatal(err)
	}
	if best.Graph.Numbered() != "1 Custom" || best.Graph.Stages[0].Nodes[0].Prompt != careful.Prompt || len(best.Candidates) != 4 {
		t.Errorf("the cheaper of the two right ones should win: %+v", best)
	}
	if best.Winner.Score != 1 || best.Designer.Score != 0.6 || best.Difference.Losses != 4 || r.plays.Load() != 10 {
		t.Errorf("after %d plays: %+v", r.plays.Load(), best)
	}
	all := r.graphs
	r.graphs = []canvas.Graph{graph(canvas.Node{ID: 1, Operator: "Plan"})}
	if _, err := p.BestFixed(t.Context(), 8); err == nil || !strings.Contains(err.Error(), "gives an answer") {
		t.Errorf("a workflow with no solver was chosen: %v", err)
	}
	r.graphs = all
	if best, err = p.BestFixed(t.Context(), 1); err != nil || best.Winner.Name != "Custom" {
		t.Errorf("the commonest is %q: %v", best.Winner.Name, err)
	}
	down.Store(true)
	if _, err = p.BestFixed(t.Context(), 8); err == nil || !strings.Contains(err.Error(), "it is down") {
		t.Errorf("an outage gave %v", err)
	}
}
