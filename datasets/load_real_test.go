//go:build real

package datasets

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"flowcanvas/internal/answer"
)

func TestRealPinnedHashes(t *testing.T) {
	for _, f := range []published{gsm8kTrain, gsm8kTest, humanEvalTest} {
		data, err := os.ReadFile(filepath.Join(os.Getenv("CANVAS_DATA_DIR"), f.path))
		if got := fmt.Sprintf("%x", sha256.Sum256(data)); err != nil || got != f.sha256 {
			t.Errorf("%s: hash %s, %v", f.path, got, err)
		}
	}
}

func TestRealGSM8KSplits(t *testing.T) {
	home := map[string]Split{}
	sizes := map[Split]int{}
	for _, split := range splits {
		for _, task := range load(t, "gsm8k", Options{Dir: os.Getenv("CANVAS_DATA_DIR"), Split: split}) {
			if other, ok := home[task.Problem.Text]; ok && other != split {
				t.Errorf("%s is also in %s", task.ID, other)
			}
			if got := answer.Math(task.Gold.Answers[0]); !answer.IsNumber(got) {
				t.Errorf("%s: the answer is %q", task.ID, got)
			}
			home[task.Problem.Text] = split
			sizes[split]++
		}
	}
	t.Log(sizes)
	if sizes[Train]+sizes[Validation] != 7473 || sizes[Test] != 1319 {
		t.Errorf("sizes are %v", sizes)
	}
}
