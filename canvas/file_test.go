package canvas

import (
	"reflect"
	"testing"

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
		if again := mustParseFile(t, string(data)); !reflect.DeepEqual(again, f) {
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
