package operators

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"flowcanvas/datasets"
	"flowcanvas/executor"
	"flowcanvas/internal/sandbox"
)

// scripted is a runtime whose executor gives its replies in turn, and repeats the last.
type scripted struct {
	sandbox.Runner
	replies  []string
	err      error
	requests []executor.Request
}

func (s *scripted) Complete(_ context.Context, req executor.Request) (executor.Reply, error) {
	s.requests = append(s.requests, req)
	if len(s.replies) == 0 {
		return executor.Reply{}, s.err
	}
	return executor.Reply{Text: s.replies[min(len(s.requests), len(s.replies))-1]}, s.err
}

type noSandbox struct{}

func (noSandbox) Run(context.Context, sandbox.Program) (sandbox.Result, error) {
	return sandbox.Result{}, sandbox.ErrUnavailable
}

var (
	sum      = datasets.Problem{Kind: datasets.Math, Text: "What is 6 times 7?"}
	question = datasets.Problem{Kind: datasets.QA, Text: "Ann lives in Oslo. Where does Ann live?"}
	quiz     = datasets.Problem{Kind: datasets.Choice, Text: "Which is even?\nA) 1\nB) 2"}
	doubling = datasets.Problem{Kind: datasets.Code, Text: "Double n.", EntryPoint: "double", Examples: []string{`assert double("é") == 'éé'`}}
	fraction = datasets.Problem{Kind: datasets.Math, Text: "If $x^2 = 9y^2$, what is the positive $x$?"}
	unknown  = datasets.Problem{Kind: datasets.QA, Text: "Ann lives in Oslo. Where does Bo live?", MayAbstain: true}
	ticket   = datasets.Problem{Kind: datasets.Label, Text: "I was charged twice.", Labels: []string{"billing", "None"}}
	contest  = datasets.Problem{Kind: datasets.Code, Form: datasets.Script, Text: "Print twice n.", Samples: []datasets.Case{{Input: "4\n", Output: "8\n"}}}
	gap      = datasets.Problem{Kind: datasets.Code, Form: datasets.Snippet, Text: "<code>\na = [1]\n</code>\nresult = ... # put it here\nBEGIN SOLUTION\n<code>"}
	method   = datasets.Problem{Kind: datasets.Code, EntryPoint: "f", Text: "Count.\nclass Solution:\n    def f(self, a: List[int]):"}
	problems = []datasets.Problem{sum, question, quiz, doubling, fraction, unknown, ticket, contest, gap, method, story}
)

const (
	right = "def double(n):\n    return n * 2"
	wrong = "def double(n):\n    return n"
)

func block(code string) string { return "```python\n" + code + "\n```" }

func branches(texts ...string) Value {
	v := Value{Text: texts[0]}
	for _, text := range texts {
		v.Candidates = append(v.Candidates, Value{Text: text})
	}
	return v
}

