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

func TestGradeMindsUnitsLabelsAndSources(t *testing.T) {
	labelled := datasets.Problem{Kind: datasets.Label, Labels: []string{"billing", "Bug report"}}
	for _, c := range []struct {
		problem             datasets.Problem
		source, gold, reply string
		want                reward.Graded
	}{
		{datasets.Problem{Kind: datasets.Math}, "", "5 cm", "It is 5 cm.", reward.Graded{Score: 1, Extracted: "5"}},
		{datasets.Problem{Kind: datasets.Math}, "", "5 cm", "It is 5 km.", reward.Graded{Extracted: "5"}},
		{labelled, "", "bug_report", "A bug report.", reward.Graded{Score: 1, Extracted: "Bug report"}},
		{labelled, "", "Bug report", "A bug.", reward.Graded{}},
		{datasets.Problem{Kind: datasets.QA}, "HotpotQA", "yes", "Yes, it is", reward.Graded{Extracted: "Yes, it is"}},
	} {
		task := datasets.Task{Source: c.source, Problem: c.problem, Gold: datasets.Gold{Answers: []string{c.gold}}}
		if got, err := reward.Grade(t.Context(), nil, task, c.reply); err != nil || got != c.want {
			t.Errorf("%q: got %+v, %v; want %+v", c.reply, got, err, c.want)
		}
	}
}

func TestGradeAbstaining(t *testing.T) {
	none, some := datasets.Gold{Unanswerable: true}, datasets.Gold{Answers: []string{"the passage tomb", "not stated"}}
	right := reward.Graded{Score: 1, Extracted: "unanswerable", Exact: true, Abstained: true}
	for _, c := range []struct {
		gold  datasets.Gold
		reply string
		want  reward.Graded
	}{
		{none, "Answer: **Unanswerable**.", right},
		{none, "The passage doesn’t say.", right},
		{none, "The answer is not mentioned in the passage.", right},
		{none, "Paris", reward.Graded{Extracted: "Paris"}},
		{none, "<think>unanswerable", reward.Graded{}},
		{some, "The passage does not say", reward.Graded{Extracted: "unanswerable", Abstained: true}},
		{some, "Not stated", reward.Graded{Score: 1, Extracted: "Not stated", Exact: true}},
	} {
		task := datasets.Task{Problem: datasets.Problem{Kind: datasets.QA, MayAbstain: true}, Gold: c.gold}
		if got, err := reward.Grade(t.Context(), nil, task, c.reply); err != nil || got != c.want {
			t.Errorf("%q: got %+v, %v; want %+v", c.reply, got, err, c.want)
		}
	}
}
