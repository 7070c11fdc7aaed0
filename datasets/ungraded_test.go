package datasets

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func TestPoseGoesByTheWording(t *testing.T) {
	const stub = "def double(x):\n    \"\"\"Twice x.\n    >>> double(2)\n    4\n    \"\"\""
	for _, want := range []Problem{
		{Kind: Math, Text: "What is 17 * 23?"},
		{Kind: Math, Text: "What is 15% of 80?"},
		{Kind: Math, Text: `Simplify $\frac{x}{2x}$.`},
		{Kind: Math, Text: "Ann has three bags of 12 plums. How many plums has she?"},
		{Kind: Math, Text: "How many divisors has 196?"},
		{Kind: Code, Text: "The function twice(n) must return 2 * n.", EntryPoint: "twice"},
		{Kind: QA, Text: "How many moons does Mars have?"},
		{Kind: QA, Text: "The bridge opened on 1932-05-01, and cost $5 or $6. Who built it?"},
		{Kind: QA, Text: "Is vitamin A. better than vitamin B. for the eyes?"},
		{Kind: QA, Text: "Write a script for a short film."},
		{Kind: Choice, Text: "Which is prime?\nA. 9\nB. 11"},
		{Kind: Choice, Text: "What is 2 + 2? (a) 4 (b) 5"},
		{Kind: Code, Text: "Write a Python function that reverses a string."},
		{Kind: Code, Text: "Write a function is_odd(n).\nassert is_odd(3)", EntryPoint: "is_odd", Examples: []string{"assert is_odd(3)"}},
		{Kind: Code, Text: stub, EntryPoint: "double", Examples: []string{"assert double(2) == 4"}},
		{Kind: Code, Text: "Write a program that sums its input.", Form: Script},
	} {
		if task, err := Pose(want.Text, FileOptions{}); err != nil || !reflect.DeepEqual(task.Problem, want) {
			t.Errorf("got %+v, %v; want %+v", task.Problem, err, want)
		}
	}
	task, err := Pose("2 + 2", FileOptions{Kind: Label, Labels: []string{"sum", "other"}, Instruction: "Sort it."})
	if p := task.Problem; err != nil || p.Kind != Label || len(p.Labels) != 2 || p.Text != "Sort it.\n\n2 + 2" {
		t.Errorf("with options: %+v, %v", p, err)
	}
	for text, opt := range map[string]FileOptions{" \n": {}, "caf\xe9": {}, "no labels": {Kind: Label}} {
		if _, err := Pose(text, opt); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func TestUngradedFiles(t *testing.T) {
	for _, c := range []struct{ name, content, kinds string }{
		{"one-column.csv", "question\nWhat is 2 + 2?\n\"Who, if anyone, wrote it?\"\n", "math qa"},
		{"unquoted.csv", "Monday's\nQuestion\nOf 3, 4 and 5, what is the sum?\nWho; and why?\n", "math qa"},
		{"empty-answers.csv", "question,answer\nWhat is 2 + 2?,\nWho wrote it?,\n", "math qa"},
		{"some-answers.csv", "question,answer\nLegs of a cat?,4\nLegs of a hen?,\n", "math math"},
		{"some-labels.csv", "text,label\na,x\nb,x\nc,y\nd,y\ne,\n", "label label label label label"},
		{"stated.jsonl", `{"problem": "Add.", "problem_type": "code", "meta": {"entry_point": "add", "examples": ["add(1, 1) == 2"]}}
			{"problem": "Add.", "problem_type": "code", "meta": {"entry_point": "add", "test": "assert add(1, 2) == 3"}}
			{"problem": "Which?", "options": ["this", "that"]}
			{"problem": "Hello", "labels": ["greeting", "other"]}
			{"question": "How many of the 2 or 3?", "context": "Two."}`, "code code choice label qa"},
	} {
		path := filepath.Join(t.TempDir(), c.name)
		if err := os.WriteFile(path, []byte(c.content), 0o600); err != nil {
			t.Fatal(err)
		}
		set, err := Load(t.Context(), path, Options{File: FileOptions{Ungraded: true}})
		var kinds []string
		for _, task := range set.Tasks {
			if kinds = append(kinds, string(task.Problem.Kind)); !reflect.DeepEqual(task.Gold, Gold{}) {
				t.Errorf("%s: a task keeps %+v", c.name, task.Gold)
			}
		}
		if got := strings.Join(kinds, " "); err != nil || got != c.kinds {
			t.Errorf("%s: got %q, %v; want %q", c.name, got, err, c.kinds)
		}
	}
}
