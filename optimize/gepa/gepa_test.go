package gepa

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"flowcanvas/optimize"
	"flowcanvas/optimize/optimizetest"
	"flowcanvas/policy"
)

func TestItEvolvesThePlantedPrompt(t *testing.T) {
	world := &optimizetest.World{
		Knows: func(a optimizetest.Ask) bool { return a.Operator == "Custom" && strings.Contains(a.Prompt, a.Fruit) },
		// It keeps the old instruction, and at times adds the fruit of a task that went wrong.
		Propose: func(prompt string, rng *rand.Rand) string {
			_, old, _ := strings.Cut(prompt[strings.LastIndex(prompt, "The assistant"):], "Its instruction: ")
			old, _, _ = strings.Cut(old, "\n")
			before, _, _ := strings.Cut(prompt, " and one more\nReply: Answer: 0")
			return []string{"", strings.Repeat("x", 5000), "Be good.", old + " " + before[strings.LastIndex(before, " ")+1:]}[rng.IntN(4)]
		},
	}
	got := optimizetest.Search{World: world, Method: Search, Budget: 70_000, Start: "Plan -> Custom -> Format"}.Check(t)
	nodes := slices.Collect(got.Policy.Graph.Nodes())
	if got.Best.Score != 1 || got.Best.Name != got.Start.Name || !strings.Contains(nodes[1].Prompt, "apples") || nodes[2].Prompt != "" {
		t.Errorf("the best is %+v, with %+v", got.Best, nodes)
	}
	if got.Candidates != 3 {
		t.Errorf("%d candidates were validated, though only two rewrites pass a minibatch", got.Candidates)
	}
	if skips := got.Skips(); !strings.Contains(skips, "no instruction") || !strings.Contains(skips, "over 4096 bytes") {
		t.Errorf("it skipped:\n%s", skips)
	}
}

func TestTheFrontDropsTheDominated(t *testing.T) {
	var pool []*member
	for _, grades := range [][]float64{{1, 0, 0, 0}, {1, 1, 0, 0}, {0, 0, 1, 0}, {0, 1, 0, 0}} {
		m := &member{Scored: optimize.Scored{Episodes: make([]policy.Episode, len(grades))}}
		for i, grade := range grades {
			m.Episodes[i].Parts.Answer, m.Reward = grade, m.Reward+grade
		}
		pool = append(pool, m)
	}
	if got := front(pool); !slices.Equal(got, []float64{0, 3, 2, 0}) { // all tie on the last task
		t.Errorf("wins are %v", got)
	}
}
