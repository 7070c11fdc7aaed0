package datasets

import (
	"reflect"
	"testing"
)

const snippetTest = "def test_execution(solution):\n  pass"

// taskForms has a line for each kind and form of task, and for each layout of one.
var taskForms = map[string]Task{
	`{"question": "Sum?", "answer": "Add.\n#### 1,200", "dataset": "gsm8k"}`: {Problem: Problem{Kind: Math, Text: "Sum?"}, Gold: Gold{Answers: []string{"1,200"}}},
	`{"problem": "Half?", "answer": "Not \\boxed{1} but $\\boxed{\\frac{1}{2}}$, and the answer is simple."}`: {
		Problem: Problem{Kind: Math, Text: "Half?"}, Gold: Gold{Answers: []string{`\frac{1}{2}`}}},
	`{"problem": "Where?", "ground_truth": "[1, 2]", "problem_type": "math"}`:      {Problem: Problem{Kind: Math, Text: "Where?"}, Gold: Gold{Answers: []string{"[1, 2]"}}},
	`{"problem": "When?", "ground_truth": "1755 | in 1755", "source": "hotpotqa"}`: {Problem: Problem{Kind: QA, Text: "When?"}, Gold: Gold{Answers: []string{"1755", "in 1755"}}},
	`{"problem": "Who?", "ground_truth": [], "problem_type": "qa"}`:                {Problem: Problem{Kind: QA, Text: "Who?", MayAbstain: true}, Gold: Gold{Unanswerable: true}},
	`{"problem": "Who?", "ground_truth": "Al", "problem_type": "qa", "meta": {"may_abstain": true}}`: {
		Problem: Problem{Kind: QA, Text: "Who?", MayAbstain: true}, Gold: Gold{Answers: []string{"Al"}}},
	`{"problem": "Even? a ) 1 , b ) 2", "ground_truth": "b", "problem_type": "mathqa_mc"}`: {
		Problem: Problem{Kind: Choice, Text: "Even? a ) 1 , b ) 2"}, Gold: Gold{Answers: []string{"B"}}},
	`{"question": "Even?", "answer": "b", "options": "a ) a ) 1,001 , b ) b ) f ( c ) , c ) 3"}`: {
		Problem: Problem{Kind: Choice, Text: "Even?\nA) 1,001\nB) f ( c )\nC) 3"}, Gold: Gold{Answers: []string{"B"}}},
	`{"question": "Even?", "answer": "two", "options": "['a ) one', 'b ) two']"}`: {
		Problem: Problem{Kind: Choice, Text: "Even?\nA) one\nB) two"}, Gold: Gold{Answers: []string{"B"}}},
	`{"problem": "It broke.", "ground_truth": "BUG", "problem_type": "label", "meta": {"labels": ["bug", "idea"]}}`: {
		Problem: Problem{Kind: Label, Text: "It broke.", Labels: []string{"bug", "idea"}}, Gold: Gold{Answers: []string{"bug"}}},
	`{"problem": "Add.", "problem_type": "code", "meta": {"entry_point": "add", "cases": [{"input": [12345678901234567890, 1.0], "output": null}]}}`: {
		Problem: Problem{Kind: Code, Text: "Add.", EntryPoint: "add"}, Gold: Gold{Cases: []Case{{"[12345678901234567890,1.0]", "null"}}}},
	`{"problem": "Echo.", "problem_type": "code", "meta": {"cases": [{"input": "1\n", "output": 1}], "samples": [{"input": ["2"], "output": "2"}]}}`: {
		Problem: Problem{Kind: Code, Text: "Echo.", Form: Script, Samples: []Case{{"2\n", "2"}}}, Gold: Gold{Cases: []Case{{"1\n", "1"}}}},
	`{"problem": "def f():\n    ", "problem_type": "code", "meta": {"form": "snippet", "test": "def test_execution(solution):\n  pass", "reference": "  x"}}`: {
		Problem: Problem{Kind: Code, Text: "def f():\n    ", Form: Snippet}, Gold: Gold{Test: snippetTest, Reference: "  x"}},
	`{"problem": "Top.", "source": "mbpp", "ground_truth": "", "meta": {"test": "assert set(top(1)) == {1}\nassert top(2)"}}`: {
		Problem: Problem{Kind: Code, Text: "Top.", EntryPoint: "top", Examples: []string{"assert set(top(1)) == {1}"}},
		Gold:    Gold{Test: "assert set(top(1)) == {1}\nassert top(2)\n"}},
}

func TestEveryFormOfTask(t *testing.T) {
	for line, want := range taskForms {
		got, err := ParseTask([]byte(line))
		if err != nil || !reflect.DeepEqual(got.Problem, want.Problem) || !reflect.DeepEqual(got.Gold, want.Gold) {
			t.Errorf("%s\n got %+v, %v\nwant %+v", line, got, err, want)
		}
	}
}

func TestAReplyIsNeverItsOwnGold(t *testing.T) {
	if task, err := ParseTask([]byte(`{"problem": "p", "problem_type": "qa", "response": "x", "output": "x"}`)); err == nil {
		t.Errorf("got %+v", task)
	}
}

func TestOnlyShownCasesAreSamples(t *testing.T) {
	const text = "Print 2 for 1.\n-----Input-----\nA number.\n-----Output-----\nTwice it.\n-----Examples-----\nInput\n3 4\n\nOutput\n6\n8\n\nSample Input 2:\n5\nSample Output 2:\n10\n-----Note-----"
	all := []Case{{"1\n", "2\n"}, {"3 4\n", "6\n8\n"}, {"4\n", "8\n"}, {"5\n", "1\n"}, {"5\n", "10\n"}}
	if got, want := shownCases(text, all), []Case{all[1], all[4]}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %q", got)
	}
}
