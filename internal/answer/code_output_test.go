package answer

import "testing"

func TestSameOutput(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"1  2 \r\n\n3", "1 2\n3\n"}: true,
		{"0.3333", "0.333333333"}:    true,
		{"2.0", "2"}:                 true,
		{"1e9", "1000000001.5"}:      true,
		{"", "\n"}:                   true,
		{"1000000007", "1000000008"}: false,
		{"0.33", "0.3333"}:           false,
		{"1\n2", "1 2"}:              false,
		{"1", "1\n1"}:                false,
		{"yes", "YES"}:               false,
		{"nan", "1.5"}:               false,
		{"5", "inf"}:                 false,
	} {
		if SameOutput(pair[0], pair[1]) != want {
			t.Errorf("SameOutput(%q) is not %v", pair, want)
		}
	}
}

func TestSameResult(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{`{"a": [1.0, true]}`, `{"a":[1,1]}`}:    true,
		{`"\u00e9"`, `["é"]`}:                    true,
		{"Infinity", "[Infinity]"}:               true,
		{"1", "[1, 2]"}:                          false,
		{`"1"`, "1"}:                             false,
		{"null", "false"}:                        false,
		{"[1]", "1"}:                             false,
		{"", "null"}:                             false,
		{"9007199254740993", "9007199254740992"}: false,
	} {
		if SameResult(pair[0], pair[1]) != want {
			t.Errorf("SameResult(%q) is not %v", pair, want)
		}
	}
}

func FuzzCodeForms(f *testing.F) {
	f.Add("```python\nimport a, b as c\ndef f(self):\n  return 1\n```", "class Solution:\n    def f(self):")
	f.Add("<code>\nx = 1\nresult = x\n</code>", "<code>\nx = 1\n</code>\nresult = ... # here\nBEGIN SOLUTION")
	f.Add("def f(a):\n    return a", "<code>\ndef f(a):\n    ### BEGIN SOLUTION")
	f.Fuzz(func(t *testing.T, reply, problem string) {
		GapIn(problem).Fit(Snippet(reply, problem))
		Imports(Program(problem, "f", Script(reply)), true)
		if !SameOutput(reply, reply) || !SameUnordered(reply, reply) {
			t.Error("an output differs from itself")
		}
		SameResult(reply, problem)
	})
}
