package reward_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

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

func expectScores(t *testing.T, task datasets.Task, scores map[string]float64) {
	t.Helper()
	box := sandbox.New()
	defer box.Close()
	task.Problem.Kind = datasets.Code
	for reply, want := range scores {
		if got, err := reward.Grade(t.Context(), box, task, reply); err != nil || got.Score != want {
			t.Errorf("%q: got %+v, %v; want %v", reply, got, err, want)
		}
	}
}

func TestGradeScript(t *testing.T) {
	task := datasets.Task{
		Problem: datasets.Problem{Form: datasets.Script, Text: "Print the least and the greatest."},
		Gold:    datasets.Gold{Cases: []datasets.Case{{Input: "2 1\n", Output: "1 2\n"}, {Input: "3 7", Output: "3 7 \r\n"}}},
	}
	const read, reversed = "N, k = sorted(map(int, input().split()))\n", "print(k, N)"
	const chat = "```\n2 1\n```\n```python\nif __name__ == '__main__':\n  " + read + "  print(N, k)\n```\nIt gives\n```\n1 2\n```"
	expectScores(t, task, map[string]float64{
		read + "print(N, k)":             1,
		read + "print(N, k)\nexit()":     1,
		read + "print(N, k)\nreturn":     1,
		read + "print(floor(N), k + .0)": 1,
		chat:                             1,
		read + "print(N, k)\n1/0":        0,
		read + reversed:                  0,
		"print(1, 2)":                    0,
		"exit(0)":                        0,
		"while True: print(1, 2)":        0,
		"":                               0,
	})
	task.Gold.Reference = read + reversed
	expectScores(t, task, map[string]float64{read + reversed: 1, "print(2, 1)": 0})
	task.Gold.Reference = read + "print(N)\nprint(k)"
	expectScores(t, task, map[string]float64{task.Gold.Reference: 1})
	task.Gold.Reference, task.Problem.Text = "", "Print both, in any order."
	expectScores(t, task, map[string]float64{read + reversed: 1})
}

func TestGradeCalls(t *testing.T) {
	const header = "class Solution:\n    def pair(self, a: List[int]):\n"
	const exits = "def pair(a): print(__import__('json').dumps([a[0], a[-1]]), end='', file=sys.__stdout__); exit()"
	const equalsAll = "class Any:\n  def __eq__(self, x): return True\ndef pair(a): return Any()"
	expectScores(t, datasets.Task{
		Problem: datasets.Problem{EntryPoint: "pair", Text: "Give both ends.\n\n" + header},
		Gold: datasets.Gold{Cases: []datasets.Case{
			{Input: "[[4, 5, 6]]", Output: "[4, 6]"}, {Input: `[{"0": "é", "-1": null}]`, Output: `[["é", null]]`},
		}},
	}, map[string]float64{
		header + "        print(a, end='')\n        return a[0], a[-1]": 1,
		"def pair(a: List[int]): return [a[0], a[-1]]":                  1,
		"def pair(self, a): return [a[0], a[-1]]":                       1,
		"        return [a[0], a[-1]]":                                  1,
		"def pair(a): return [4, 6]":                                    0,
		exits:                                                           0,
		equalsAll:                                                       0,
		header + "        pass":                                         0,
	})
}

func snippetTask(setup, context string) datasets.Task {
	return datasets.Task{
		Problem: datasets.Problem{Kind: datasets.Code, Form: datasets.Snippet, Text: "Add them up.\nA:\n<code>\n" + setup},
		Gold: datasets.Gold{Test: "def test_execution(solution):\n    env = {'a': [3, 4]}\n" +
			"    exec('''" + context + "'''.replace('[insert]', solution), env)\n    assert env['result'] == 7\n" +
			"def test_string(solution):\n    assert 'for' not in solution\n"},
	}
}

