package answer

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
)

func TestMathIsComparedByValue(t *testing.T) {
	for _, c := range []struct {
		reply, want string
		same        bool
	}{
		{"So she makes $1,234.00.", "1234", true},
		{"The answer is **$18**!", "18", true},
		{`Therefore, \(\boxed{\$1{,}250}\).`, "1,250", true},
		{`\boxed{18 \text{ dollars}}`, "18", true},
		{`\boxed{\dfrac{3}{4}}`, "0.75", true},
		{`\boxed{-\frac12}`, "-.5", true},
		{`The answer is $1\frac{1}{2}$`, "1.5", true},
		{"Answer: 2 1/2 cups", "5/2", true},
		{"It is 0.3333", "1/3", true},
		{"It is 0.3", "1/3", false},
		{"Answer: 50%", "50", true},
		{"Answer: 50%", "0.5", true},
		{"Answer: 0.5%", "50%", false},
		{"She owes $3 million.", "3000000", true},
		{"The answer is −$5.", "-5", true},
		{"The answer is -5.", "5", false},
		{"17.999999999999996", "18", true},
		{"It costs 1 250 000 €.", "1250000", true},
		{"1e3", "1000", true},
		{"1000000.5", "1000000", false},
		{"10000000000000000001", "10000000000000000000", false},
		{"The area is 25 cm^2.", "25", true},
		{"The answer is three.", "3", true},
		{"She has **18** eggs left after 3 days.", "18", true},
		{"The answer is 9 eggs * $2 = $18.", "18", true},
		{"The answer is 18 (18 / 2 = 9 eggs).", "18", true},
		{"The answer is 18 dollars for 9 eggs.", "18", true},
		{"**Final Answer:**\n\n$$\n42\n$$\nChecked 2 ways.", "42", true},
		{"#### 12\nOn second thoughts the answer is 14.", "14", true},
		{"#### 12\nOn second thoughts the answer is 14.", "12", false},
		{"The answer is 12.\nNo.\n\\boxed{13}\n<answer>14</answer> in 2 steps", "14", true},
		{"#### Step 1\nAdd 2 and 3 to get 5.", "5", true},
		{"\\boxed{18}. This answer is based on 9 eggs.", "18", true},
		{"Answer: 18\nI hope the answer is clear.", "18", true},
		{"The answer is not 5, so it must be 6", "6", true},
		{"2+1=<<2+1=3>>3 bolts\nA: 3", "Add them.\n#### 3", true},
		{"The answer is 5 or 6", "5", false},
		{`\boxed{2\sqrt{3}}`, "2", false},
		{`\boxed{2\sqrt{3}}`, `2 \sqrt{3}`, true},
		{`\boxed{(1, 2)}`, "1", false},
		{`3 cases give \boxed{\text{east}}`, "East", true},
		{"Answer: 9^9^9^9", "9", false},
		{"so 9**9**9", "9", false},
		{"Answer: 1e999999999", "1", false},
		{"Answer: 1/0", "1", false},
		{"<think>The answer is 7", "7", false},
		{"<think>The answer is 7</think>8", "8", true},
		{"", "0", false},
	} {
		if got := Math(c.reply); SameMath(got, c.want) != c.same {
			t.Errorf("%q gave %q; equal to %q should be %v", c.reply, got, c.want, c.same)
		}
	}
}

func TestShort(t *testing.T) {
	for reply, want := range map[string]string{
		" Paris.\n":                              "Paris",
		"It says so.\n**Answer:** The Louvre":    "The Louvre",
		"Answer: Rome\nFinal answer: \"Oslo\"":   "Oslo",
		`\boxed{\text{New York}}`:                "New York",
		"The answer is **Rome**, a city.":        "Rome",
		"The answer is Rome because it says so.": "Rome",
		`{"answer": "Rome", "page": 3}`:          "Rome",
		"<think>Rome":                            "",
	} {
		if got := Short(reply); got != want {
			t.Errorf("Short(%q) = %q, want %q", reply, got, want)
		}
	}
}

