package operators

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

var plainName = regexp.MustCompile(`^[A-Za-z]\w*$`).MatchString

func TestEachUserRoleDoesItsJob(t *testing.T) {
	earlier := Value{Notes: "a note", Text: "Answer: 41", Answer: "41"}
	failed := earlier
	failed.Verdict, failed.Critique = Failed, "off by one"
	for _, c := range []struct {
		role  Role
		in    Value
		reply string
		shown []string // nil if nothing is asked
		want  Value
	}{
		{Planner, Value{Text: "x"}, "Multiply.", []string{}, Value{Text: "x", Notes: "Multiply."}},
		{Solver, Value{Notes: "a note"}, "Answer: 42", []string{"a note", `"Answer:"`}, Value{Notes: "a note", Text: "Answer: 42", Answer: "42"}},
		{Checker, Value{Text: "41"}, "Too low.\nFAIL", []string{"41", "PASS or FAIL"}, Value{Text: "41", Verdict: Failed, Critique: "Too low.\nFAIL"}},
		{Checker, Value{Text: "42", Code: "print(6*7)"}, "PASS", []string{"print(6*7)"}, Value{Text: "42", Code: "print(6*7)", Verdict: Passed}},
		{Checker, Value{Text: "42"}, "", []string{}, Value{Text: "42", Verdict: Failed, Critique: "The check gave no verdict."}},
		{Checker, Value{}, "PASS", nil, Value{Verdict: Failed, Critique: "There is no solution yet."}},
		{Reviser, failed, "Answer: 42", []string{"Answer: 41", "off by one"}, Value{Notes: "a note", Text: "Answer: 42", Answer: "42"}},
		{Reviser, Value{Text: "41"}, "", []string{}, Value{Text: "41", Failure: "the reply was empty"}},
		{Reviser, Value{Text: "42", Verdict: Passed}, "x", nil, Value{Text: "42", Verdict: Passed}},
		{Merger, branches("41", "", "42"), "42", []string{"Candidate 1:\n41", "Candidate 2:\n42"}, Value{Text: "42", Answer: "42"}},
		{Merger, branches("41", ""), "42", nil, Value{Text: "41"}},
		{Formatter, earlier, "41", []string{"Answer: 41"}, Value{Notes: "a note", Text: "41", Answer: "41"}},
		{Formatter, Value{}, "41", nil, Value{Failure: "there is no solution to format"}},
	} {
		rt := &scripted{replies: []string{c.reply}}
		op := Definition{Role: c.role, Prompt: "Be exact.", MaxTokens: 5000}.operator()
		got, err := op.Run(t.Context(), Call{Runtime: rt, Problem: sum, Prompt: "Take care.", Input: c.in})
		if err != nil || !reflect.DeepEqual(got, c.want) || (c.shown == nil) != (len(rt.requests) == 0) {
			t.Errorf("%s on %+v: %+v, %v after %d requests", c.role, c.in, got, err, len(rt.requests))
		}
		for _, req := range rt.requests {
			for _, part := range append(c.shown, sum.Text, "Take care.") {
				if req.Messages[0].Content != "Be exact." || req.MaxTokens != 5000 || !strings.Contains(req.Messages[1].Content, part) {
					t.Errorf("%s: no %q in %+v", c.role, part, req)
				}
			}
		}
	}
}

func TestVerdicts(t *testing.T) {
	for want, replies := range map[Verdict][]string{
		Passed: {
			"PASS", "It holds.\n\n**Verdict:** PASS\n", "No test can fail. Pass.", "PASS: nothing is wrong", "Correct.", "✅ PASS",
			"I thought it would FAIL, but it holds.\r\nPASS\r\n", "So I give it a PASS overall", "The verdict is pass.",
		},
		Failed: {
			"FAIL", "Step 1: PASS\nStep 2: FAIL\nFAIL", "Fail - the sum is off, so it cannot pass", "It would PASS if rounded.\n`FAIL`", "Incorrect.",
			"The code FAILS on zero",
		},
		"": {"", "It does not pass", "It does not PASS", "This is not correct", "I must say PASS or FAIL", "Does it pass?", "The password is weak"},
	} {
		for _, reply := range replies {
			if got := verdict(reply); got != want {
				t.Errorf("%q: %q, want %q", reply, got, want)
			}
		}
	}
}

const goodFile = `version: 1
operators:
  - name: Expert
    role: Solver
    description: >
      asks a
      stronger model
    prompt: |
      Réponds.
      Put it in \boxed{solution}.
    executor: openai:strong
    max_tokens: 99
`

