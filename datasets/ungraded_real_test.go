//go:build real

package datasets

import (
	"os"
	"testing"
)

func TestRealWordingShowsTheKind(t *testing.T) {
	for name, least := range map[string]float64{
		"gsm8k": 0.95, "math": 0.85, "mathqa": 0.98, "triviaqa": 0.98, "nq_open": 0.98, "hotpotqa": 0.98, "humaneval": 0.98, "mbpp": 0.98,
	} {
		set, err := Load(t.Context(), name, Options{Dir: os.Getenv("CANVAS_DATA_DIR")})
		if err != nil {
			t.Fatal(err)
		}
		right := 0
		for _, task := range set.Tasks {
			right += count(guessKind(task.Problem.Text) == task.Problem.Kind)
		}
		if t.Logf("%s: %d of %d", name, right, len(set.Tasks)); float64(right) < least*float64(len(set.Tasks)) {
			t.Errorf("%s: under %g", name, least)
		}
	}
}