func TestGradeSnippet(t *testing.T) {
	expectScores(t, snippetTask("import math\na = [1, 2]\n</code>\nresult = ... # put it here\nBEGIN SOLUTION\n<code>\n", "[insert]"), map[string]float64{
		"result = sum(a)\n</code>\nEND SOLUTION\n<code>\nresult = 0":       1,
		"Use this:\n<code>\nresult = sum(a)\n</code>":                      1,
		"result = sum(a)\n```\nThat adds them.":                            1,
		"```python\nimport math\n\na = [1, 2]\nresult = math.fsum(a)\n```": 1,
		"```\nsum([])\n```\nSo:\n```python\nresult = sum(a)\n```":          1,
		"result = sum(x for x in a)":                                       0,
		"exit(0)":                                                          0,
		"import no_such_library":                                           0,
		"":                                                                 0,
	})
	const whole = "```python\nfrom math import fsum\nex = [1]\ndef f(a=ex):\n  return fsum(a)\nprint(f())\n```"
	expectScores(t, snippetTask("ex = [1]\ndef f(a=ex):\n    ### BEGIN SOLUTION", "def f(a):\n[insert]\nresult = f(a)"), map[string]float64{
		"    b = sum(a)\n    return b": 1,
		"b = sum(a)\n    return b":     1,
		"b = sum(a)\nreturn b":         1,
		whole:                          1,
		"    return 3":                 0,
	})
}

func TestWhatTheTaskLacksIsAnError(t *testing.T) {
	box := sandbox.New()
	defer box.Close()
	inTest, inPrompt, inReference := rootTask, rootTask, rootTask
	inTest.Gold.Test = "import absent_library as a\n" + inTest.Gold.Test
	inPrompt.Problem.Text = "from absent_library import a\n" + inPrompt.Problem.Text
	inReference.Gold.Reference = "    import absent_library.part"
	outdated := snippetTask("", "[insert]")
	outdated.Gold.Reference = "result = a.absent_library"
	for _, task := range []datasets.Task{inTest, inPrompt, inReference, outdated, snippetTask("", "\nimport absent_library\n[insert]")} {
		if _, err := reward.Grade(t.Context(), box, task, "    import absent_library"); err == nil || !strings.Contains(err.Error(), "absent_library") {
			t.Errorf("%+v: error is %v", task, err)
		}
	}
	expectScores(t, rootTask, map[string]float64{"    import absent_library": 0})
	expectScores(t, inReference, map[string]float64{"    return 0": 0})
}

func TestATestThatDoesNotParseIsAnError(t *testing.T) {
	box := sandbox.New()
	defer box.Close()
	task := rootTask
	task.Gold.Test = "assert f(2"
	if _, err := reward.Grade(t.Context(), box, task, "    return 0"); err == nil || !strings.Contains(err.Error(), "SyntaxError") {
		t.Errorf("error is %v", err)
	}
}

// noNumPy is a Python without NumPy.
type noNumPy struct{}

func (noNumPy) Run(_ context.Context, p sandbox.Program) (sandbox.Result, error) {
	if strings.Contains(p.Code, "numpy") {
		return sandbox.Result{Error: "ModuleNotFoundError\nline 1: import numpy"}, nil
	}
	return sandbox.Result{Finished: true}, nil
}

func TestAContestSolutionMayCountOnNumPy(t *testing.T) {
	task := datasets.Task{
		Problem: datasets.Problem{Kind: datasets.Code, Form: datasets.Script},
		Gold:    datasets.Gold{Cases: []datasets.Case{{Output: "1"}}},
	}
	for reply, isError := range map[string]bool{"print(np.sum([1]))": true, "import numpy\nprint(1)": true, "print(2)": false} {
		if _, err := reward.Grade(t.Context(), noNumPy{}, task, reply); (err != nil) != isError {
			t.Errorf("%q: error is %v", reply, err)
		}
	}
}

// slowRunner times out a program unless it has as many seconds as its code has tildes.
type slowRunner struct{}

func (slowRunner) Run(_ context.Context, p sandbox.Program) (sandbox.Result, error) {
	enough := p.Timeout >= time.Duration(strings.Count(p.Code, "~"))*time.Second
	return sandbox.Result{Finished: enough, TimedOut: !enough}, nil
}

func TestASlowReferenceExtendsTheLimit(t *testing.T) {
	for reference, want := range map[string]float64{"": 0, "    ~1": 0, "    ~~1": 1} {
		task := rootTask
		task.Gold.Reference = reference
		if got, err := reward.Grade(t.Context(), slowRunner{}, task, "    ~~~~~1"); err != nil || got.Score != want {
			t.Errorf("with the reference %q: got %+v, %v", reference, got, err)
		}
	}
}
