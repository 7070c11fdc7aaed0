package operators

import (
	"slices"
	"strings"
	"testing"

	"flowcanvas/datasets"
	"flowcanvas/internal/sandbox"
)

var story = datasets.Problem{Kind: datasets.QA, Text: "Bo keeps bees. The mill was built by Ann Lee, a weaver. It burnt down in 1901.\n" +
	"Rain is common there.\n\nQuestion: Who built the mill?"}

// chain runs operators one after another, and returns the last value and each request's last message.
func chain(t *testing.T, p datasets.Problem, names string, replies ...string) (v Value, asked []string) {
	t.Helper()
	box := sandbox.New()
	defer box.Close()
	rt := &scripted{Runner: box, replies: replies}
	for name := range strings.FieldsSeq(names) {
		op, _ := Builtin().Find(name)
		var err error
		if v, err = op.Run(t.Context(), Call{Runtime: rt, Problem: p, Input: v}); err != nil {
			t.Fatal(err)
		}
	}
	for _, req := range rt.requests {
		asked = append(asked, req.Messages[len(req.Messages)-1].Content)
	}
	if len(asked) != len(replies) {
		t.Fatalf("%s made %d calls, not %d: %q", names, len(asked), len(replies), asked)
	}
	return v, asked
}

func TestReviseKeepsTheBestSupportedAnswer(t *testing.T) {
	for _, c := range []struct {
		problem     datasets.Problem
		names, want string
		replies     []string
	}{
		// A sound attempt beats a doubted one, and ends the search.
		{sum, "Custom Test Revise", "42", []string{"6 + 1 = 7\nAnswer: 7", block("print(6 * 7)")}},
		// Doubted attempts that agree beat a lone one.
		{sum, "Custom Test Revise", "42", []string{"6 + 1 = 7\nAnswer: 7", block("print(42)"), "Answer: 42"}},
		// Verify's attempt counts, though Revise never reaches that answer itself.
		{sum, "Custom Verify Revise", "42", []string{"6 + 7 = 13\nAnswer: 13", block("print(6 * 7)"), block("print(1)"), "Answer: 2"}},
		// A reviewer's objection settles a tie.
		{quiz, "AnswerGenerate Review Revise", "B", []string{"Answer: A", "No, it is odd.", "Answer: B"}},
		// An echo of the question loses, however often it comes.
		{story, "AnswerGenerate Test Revise", "Ann Lee", []string{"the mill", "mill", "The mill was built by Ann Lee", "the mill"}},
		{story, "AnswerGenerate Revise", "Ann Lee", []string{"Bo", "Ann Lee", "Ann", "Ann Lee"}},
	} {
		if v, _ := chain(t, c.problem, c.names+" Format", c.replies...); v.Answer != c.want {
			t.Errorf("%s with %q gave %+v", c.names, c.replies, v)
		}
	}
}

func TestOnlyAnOpinionBecomesAHint(t *testing.T) {
	_, asked := chain(t, sum, "Custom Review Revise", "6 + 7 = 13\nAnswer: 13", "No, multiply.", block("print(6 * 7)"))
	if !strings.Contains(asked[2], "No, multiply.") {
		t.Errorf("Review's objection is not in %q", asked[2])
	}
	_, asked = chain(t, sum, "Custom Verify Revise", "6 + 7 = 13\nAnswer: 13", block("print(6 * 7)"), block("print(7 * 6)"))
	if strings.Contains(asked[2], "42") {
		t.Errorf("Verify's answer is in %q, so the vote is not independent", asked[2])
	}
}

func TestReviseTriesCodeUntilTheExamplesPass(t *testing.T) {
	if v, _ := chain(t, doubling, "AnswerGenerate Test Revise", block(wrong), block("def double(n): return 1"), block(right)); v.Code != right {
		t.Errorf("got %+v", v)
	}
	if v, _ := chain(t, doubling, "AnswerGenerate Test Revise", block(wrong), "", block("def double(n): return 1"), "no"); v.Code != wrong {
		t.Errorf("the first code was not kept: %+v", v)
	}
	misnamed := "def twice(n):\n    return reduce(operator.add, [n, n])"
	if v, _ := chain(t, doubling, "AnswerGenerate Test Revise Test", block(misnamed)); v.Verdict != Passed {
		t.Errorf("not mended: %+v", v)
	}
}

func TestMend(t *testing.T) {
	for written, want := range map[string]string{
		"def f(n):\n    return f(f(n)) + n.f() + off(n)":      "def double(n):\n    return double(double(n)) + n.f() + off(n)",
		"def double(n):\n    return math.sqrt(gcd(n, 2))":     "from math import gcd\nimport math\ndef double(n):\n    return math.sqrt(gcd(n, 2))",
		"def double(string):\n    return string.upper()":      "",
		"import re\ndef double(n):\n    return re.sub(n)":     "",
		"def gcd(a): pass\ndef double(n):\n    return gcd(n)": "",
	} {
		if got := mend(doubling, Value{Text: written}); got.Code != want {
			t.Errorf("%q became %q", written, got.Code)
		}
	}
}

func TestPassages(t *testing.T) {
	p, ok := passageOf(story)
	if got := p.closest(1); !ok || got != "The mill was built by Ann Lee, a weaver." {
		t.Errorf("the closest sentence is %q", got)
	}
	if got := p.phrases(); !slices.Equal(got, []string{"Ann Lee", "weaver"}) {
		t.Errorf("the phrases are %q", got)
	}
	for found, doubts := range map[string]int{"Ann Lee": 0, "yes": 0, "Tom": 1, "the mill": 2} {
		if got := p.doubts(found); len(got) != doubts {
			t.Errorf("%q: %q", found, got)
		}
	}
	for _, text := range []string{"Who built the mill?", "Be brief.\nWho built the mill?", "The mill is old.\nDescribe the mill."} {
		if _, ok := passageOf(datasets.Problem{Kind: datasets.QA, Text: text}); ok {
			t.Errorf("%q has no passage", text)
		}
	}
}