func TestOperators(t *testing.T) {
	box := sandbox.New()
	defer box.Close()
	for i, c := range []struct {
		operator string
		problem  datasets.Problem
		input    Value
		replies  []string // all of them must be asked for, and no more
		want     string   // matches "notes|text|answer|verdict|critique|failure"
	}{
		{"Plan", sum, Value{Text: "41"}, []string{"1. Multiply.\n"}, `^1. Multiply.\|41\|`},
		{"Decompose", sum, Value{}, []string{"1. What is 6?"}, `^1. What is 6\?\|\|`},
		{"Custom", sum, Value{Notes: "n", Verdict: Failed}, []string{"6 * 7 is as follows.\nAnswer: 42"}, `^n\|6.*\|42\|\|\|$`},
		{"AnswerGenerate", question, Value{}, []string{"Oslo.\n"}, `\|Oslo\|\|\|$`},
		{"AnswerGenerate", question, Value{}, []string{"Oslo\nIt is a city.\n"}, `\|Oslo\|Oslo\|`},
		{"AnswerGenerate", sum, Value{}, []string{"First, 6 * 8 = 48.\nAnswer: 42"}, `\|42\|\|\|$`},
		{"AnswerGenerate", question, Value{}, []string{" "}, `empty$`},
		{"Programmer", sum, Value{}, []string{block("print(x)"), block("print('So')\nprint(6 * 7)")}, `^\|42\|42\|\|\|$`},
		{"Programmer", sum, Value{}, []string{block("total = 6 * $7")}, `^\|42\|42\|`},
		{"Programmer", sum, Value{}, []string{"1/0", "1/0", "1/0"}, `^\|\|\|\|\|the program failed: .*ZeroDivision`},
		{"AnswerGenerate", quiz, Value{}, []string{"Answer: 2 (A)"}, `\|B\|\|\|$`},
		{"Programmer", quiz, Value{}, []string{block("print(2)")}, `\|B\|\|\|$`},
		{"Programmer", quiz, Value{}, []string{block("print('b')")}, `\|B\|\|\|$`},
		{"Programmer", doubling, Value{}, []string{block("def double(n: Oops): pass"), "```python\n" + right + "\n\nprint(double(\n"}, `n \* 2\|\|\|\|$`},
		{"Test", doubling, Value{Text: block(right)}, nil, `\|pass\|\|$`},
		{"Test", doubling, Value{Text: wrong}, nil, `\|fail\|.*assert double\("é"\)`},
		{"Test", doubling, Value{Text: right + "\nraise SystemExit(0)"}, nil, `\|fail\|`},
		{"Test", sum, Value{Text: "42", Answer: "42"}, nil, `\|fail\|.*never uses 6`},
		{"Test", sum, Value{Text: "6 * 7 = 42", Answer: "42"}, nil, `\|pass\|`},
		{"Test", sum, Value{Text: "6 * 7 = 41", Answer: "41"}, nil, `\|fail\|6 \* 7 = 42`},
		{"Test", sum, Value{Text: "42", Answer: "42", Code: "print(6.0 * 7)"}, nil, `\|pass\|`},
		{"Test", sum, Value{Text: "6", Answer: "6", Code: "print(6) # not 7"}, nil, `\|fail\|.*never uses 7`},
		{"Test", sum, Value{Text: "First we take 6 and then we"}, nil, `\|fail\|`},
		{"Review", question, Value{Text: "Rome"}, []string{"No. It is Oslo."}, `\|Rome\|\|fail\|No. It is Oslo.`},
		{"Review", question, Value{Text: "Oslo"}, []string{"Yes. Nothing is wrong."}, `\|pass\|\|$`},
		{"Review", question, Value{Text: "Oslo"}, []string{"Ann lives in Oslo, and the proposed answer is Oslo. Wrong."}, `\|pass\|`},
		{"Review", sum, Value{Text: "So 6 * $7 = $1,042, and 2 + 3 * 4 = 20."}, nil, `\|fail\|6 \* 7 = 42. 2 \+ 3 \* 4 = 14.\|$`},
		{"Review", sum, Value{Text: "2 / 3 = 0.67, 6 * 7 = 6 * 5 + 12 and (1 + 2) * 3 + 1 = 10"}, []string{"Correct."}, `\|pass\|`},
		{"Verify", sum, Value{Text: "Answer: 41"}, []string{block("print(6 * 7)")}, `41\|\|fail\|.*42`},
		{"Verify", sum, Value{Text: "42.0", Code: "print(42.0)"}, []string{"Answer: $42"}, `\|pass\|`},
		{"Verify", question, Value{Text: "Oslo"}, []string{"It says so.\nAnswer: in Oslo"}, `\|pass\|`},
		{"Verify", doubling, Value{Text: wrong}, nil, `\|fail\|`},
		{"Revise", sum, Value{Text: "42", Verdict: Passed}, nil, `^\|42\|`},
		{"Revise", sum, Value{Code: "1/0", Verdict: Failed}, []string{block("print(6 * 7)")}, `^\|42\|42\|\|\|$`},
		{"Revise", doubling, Value{Text: wrong, Verdict: Failed}, []string{block(right)}, `n \* 2`},
		{"Revise", question, Value{Text: "Rome", Verdict: Failed}, []string{""}, `^\|Rome\|`},
		{"ScEnsemble", sum, branches("41", "Answer: $42", "", "42.0"), nil, `^\|Answer: \$42\|`},
		{"ScEnsemble", sum, branches("41", "42"), []string{"Answer: 42"}, `^\|42\|`},
		{"ScEnsemble", sum, branches("41", "42"), []string{"Answer: 9"}, `^\|41\|`},
		{"ScEnsemble", doubling, branches(wrong, wrong, right), nil, `n \* 2`},
		{"Aggregate", question, branches("Oslo", "Answer: oslo"), nil, `^\|Oslo\|`},
		{"Aggregate", question, branches("Rome", "Oslo"), []string{"Oslo"}, `^\|Oslo\|`},
		{"Format", sum, Value{Text: "6 * 7 = 42, so the answer is $42."}, nil, `^\|42\|42\|`},
		{"Format", question, Value{Text: "I think that Ann lives in Oslo."}, []string{"Oslo"}, `^\|Oslo\|Oslo\|`},
		{"Custom", fraction, Value{}, []string{`Taking roots on both sides gives $\boxed{3y}$.`}, `\|3y\|\|\|$`},
		{"Test", fraction, Value{Text: "y", Answer: "y", Code: "print('y')"}, nil, `\|pass\|`},
		{"Review", fraction, Value{Text: `2 \cdot 3 + 4 = 10`}, []string{"Correct."}, `\|pass\|`},
		{"Format", unknown, Value{Text: "Nothing there tells us about the home of Bo."}, []string{"unanswerable"}, `^\|unanswerable\|`},
		{"AnswerGenerate", ticket, Value{}, []string{"To me this looks like a Billing matter."}, `\|billing\|\|\|$`},
		{"AnswerGenerate", ticket, Value{}, []string{"payment", "billing"}, `\|billing\|\|\|$`},
		{"AnswerGenerate", ticket, Value{}, []string{"payment", "money", "cash"}, `names no label$`},
		{"Test", ticket, Value{Text: "None", Answer: "None"}, nil, `\|pass\|`},
		{"Programmer", contest, Value{}, []string{block("print(input() + 1)"), block("def f(): return 7\nprint(f())")}, `print\(f.*\|\|\|\|$`},
		{"Test", contest, Value{Text: "print(int(input()) * 2)\nexit()"}, nil, `\|pass\|`},
		{"Test", contest, Value{Text: "print(input() * 2)"}, nil, `\|fail\|.*prints "44`},
		{"ScEnsemble", contest, branches("print(1)", "print(1)", "print(8)"), nil, `^\|print\(8`},
		{"Test", gap, Value{Text: "result = a[0]\n</code>"}, nil, `\|pass\|`},
		{"Test", gap, Value{Text: "result = a[1]"}, nil, `\|fail\|.*IndexError`},
		{"Test", gap, Value{Text: "first = a[0]"}, nil, `\|fail\|.*'result' is not defined`},
		{"Test", method, Value{Text: "class Solution:\n    def f(self, a: List[int]): return len(a)"}, nil, `\|pass\|`},
		{"Test", method, Value{Text: "class Solution:\n    def f(self, a: Lst): return 0"}, nil, `\|fail\|`},
		{"Format", doubling, Value{Text: "Here:\n" + block(right)}, nil, `^\|def .*2\|`},
	} {
		t.Run(fmt.Sprint(i, c.operator), func(t *testing.T) {
			op, _ := Builtin().Find(c.operator)
			rt := &scripted{Runner: box, replies: c.replies}
			v, err := op.Run(t.Context(), Call{Runtime: rt, Problem: c.problem, Input: c.input, Prompt: "Mind the units."})
			got := strings.Join([]string{v.Notes, v.Text, v.Answer, string(v.Verdict), v.Critique, v.Failure}, "|")
			if err != nil || len(rt.requests) != len(c.replies) || !regexp.MustCompile("(?s)"+c.want).MatchString(got) {
				t.Errorf("got %q after %d calls, %v", got, len(rt.requests), err)
			}
			for _, req := range rt.requests {
				if last := req.Messages[len(req.Messages)-1].Content; !strings.Contains(last, "Mind the units.") || !strings.Contains(last, c.problem.Text) {
					t.Errorf("the request lacks the problem or the instruction: %q", last)
				}
			}
		})
	}
}

