package maas

import (
	"context"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"flowcanvas/datasets"
	"flowcanvas/optimize/optimizetest"
)

// embed is noise, in which a quarter of the numbers lean towards the task's fruit.
func embed(_ context.Context, p datasets.Problem) ([]float32, int, error) {
	vector, rng := make([]float32, 32), rand.New(rand.NewPCG(p.Digest(), 0))
	for i := range vector {
		if vector[i] = float32(rng.NormFloat64()); i%4 == 0 && strings.Contains(p.Text, "pears") {
			vector[i] += 5
		}
	}
	return vector, 5, nil
}

func TestItPicksThePlantedWorkflowForEachTask(t *testing.T) {
	best := map[string]string{"apples": "Programmer", "pears": "AnswerGenerate"}
	world := &optimizetest.World{Knows: func(a optimizetest.Ask) bool { return a.Operator == best[a.Fruit] }}
	got := optimizetest.Search{World: world, Method: Method("embedder", embed), Budget: 300_000, Adjust: optimizetest.Costly}.Check(t)
	for _, task := range optimizetest.Tasks(5000, 10) {
		vector, _, _ := embed(t.Context(), task.Problem)
		if g, _ := got.Policy.Controller.Choose(vector, floats.MaxIdx); g.Stages[0].Nodes[0].Operator != best[strings.Fields(task.Problem.Text)[1]] {
			t.Errorf("%s gets %s", task.Problem.Text, g)
		}
	}
	if got.Policy.Base != "embedder" || got.Best.Score != 1 || got.Best.Cost != 100 || got.DesignerTokens == 0 {
		t.Errorf("got %+v", got.Result)
	}
}
