package reward_test

import (
	"errors"
	"testing"

	"flowcanvas/datasets"
	"flowcanvas/internal/sandbox"
	"flowcanvas/reward"
)

func TestGradeAnswers(t *testing.T) {
	for _, c := range []struct {
		kind  datasets.Kind
		gold  []string
		reply string
		want  reward.Graded
	}{
		{datasets.Math, []string{"1200"}, "#### 12\nSorry, the answer is **$1,200**.", reward.Graded{Score: 1, Extracted: "1200"}},
		{datasets.Math, []string{"12"}, "It is 12 at first, but 13 in the end.", reward.Graded{Extracted: "13"}},
		{datasets.Math, []string{"9"}, `\boxed{9^{9^{9^9}}}`, reward.Graded{Extracted: "9^{9^{9^9}}"}},
		{datasets.QA, []string{"NYC", "New York"}, "Answer: new york.", reward.Graded{Score: 1, Extracted: "new york"}},
		{datasets.QA, []string{"Paris"}, "She lives in Paris", reward.Graded{Score: 0.4, Extracted: "She lives in Paris"}},
		{datasets.QA, []string{"Zoe\u0308"}, "Zoë", reward.Graded{Score: 1, Extracted: "Zoë"}},
		{datasets.QA, []string{"The"}, "", reward.Graded{}},
		{datasets.Choice, []string{"b"}, "Not A. The answer is (B).", reward.Graded{Score: 1, Extracted: "B"}},
		{datasets.Choice, []string{"b"}, "C", reward.Graded{Extracted: "C"}},
	} {
		task := datasets.Task{Problem: datasets.Problem{Kind: c.kind}, Gold: datasets.Gold{Answers: c.gold}}
		if got, err := reward.Grade(t.Context(), nil, task, c.reply); err != nil || got != c.want {
			t.Errorf("%q: got %+v, %v; want %+v", c.reply, got, err, c.want)
		}
	}
}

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