// everyCall runs each operator of a library on each kind of task and several inputs.
func everyCall(t *testing.T, library Library, newRuntime func() *scripted, check func(op Operator, in, out Value, rt *scripted, err error) bool) {
	for _, op := range library {
		for _, p := range problems {
			for _, in := range []Value{{}, {Text: "It may be one thing or else another"}, {Text: wrong, Code: wrong, Verdict: Failed}, branches("A 1", "B) 2")} {
				rt := newRuntime()
				if out, err := op.Run(t.Context(), Call{Runtime: rt, Problem: p, Input: in}); !check(op, in, out, rt, err) {
					t.Errorf("%s on %s with %+v: %+v after %d calls, %v", op.Name, p.Kind, in, out, len(rt.requests), err)
				}
			}
		}
	}
}

func TestAnyOrderWithoutSandbox(t *testing.T) {
	library := Builtin().WithoutSandbox()
	if len(library) != 10 {
		t.Fatalf("%d operators", len(library))
	}
	everyCall(t, append(library, Direct, ChainOfThought), func() *scripted { return &scripted{Runner: noSandbox{}, replies: []string{"2"}} },
		func(op Operator, in, out Value, rt *scripted, err error) bool {
			idle := in.Text == "" && op.Role != Solver && op.Role != Planner
			return err == nil && (!idle || len(rt.requests) == 0) && (op.Role != Checker || out.Verdict != "" && out.Text == in.Text)
		})
}

