package reward_test

import (
	"testing"

	"flowcanvas/datasets"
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
		{datasets.QA, []string{"NYC", "New York"}, "Answer: new york.", reward.Graded{Score: 1, Extracted: "new york", Exact: true}},
		{datasets.QA, []string{"Paris"}, "She lives in Paris", reward.Graded{Score: 0.4, Extracted: "She lives in Paris"}},
		{datasets.QA, []string{"Zoe\u0308"}, "Zoë", reward.Graded{Score: 1, Extracted: "Zoë", Exact: true}},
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