func TestF1FollowsSQuAD(t *testing.T) {
	for _, c := range []struct {
		got, want string
		f1        float64
	}{
		{"The  Eiffel Tower!", "eiffel tower", 1},
		{"born in Paris France", "Paris", 0.4},
		{"cat cat cat", "cat", 0.5},
		{"well-known", "wellknown", 1},
		{"the-end", "end", 0}, // punctuation goes before articles do
		{"añ theatre", "añ theatre x", 0.8},
		{"", "Paris", 0},
		{"the", "a", 1},
	} {
		if got := F1(c.got, c.want); math.Abs(got-c.f1) > 1e-9 {
			t.Errorf("F1(%q, %q) = %v, want %v", c.got, c.want, got, c.f1)
		}
	}
}

func TestChoice(t *testing.T) {
	for reply, want := range map[string]string{
		"b": "B", "(c) 15": "C", "a ) 38": "A", "**D**": "D", "B. Paris": "B",
		"A is too small. The answer is (C).":       "C",
		"Answer: A\nNo, the final answer is E":     "E",
		`\boxed{\text{B}}`:                         "B",
		"A) is wrong.\nSo I choose option D.":      "D",
		"A train is faster, so the answer is B.":   "B",
		"The answer is a number.":                  "",
		"B\n\nOption A looks close.":               "B",
		"A) is tempting, but the best choice is C": "C",
		"Option D fits. Option A is wrong.":        "D",
		"A) 1\nB) 2\nC) 3":                         "",
		"Answer: B or C":                           "",
		"I do not know":                            "",
	} {
		if got := Choice(reply); got != want {
			t.Errorf("Choice(%q) = %q, want %q", reply, got, want)
		}
	}
}

func TestOption(t *testing.T) {
	for _, problem := range []string{"How far?\nA) 1/2 km\nB) 38 km\nC) none of these", "how far ? a ) 1 / 2 km , b ) 38 km , c ) none of these"} {
		for reply, want := range map[string]string{
			"Answer: None of these": "C", "19 * 2 = 38": "B", `Try option B. No: \boxed{0.5}`: "A", "Answer: (a) 38 km": "A", "Answer: E": "", "It is 39.": "",
		} {
			if got := Option(reply, problem); got != want {
				t.Errorf("Option(%q, %q) = %q, want %q", reply, problem, got, want)
			}
		}
	}
}

func TestEachBenchmarkHasItsOwnRules(t *testing.T) {
	sources := []string{"squad_v2", "hotpotqa", "triviaqa", "nq_open"}
	for _, c := range []struct {
		got, want string
		f1        [4]float64
	}{
		{"yes it is", "yes", [4]float64{0.5, 0, 0.5, 0.5}},
		{"No", "no doubt ever", [4]float64{0.5, 0, 0.5, 0.5}},
		{"Jean-Paul", "jean paul", [4]float64{0, 0, 1, 0}},
		{"U.S.", "US", [4]float64{1, 1, 0, 1}},
		{"O’Neil", "o neil", [4]float64{0, 0, 1, 0}},
		{"the", "a", [4]float64{1, 0, 0, 0}},
	} {
		for i, source := range sources {
			if f1, exact := RulesFor(source).Score(c.got, c.want); f1 != c.f1[i] || exact != (f1 == 1 || c.got == "the") {
				t.Errorf("%s: %q against %q gives %v, %v", source, c.got, c.want, f1, exact)
			}
		}
	}
}

func TestCode(t *testing.T) {
	const f = "def f(x):\n    return x"
	for _, c := range [][2]string{
		{f + "\n", f},
		{"Sure:\r\n```python\r\ndef f(x):\r\n    return x\r\n```\r\nDone.", f},
		{"Here it is: ```python\n" + f + "```", f},
		{"```py\n" + f, f},
		{"```\ndef f(x):\n    pass\n```\nBetter:\n```python\n" + f + "\n```\n```python\nprint(f(1))\n```", f},
		{"```bash\npip install x\n```\n```python\nimport re\n```\n```python\n" + f + "\n```", "import re\n\n" + f},
		{"1. Code:\n   ```python\n   def f(x):\n       return x\n   ```", f},
		{"Here is the function:\n\n" + f + "\n\nThis returns x.", f},
		{f + "\n```\nThat is all.", f},
		{"    return x\n", "    return x"},
		{"def f(x):\n    '''\nReturn the input.\n'''\n    return x", "def f(x):\n    '''\nReturn the input.\n'''\n    return x"},
	} {
		if got := Code(c[0], "f"); got != c[1] {
			t.Errorf("Code(%q) = %q, want %q", c[0], got, c[1])
		}
	}
}