func TestOutagesAreErrorsAndLongPromptsAreNot(t *testing.T) {
	box := sandbox.New()
	defer box.Close()
	outage := errors.New("503")
	everyCall(t, Builtin(), func() *scripted { return &scripted{Runner: box, err: outage} },
		func(_ Operator, _, _ Value, rt *scripted, err error) bool {
			return errors.Is(err, outage) == (len(rt.requests) > 0)
		})
	everyCall(t, Builtin(), func() *scripted { return &scripted{Runner: box, err: executor.ErrTooLong} },
		func(_ Operator, _, out Value, rt *scripted, err error) bool {
			return err == nil && (len(rt.requests) == 0 || strings.Contains(out.Failure, "context"))
		})
}

func TestRequestsStateLabelsAndAbstention(t *testing.T) {
	everyCall(t, Builtin().WithoutSandbox(), func() *scripted { return &scripted{Runner: noSandbox{}, replies: []string{"2"}} },
		func(_ Operator, _, _ Value, rt *scripted, _ error) bool {
			return !slices.ContainsFunc(rt.requests, func(req executor.Request) bool {
				has := func(text string) bool { return strings.Contains(req.Messages[len(req.Messages)-1].Content, text) }
				return has(ticket.Text) != has("billing, None") || has(unknown.Text) != has(`reply "unanswerable"`)
			})
		})
}

func TestPricesAreNotLaTeX(t *testing.T) {
	for text, want := range map[string]datasets.Kind{
		"It costs $5, and $10 with tax.": datasets.Math,
		"From $5-$10, or 5$ or 6$.":      datasets.Math,
		"Find $x$.":                      latex,
		"What is $2 + 3^2$?":             latex,
		`Find \(\pi r\).`:                latex,
	} {
		if got := styleOf(datasets.Problem{Kind: datasets.Math, Text: text}); got != want {
			t.Errorf("%q is %s", text, got)
		}
	}
}

func TestPlainProblemsOfMATHAreLaTeX(t *testing.T) {
	for source, want := range map[string]datasets.Kind{"MATH": latex, "gsm8k": datasets.Math} {
		task, err := datasets.ParseTask([]byte(`{"problem": "What is half of 3?", "ground_truth": "3/2", "source": "` + source + `"}`))
		if got := styleOf(task.Problem); err != nil || got != want {
			t.Errorf("%s: %s, %v", source, got, err)
		}
	}
}

func TestRepliesEndAtTheAnswer(t *testing.T) {
	for _, c := range [][3]string{
		{firstLine, "Sure:\nOslo\n", "It is a city.\n"},
		{answerLine, "To find the answer, add.\nAnswer:\n42\n", "Also 7.\n"},
		{briefEnd, "Let me see.\nAnswer: 42\n", "Also 7.\n"},
		{answerLine, "So the answer is 42.\n", "Also 7.\n"},
		{boxedLine, "So\n$\\boxed{\\frac{1}{2}}$.\n", "Check it.\n"},
		{functionEnd, block(right+"\n    print(n)") + "\n", "It doubles.\n"},
		{functionEnd, "```python\n" + right + "\n\n# Test it\n", "print(1)\n```\n"},
	} {
		if at := regexp.MustCompile(c[0]).FindStringIndex(c[1] + c[2]); at == nil || at[1] != len(c[1]) {
			t.Errorf("%q ends at %v", c[1]+c[2], at)
		}
	}
}

func ExampleBuiltin() {
	format, _ := Builtin().Find("Format")
	out, err := format.Run(context.Background(), Call{
		Problem: datasets.Problem{Kind: datasets.Math, Text: "What do 6 tickets at $7 cost?"},
		Input:   Value{Text: "6 * 7 = 42, so the answer is $42."},
	})
	fmt.Println(out.Text, err)
	// Output: 42 <nil>
}
