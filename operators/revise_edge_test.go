package operators

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"flowcanvas/datasets"
	"flowcanvas/executor"
	"flowcanvas/internal/sandbox"
)

// uneven is a runtime with no sandbox, whose executor gives its outcomes in turn: a text, a reply or an error.
type uneven struct {
	noSandbox
	outcomes []any
}

func (u *uneven) Complete(context.Context, executor.Request) (executor.Reply, error) {
	outcome := u.outcomes[0]
	u.outcomes = u.outcomes[1:]
	switch o := outcome.(type) {
	case error:
		return executor.Reply{}, o
	case string:
		return executor.Reply{Text: o}, nil
	}
	return outcome.(executor.Reply), nil
}

func TestReviseWhenARouteFails(t *testing.T) {
	tooLong, outage := executor.ErrTooLong, errors.New("503")
	cutOff := executor.Reply{Text: "```python\ndef double(n):\n    return (", Truncated: true}
	echo, reviewed := Value{Text: "the mill"}, Value{Text: wrong, Code: wrong, Verdict: Failed, Critique: "Wrong."}
	for name, c := range map[string]struct {
		problem  datasets.Problem
		in       Value
		outcomes []any
		want     string
		err      error
	}{
		"the last is too long":  {story, echo, []any{"Ann Lee", "Ann Lee", tooLong}, "Ann Lee", nil},
		"the first is too long": {story, echo, []any{tooLong, "Ann Lee", tooLong}, "Ann Lee", nil},
		"a late outage":         {story, echo, []any{"Ann Lee", outage}, "", outage},
		"code too long":         {doubling, reviewed, []any{"", tooLong, right}, right, nil},
		"code cut off":          {doubling, reviewed, []any{cutOff, cutOff, cutOff}, wrong, nil},
		"an outage on code":     {doubling, reviewed, []any{"", outage}, "", outage},
		"no attempt answers":    {sum, Value{Text: "42", Answer: "42", Attempts: []Attempt{{}, {}}}, []any{""}, "42", nil},
	} {
		t.Run(name, func(t *testing.T) {
			out, err := step(revise)(t.Context(), Call{Runtime: &uneven{outcomes: c.outcomes}, Problem: c.problem, Input: c.in})
			if out.Text != c.want || out.Failure != "" || !errors.Is(err, c.err) {
				t.Errorf("got %+v, %v", out, err)
			}
		})
	}
}

func TestUsersOperatorsAmongVerifyAndRevise(t *testing.T) {
	library := append(Builtin(),
		Definition{Name: "Units", Role: Checker, Prompt: "Check."}.operator(),
		Definition{Name: "Expert", Role: Reviser, Prompt: "Mend."}.operator())
	for names, outcomes := range map[string][]any{
		"Custom Units Revise":         {"6 * 7 = 42\nAnswer: 41", "FAIL", "6 * 7 = 42\nAnswer: 42"},
		"Custom Verify Units Revise":  {"6 + 7 = 13", "6 * 7 = 42\nAnswer: 42", "FAIL", "Answer: 1"},
		"Custom Verify Expert Revise": {"Answer: 41", "Answer: 40", "6 * 7 = 42\nAnswer: 42", "Answer: 41"},
	} {
		rt, v := &uneven{outcomes: outcomes}, Value{}
		for name := range strings.FieldsSeq(names) {
			op, _ := library.Find(name)
			var err error
			if v, err = op.Run(t.Context(), Call{Runtime: rt, Problem: sum, Input: v}); err != nil {
				t.Fatal(err)
			}
		}
		if v.Answer != "42" || len(rt.outcomes) > 0 {
			t.Errorf("%s gave %+v, and left %q", names, v, rt.outcomes)
		}
	}
}

func TestMendBreaksNoWorkingCode(t *testing.T) {
	box := sandbox.New()
	defer box.Close()
	for problem, code := range map[string]string{
		"Double n.": "from __future__ import annotations\ndef double(n: List[int]):\n    return n * 2",
		"from copy import copy\ndef double(n):\n    \"\"\"Double n.\"\"\"\n": "def double(n):\n    return copy(n) * 2",
	} {
		c := Call{Runtime: &scripted{Runner: box}, Problem: doubling}
		c.Problem.Text = problem
		mended := mend(c.Problem, Value{Text: code})
		if fault, err := c.runCode(t.Context(), mended, true); fault != "" || err != nil {
			t.Errorf("%q: %s %v", mended.Text, fault, err)
		}
	}
}

func TestPassagesInOtherScripts(t *testing.T) {
	for text, found := range map[string]string{
		"रवि किसान है।\nमाली राम है।\nQuestion: मील के माली का नाम?":       "मूल",
		"Мельницу построила Анна Ли. Она сгорела.\nКто построил мельницу?": "Анна Ли",
		"这座磨坊是李安建的。\nQuestion: 这座磨坊是谁建的？":                                  "李安",
	} {
		p, ok := passageOf(datasets.Problem{Kind: datasets.QA, Text: text})
		if !ok || p.echoes(found) || p.closest(1) == "" {
			t.Errorf("%q: %+v, %v", text, p, ok)
		}
	}
}

func words(format string, n int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, format, i)
	}
	return b.String()
}

func BenchmarkRevise(b *testing.B) {
	for _, n := range []int{1000, 10000} {
		sums := words("%d + ", 300) + "0 = x\nAnswer: 1"
		for name, c := range map[string]Call{
			"passage":  {Problem: datasets.Problem{Kind: datasets.QA, Text: words("Mill %d is old. ", n) + story.Text}, Input: Value{Text: "Bo"}},
			"question": {Problem: datasets.Problem{Kind: datasets.QA, Text: words("Mill %d is old. ", n) + "\n" + words("%dx ", n) + "mill?"}, Input: Value{Text: "Bo"}},
			"numbers":  {Problem: datasets.Problem{Kind: datasets.Math, Text: strings.Repeat("299 ", n/10)}, Input: Value{Text: sums, Answer: "1"}},
		} {
			b.Run(fmt.Sprint(name, n), func(b *testing.B) {
				for b.Loop() {
					c.Runtime = &uneven{outcomes: []any{"Ann", "Ann", "Ann"}}
					if _, err := revise(b.Context(), c); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