func TestProgram(t *testing.T) {
	const stub = "import math\n\ndef f(x):\n    \"\"\"Doc.\"\"\"\n"
	for _, c := range [][3]string{
		{stub, "    return x", stub + "    return x\n"},
		{stub, "y = x\n    return y", stub + "    y = x\n    return y\n"},
		{stub, "if x:\n    return 1", stub + "    if x:\n        return 1\n"},
		{stub, "if x:\n        return 1", stub + "    if x:\n        return 1\n"},
		{stub, "def f(x): return 1", "import math\n\ndef f(x): return 1\n"},
		{stub, "from __future__ import annotations\nf = abs", "from __future__ import annotations\nimport math\n\nf = abs\n"},
		{"Complete this function:\n" + stub, "def f(x): return 1", "import math\n\ndef f(x): return 1\n"},
		{"complete this\ndef f(x):", "def f(x): return 1", "def f(x): return 1\n"},
		{"def f(x):\n    import re\n    \"\"\"Doc.\"\"\"", "def f(x): return 1", "import re\ndef f(x): return 1\n"},
		{"Write f.", "def f(x): return 1", "def f(x): return 1\n"},
	} {
		if got := Program(c[0], "f", c[1]); got != c[2] {
			t.Errorf("Program(%q, %q) = %q, want %q", c[0], c[1], got, c[2])
		}
	}
}

func FuzzReply(f *testing.F) {
	for _, seed := range []string{`\boxed{\frac{1}{2}}`, "#### $1,000.5%", "Answer: (b)", "```python\ndef f():\n  pass\n```", "-1 1/2e9"} {
		f.Add(seed, "def f():\n  pass")
	}
	for line := range strings.Lines(mathReplies) {
		f.Add(strings.ReplaceAll(line, "⏎", "\n"), "2 or 3?\nA) 1,5\nB) x")
	}
	f.Fuzz(func(t *testing.T, reply, other string) {
		got := Math(reply)
		if IsNumber(got) && !SameMath(Math("Answer: "+got), got) {
			t.Errorf("%q changes when it is extracted again", got)
		}
		SameMath(Stated(reply, other), other)
		Option(reply, other)
		if labels := strings.Split(other, ","); !slices.Contains(append(labels, ""), Label(reply, labels)) {
			t.Errorf("%q is not a label", Label(reply, labels))
		}
		if score := F1(Short(reply), other); score < 0 || score > 1 {
			t.Errorf("F1 is %v", score)
		}
		if letter := Choice(reply); len(letter) > 1 {
			t.Errorf("choice is %q", letter)
		}
		Program(other, "f", Code(reply, "f"))
	})
}

// BenchmarkHugeReply shows that the cost of a reply stops growing with its size.
func BenchmarkHugeReply(b *testing.B) {
	for name, unit := range map[string]string{"boxes": `\boxed{`, "digits": "9", "powers": "9^", "fences": "```\ndef f():\n", "markers": "answer: ", "words": "the answer ", "lines": "not 1\n", "options": "not option b\n"} {
		reply := strings.Repeat(unit, 16<<20/len(unit))
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				SameMath(Math(reply), "1")
				Choice(reply)
				Label(reply, []string{"a", "b"})
				F1(Short(reply), "a")
				Code(reply, "f")
			}
		})
	}
}

func ExampleMath() {
	got := Math("The answer is 12.\nNo, wait. The answer is **$1,200.00**.")
	fmt.Println(got, SameMath(got, "1200"))
	// Output: 1200.00 true
}
