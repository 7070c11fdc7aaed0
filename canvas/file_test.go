package canvas

import (
	"encoding/binary"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"unicode/utf16"

	"flowcanvas/operators"
)

const fullFile = `version: 1
description: Every part of the format.
workflow:
  - Plan
  - parallel:
      - operator: Custom
        prompt: |-
          Convert to metres first: ½ km is 500 m.
          Then solve. 🙂
        examples:
          - kind: math
            problem: What is 2 + 2?
            reply: "4"
      - Programmer
  - ScEnsemble
  - check: Units
    on_fail: Revise
    on_pass: Custom
  - loop:
      - Verify
      - Revise
    times: 2
  - Format
operators:
  - name: Units
    role: checker
    description: checks the units
    prompt: Check the units.
    max_tokens: 64
`

func mustParseFile(t testing.TB, text string) File {
	t.Helper()
	f, err := ParseFile([]byte(text), operators.Builtin())
	if err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	return f
}

// checkRoundTrip fails unless both forms of a file read back as the file.
func checkRoundTrip(t *testing.T, f File) {
	t.Helper()
	for _, write := range []func() ([]byte, error){f.YAML, f.JSON} {
		data, err := write()
		if err != nil {
			t.Fatal(err)
		}
		mustFitSchema(t, string(data))
		again := mustParseFile(t, string(data))
		if again.Lines = f.Lines; !reflect.DeepEqual(again, f) {
			t.Fatalf("%s\nreads as\n%#v, want\n%#v", data, again, f)
		}
	}
}

func TestFileKeepsEverything(t *testing.T) {
	f := mustParseFile(t, fullFile)
	want := "1 Plan -> [2 Custom, 3 Programmer] -> 4 ScEnsemble -> 5 Units ? 6 Revise : 7 Custom -> (8 Verify -> 9 Revise) * 2 -> 10 Format"
	if got := f.Graph.Numbered(); got != want {
		t.Errorf("got %s", got)
	}
	node := Node{2, "Custom", "Convert to metres first: ½ km is 500 m.\nThen solve. 🙂", []operators.Example{{Kind: "math", Problem: "What is 2 + 2?", Reply: "4"}}}
	if got := f.Graph.Stages[1].Nodes[0]; !got.equal(node) {
		t.Errorf("got %+v", got)
	}
	checkRoundTrip(t, f)
}

func TestAnyTextSurvivesWriting(t *testing.T) {
	for _, text := range []string{
		"null", "true", "no", "1e3", "2024-01-02", "~", "a: b # c", "- x", "*alias", "<<", "'\"\\", "a\n\n  b \n", "\n a", " a\nb", "a\r\nb", "\ta\nb", "a\n---\nb",
		"\x00\x1b\x7f", "\u0085\u2028\ufeff\ufffd", "🙂", "", strings.Repeat("long  line ", 50),
	} {
		f := mustParseFile(t, fullFile)
		node := &f.Graph.Stages[1].Nodes[0]
		node.Prompt, node.Examples[0].Reply, f.Description = strings.TrimSpace(text), text, strings.TrimSpace(text)
		checkRoundTrip(t, f)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "workflow:\n- operator: Custom\n  prompt: |\n    Say 🙂\n    a/b\n- check: Verify\n  on_fail: Revise\n"
	const json = "{\n\t\"workflow\": [\n\t\t{\"operator\":\"Custom\", \"prompt\": \"Say \\ud83d\\ude42\\na\\/b\"},\n\t\t{\"check\": \"Verify\", \"on_fail\": \"Revise\", \"on_pass\": null}]}"
	wide, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune("\ufeff"+clean)))
	want := mustParseFile(t, clean).Graph
	for _, text := range []string{
		"\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), string(wide), "# mine\n---\n" + clean + "---\n", clean + "  on_pass: done\n",
		"\n\nversion: '1'\n" + clean, "version: 1.0\n" + clean, json, "\ufeff" + json,
	} {
		if got := mustParseFile(t, text).Graph; !reflect.DeepEqual(got, want) {
			t.Errorf("%q reads as %+v", text, got)
		}
	}
	for _, text := range []string{"Verify ? Revise: done\r\n", "\ufeffVerify ?\n Revise", "workflow: Verify ? Revise", `workflow: "Verify ? Revise : done"`} {
		if got := mustParseFile(t, text).Graph.String(); got != "Verify ? Revise : done" {
			t.Errorf("%q reads as %s", text, got)
		}
	}
}

