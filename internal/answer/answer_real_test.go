//go:build real

package answer

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
)

func TestRealAgreesWithOpenAIOnGSM8K(t *testing.T) {
	file, err := os.Open(filepath.Join(os.Getenv("CANVAS_DATA_DIR"), "graded/gsm8k_openai_solutions.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	type graded struct {
		Correct  bool `json:"is_correct"`
		Solution string
	}
	agreed, total := 0, 0
	for records := json.NewDecoder(file); records.More(); {
		var r struct {
			Truth string `json:"ground_truth"`
			A     graded `json:"6b_finetuning"`
			B     graded `json:"6b_verification"`
			C     graded `json:"175b_finetuning"`
			D     graded `json:"175b_verification"`
		}
		if err := records.Decode(&r); err != nil {
			t.Fatal(err)
		}
		for _, g := range []graded{r.A, r.B, r.C, r.D} {
			total++
			if got := Math(g.Solution); SameMath(got, r.Truth) == g.Correct {
				agreed++
			} else {
				t.Logf("got %q, want %q, published %v: %q", got, Math(r.Truth), g.Correct, g.Solution[max(0, len(g.Solution)-80):])
			}
		}
	}
	t.Logf("%d of %d agree", agreed, total)
	if total == 0 || agreed*1000 < total*998 {
		t.Error("agreement is under 99.8%")
	}
}