func readText(t *testing.T, text string) (set Set, err error) {
	path := filepath.Join(t.TempDir(), "ops.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	err = set.ReadFile(path, plainName)
	return set, err
}

func TestOperatorFilesAsPeopleSaveThem(t *testing.T) {
	want := Set{Defined: []Definition{{"Expert", Solver, "asks a stronger model", "Réponds.\nPut it in \\boxed{solution}.", "openai:strong", 99}}}
	windows := strings.ReplaceAll(goodFile, "\n", "\r\n")
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	_, bare, _ := strings.Cut(goodFile, "operators:\n")
	path := filepath.Join(t.TempDir(), "saved.yaml")
	if err := want.WriteFile(path); err != nil {
		t.Fatal(err)
	}
	saved, _ := os.ReadFile(path)
	for _, text := range []string{goodFile, "\uFEFF" + windows, wide, bare, "operators:\n" + bare, "---\n" + goodFile + "---\n", string(saved)} {
		if got, err := readText(t, text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: %+v, %v", text, got, err)
		}
	}
}

func TestMistakesInOperatorFiles(t *testing.T) {
	for _, c := range [][3]string{
		{"version: 1", "version: 2", ":1: its format is version 2"},
		{"version: 1", "version: one", ":1: the version must be"},
		{"operators:", "operator:", `no field "operator"`},
		{"Expert", "My Expert", `:3: operator "My Expert": it needs a name`},
		{"Expert", "Custom", ":3: operator \"Custom\": another operator has"},
		{"Solver", "judge", `:4: operator "Expert": the role "judge" is none of`},
		{"    role: Solver\n", "", `:3: operator "Expert": the role ""`},
		{"asks a", strings.Repeat("x", 200), ":5: operator \"Expert\": it needs a description"},
		{"prompt:", "promt:", `:8: no field "promt"`},
		{"Réponds.", "Solve {problem}", ":8: operator \"Expert\": take {problem} out"},
		{"openai:strong", "gpt-4", `:11: operator "Expert": unknown executor "gpt-4"`},
		{"openai:strong", "[a, b]", ":11: executor must be text"},
		{"99", "many", ":12: max_tokens must be a whole number"},
		{"99", "-1", ":12: operator \"Expert\": max_tokens must be from"},
		{"99", "99\n    name: Twice", `line 13: mapping key "name" already defined`},
		{"99", "99\n  - {name: Expert}", ":13: operator \"Expert\": another"},
		{"99", "99\n  - Expert", ":13: want the fields"},
		{"99", "99\n---\n- name: More", ":13: put all operators in one list"},
		{"    role", "\trole", "line 3"},
		{goodFile, "", ":1: the file is empty"},
		{goodFile, "version: 1", `:1: it needs "operators:"`},
		{"Réponds.", strings.Repeat("x", maxFileBytes), "up to 1 MiB"},
	} {
		if _, err := readText(t, strings.Replace(goodFile, c[0], c[1], 1)); err == nil || !strings.Contains(err.Error(), "ops.yaml") || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("got %v, want %s", err, c[2])
		}
	}
}

func TestASetLimitsWhatIsOffered(t *testing.T) {
	set := Set{Only: []string{"Op3", "Custom"}}
	for i := range maxOffered {
		set.Defined = append(set.Defined, Definition{Name: fmt.Sprint("Op", i), Role: Checker, Description: "checks", Prompt: "Check."})
	}
	if got, err := set.Library(plainName); err != nil || len(got) != 2 || got[0].Name != "Custom" || !got[1].UserDefined || got[1].Reads != Solution {
		t.Errorf("%+v, %v", got, err)
	}
	for _, bad := range []Set{{Defined: set.Defined}, {Only: []string{"Op3"}}, {Defined: []Definition{{Name: "Op"}}}} {
		if _, err := bad.Library(plainName); err == nil {
			t.Errorf("%+v was accepted", bad)
		}
	}
}

func FuzzOperatorFile(f *testing.F) {
	f.Add([]byte(goodFile))
	f.Add([]byte("- &a {name: A, role: merger, description: d, prompt: p}\n- {<<: *a, name: B}\n--- x"))
	f.Fuzz(func(t *testing.T, data []byte) {
		var set Set
		if _, err := set.read(data, plainName); err == nil && len(set.Defined) < 20 {
			if _, err := set.Library(plainName); err != nil {
				t.Error(err)
			}
		}
	})
}