// mistakes pairs files with the start of their errors. The schema sees those of form too.
var mistakes = []struct {
	text, want string
	form       bool
}{
	{"version: 2\nsteps: []", "1:10: its format is version 2", true},
	{"version: one\nworkflow: Custom", "1:10: version must be a whole number", true},
	{"workfow: Custom", `1:1: no field "workfow"; try "workflow"`, true},
	{"version: 1", "1:1: workflow is missing", true},
	{"- Custom", "1:1: want the fields workflow", true},
	{"workflow: []", "the workflow is empty", true},
	{"workflow: {operator: Custom}", "1:11: workflow must be a list", true},
	{"workflow:\n- operator: Custom\n  promt: x", `3:3: no field "promt"; try "prompt"`, true},
	{"workflow:\n- operator: Custom\n  prompt: {problem}", "3:11: prompt must be text", true},
	{"workflow:\n- prompt: x", "2:3: operator is missing", true},
	{"workflow:\n- parallels: [Custom, Custom]", `2:3: no field "parallels"; try "parallel"`, true},
	{"workflow:\n- [Custom, Custom]", `2:3: want an operator; for a list`, true},
	{"workflow:\n- parallel: [Custom]", "2:3: a parallel stage cannot hold 1", true},
	{"workflow:\n- parallel: [" + strings.Repeat("Custom,", MaxWidth+1) + "]", "2:3: a parallel stage may hold up to 8", true},
	{"workflow:\n- parallel:\n  - Custom\n  - loop: [Custom]", "4:5: want an operator; structures do not nest", true},
	{"workflow:\n- loop: [Custom]", "2:3: times is missing", true},
	{"workflow:\n- {loop: [Custom], times: 11}", "2:3: a loop cannot run 11 times", true},
	{"workflow:\n- {loop: [Custom], times: 2.5}", "2:27: times must be a whole number", true},
	{"workflow:\n- {check: Verify, on_pass: Format}", "2:3: on_fail is missing", true},
	{"workflow:\n- {operator: Custom, prompt: " + strings.Repeat("x", MaxPromptBytes+1) + "}", "2:3: the prompt is over", true},
	{"workflow:\n- {operator: Custom, examples: [{kind: sums, problem: a, reply: b}]}", `2:40: no kind of task "sums"`, true},
	{"workflow:\n- {operator: Custom, examples: [" + strings.Repeat("{kind: qa, problem: a, reply: b},", MaxExamples+1) + "]}", "2:3: node 1 has over 16", true},
	{"workflow:\n" + strings.Repeat("- Custom\n", MaxOperators+1), "34:3: over 32 operators", true},
	{"workflow: Own\noperators:\n- {name: Own, role: boss, description: d, prompt: p}", `3:3: operator "Own": the role "boss"`, true},
	{"workflow: Own\noperators:\n- {name: Plan, role: solver, description: d, prompt: p}", `3:3: operator "Plan": another operator has`, false},
	{"workflow: Own\noperators:\n- name: Own\n  role: solver\n  description: d\n  prompt: Solve {problem}", `6:3: operator "Own": take {problem} out`, false},
	{"workflow: Own\noperators:\n- &o {name: Own, role: solver, description: d, prompt: p}\n- *o", `3:3: operator "Own": another operator has`, false},
	{"workflow:\n- Custom\n- Verfy", `3:3: no operator "Verfy"; try "Verify"`, false},
	{"{\"workflow\": [\n\"Custom\",\n\"Verfy\"]}", `3:1: no operator "Verfy"`, false},
	{"\nworkflow: Custom -> Verfy", `2:11: in the DSL, at 1:11: no operator "Verfy"`, false},
	{"Custom ->\nVerfy", `2:1: no operator "Verfy"`, false},
	{"workflow:\n- {check: Custom, on_fail: Revise}", "2:3: Custom gives no verdict", false},
	{"workflow:\n- {operator: Plan, examples: [{kind: qa, problem: a, reply: b}]}", "2:3: Plan takes no examples", false},
	{"workflow: Custom\nworkflow: Plan", "2:1: workflow is given twice", false},
	{"workflow: Custom\n---\nworkflow: Plan", "2:1: a file holds one workflow", false},
	{"workflow:\n- operator: Custom\n  prompt: Note: this", "yaml: line 3", false},
	{"workflow: &all [{parallel: *all}]", "1:17: want an operator; structures do not nest", false},
	{"workflow:\n\t- Custom", "yaml: line 2: found character that cannot start any token; the file has tabs", false},
	{"```yaml\nworkflow: Custom\n```", "the file starts with a Markdown fence", false},
	{"// mine\n{}", "a comment starts with #", false},
	{"# nothing yet", "the workflow is empty", false},
	{"workflow: caf\xe9", "the file is not UTF-8", false},
	{"workflow: " + strings.Repeat("[", 100_000), "yaml: exceeded max depth", false},
	{strings.Repeat(" ", MaxFileBytes+1), "a workflow file may have up to 1 MiB", false},
	{fmt.Sprintf("workflow:\n- {operator: Custom, examples: [&e {kind: qa, problem: %s, reply: b}, *e, *e]}", strings.Repeat("x", MaxFileBytes/3+1)), "2:33: a workflow file may have up to", false},
}

func TestMistakesAreNamedWithTheirLines(t *testing.T) {
	for _, c := range mistakes {
		if _, err := ParseFile([]byte(c.text), operators.Builtin()); err == nil || !strings.HasPrefix(err.Error(), c.want) {
			t.Errorf("%.80q: got %v, want %s", c.text, err, c.want)
		}
	}
}

func FuzzParseFile(f *testing.F) {
	f.Add(fullFile)
	for _, c := range mistakes {
		if len(c.text) < 200 {
			f.Add(c.text)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		file, err := ParseFile([]byte(text), operators.Builtin())
		if err != nil {
			return
		}
		library := file.Library(operators.Builtin())
		if err := file.Graph.Check(library); err != nil {
			t.Fatal(err)
		}
		file.Graph.Findings(library)
		checkRoundTrip(t, file)
	})
}
