package reward_test

import (
	"errors"
	"testing"

	"flowcanvas/datasets"
	"flowcanvas/internal/sandbox"
	"flowcanvas/reward"
)

var rootTask = datasets.Task{
	Problem: datasets.Problem{Kind: datasets.Code, EntryPoint: "root", Text: "import math\n\n" +
		"def whole(x):\n    return int(x)\n\ndef root(n):\n    \"\"\"The whole part of n's square root.\"\"\"\n"},
	Gold: datasets.Gold{Test: "assert root(10) == 3\nassert root(16) == 4\n"},
}

func TestGradeCode(t *testing.T) {
	box := sandbox.New()
	defer box.Close()
	const body = "    return whole(math.sqrt(n))\n"
	for reply, want := range map[string]float64{
		body: 1,
		"Here:\n```python\ndef root(n):\n" + body + "```":                 1,
		"def root(n):\n" + body + "if __name__ == '__main__':\n  input()": 1,
		"":                                    0,
		"I cannot do that.":                   0,
		"    return 3":                        0,
		"    raise ValueError":                0,
		"    import sys; sys.exit(0)":         0,
		"    import os; os._exit(0)":          0,
		"def root(n):\n" + body + "exit(0)\n": 0,
	} {
		if got, err := reward.Grade(t.Context(), box, rootTask, reply); err != nil || got.Score != want {
			t.Errorf("%q: got %+v, %v; want %v", reply, got, err, want)
		}
	}
}

func TestGradeWithoutPythonIsAnError(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	box := sandbox.New()
	defer box.Close()
	for _, reply := range []string{"    return 3", ""} {
		if _, err := reward.Grade(t.Context(), box, rootTask, reply); !errors.Is(err, sandbox.ErrUnavailable) {
			t.Errorf("%q: error is %v", reply, err)
		}
	}
}
