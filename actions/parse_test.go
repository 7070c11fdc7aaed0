package actions_test

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"flowcanvas/actions"
)

var names = []string{"Plan", "Custom", "Programmer", "Test", "Verify", "Revise"}

// valid maps a turn to the one-line form of its action.
var valid = map[string]string{
	"add Plan":                              "add Plan",
	"  ADD Plan AT 0\r\n":                   "add Plan at 0",
	"Custom":                                "add Custom",
	"delete node_4":                         "delete 4",
	"modify 2 Custom":                       "modify 2 Custom",
	"prompt 2 Use [metres].\nThen, round.":  "prompt 2 Use [metres].\nThen, round.",
	"prompt 2 <action>finish</action>":      "prompt 2 <action>finish</action>",
	"prompt 2 default":                      "prompt 2 default",
	"parallel Custom,Programmer; Custom":    "parallel Custom Programmer Custom",
	"if Verify Revise":                      "if Verify Revise",
	"if Verify Revise done at 1":            "if Verify Revise at 1",
	"if Verify Revise [Custom]":             "if Verify Revise Custom",
	"loop 3 Test Revise":                    "loop 3 Test Revise",
	"finish\nadd Plan":                      "finish",
	"think finish\nadd Plan":                "add Plan",
	"think <action>finish</action>\nCustom": "add Custom",
	"think <think>\nadd Plan":               "add Plan",
	"<think>finish</think>\nadd Plan":       "add Plan",

	"<action>add</action><operator>Plan</operator><position>0</position>":                                                     "add Plan at 0",
	"<action>add</action><structure>parallel</structure><operators>Custom,Programmer</operators>":                             "parallel Custom Programmer",
	"<action>add</action><structure>conditional</structure><condition>Verify</condition><true>Custom</true>":                  "if Verify Custom",
	"[action]add[/action][structure]conditional[/structure][condition]Test[/condition][true]Plan[/true][false]done[/false]":   "if Test Plan",
	"<action>add</action><structure>conditional</structure><condition>Test</condition><false>Plan</false><true>Custom</true>": "if Test Custom Plan",
	"<action>add</action><structure>loop</structure><operators>Verify Revise</operators>":                                     "loop 3 Verify Revise",
	"<action>add</action><structure>LOOP</structure><operators>Revise</operators><count>99</count>":                           "loop 10 Revise",
	"<ACTION> Delete </ACTION>\n<target>node_4</target>":                                                                      "delete 4",
	"<action>modify</action><target>node_2_p0</target><operator>Custom</operator>":                                            "modify 2_p0 Custom",
	"<action>set_prompt</action><target>node_1</target><prompt>Say [true] if a<b.</prompt>":                                   "prompt 1 Say [true] if a<b.",
	"<action>finish</action><answer>42</answer>":                                                                              "finish",
	"<action>finish</action><action>add</action><operator>Plan":                                                               "finish",
	"Add nothing more.\n<action>finish</action>":                                                                              "finish",
	"So <reasoning><action>add</action></reasoning> ```<action>delete</action>``` <action>finish</action>":                    "finish",
}

func TestParse(t *testing.T) {
	for text, want := range valid {
		if a, err := actions.Parse(text, names); err != nil || a.String() != want {
			t.Errorf("Parse(%q) = %q, %v; want %q", text, a, err, want)
		}
	}
}

var invalid = map[string]string{
	"":                         `1:1: want an action, found nothing; write "add Op"`,
	"think finish":             `1:13: want an action, found nothing; write "add Op"`,
	"<think>finish":            `1:14: want an action, found nothing; write "add Op"`,
	"think é\nif Verfy Revise": `2:4: no operator "Verfy"; try "Verify"`,
	"add custom":               `1:5: no operator "custom"; try "Custom"`,
	"add Prog":                 `1:5: no operator "Prog"; try "Programmer"`,
	"remove 2":                 `1:1: no action "remove"; try "delete"`,
	"add Plan Custom":          `1:10: want no more, found "Custom"; write "add Op"`,
	"add Plan at -1":           `1:13: want a position, found "-1"; write "add Op"`,
	"parallel Custom":          `1:16: want an operator, found nothing; write "parallel Op Op"`,
	"if Verify done Custom":    `1:11: want an operator, found "done"; write "if Check Op"`,
	"loop Verify":              `1:6: want a count, found "Verify"; write "loop 2 Op Op"`,
	"delete 99999999999":       `1:8: want an id, found "99999999999"; write "delete ID"`,
	"finish it later":          `1:8: want no more, found "it"; write "finish"`,
	strings.Repeat("x", 1<<17): `1:1: the turn is over 65536 bytes; shorten it`,
	"<action>add</operator>":   `1:12: want </action>, found "</operator>"`,
	"<action>finish":           `1:15: want </action>, found nothing`,
	"<action>add</action>":     `1:9: this action needs <operator>...</operator>`,
	"<action>finsh</action>":   `1:9: no action "finsh"; try "finish"`,

	"<action>add</action><structure>lop</structure>":              `1:32: no structure "lop"; try "loop"`,
	"<action>delete</action><target>1</target><target>2</target>": `1:42: a second <target>; give one`,
	"<action>add</action>\n<operator> Verfy</operator>":           `2:12: no operator "Verfy"; try "Verify"`,
}

func TestErrors(t *testing.T) {
	for text, want := range invalid {
		if _, err := actions.Parse(text, names); fmt.Sprint(err) != want {
			t.Errorf("Parse(%.60q):\n got %v\nwant %s", text, err, want)
		}
	}
}

func TestParsePrompt(t *testing.T) {
	for text, want := range map[string]string{
		" Default\n":                       "",
		"prompt":                           "",
		"think finish\ndefault":            "",
		"prompt finish":                    "finish",
		"prompt <prompt>a</prompt>\xff":    "<prompt>a</prompt>",
		"add the numbers":                  "add the numbers",
		"think step by step":               "think step by step",
		"Think hard.\nBe brief.":           "Think hard.\nBe brief.",
		"<think>hm</think> Be brief.":      "Be brief.",
		"Sure: <prompt>Be brief.</prompt>": "Be brief.",
	} {
		if got, err := actions.ParsePrompt(text, names); err != nil || got != want {
			t.Errorf("ParsePrompt(%q) = %q, %v; want %q", text, got, err, want)
		}
	}
	for _, text := range []string{"", "think hm\n", "finish", "add Verify", "<action>finish</action>"} {
		if got, err := actions.ParsePrompt(text, names); err == nil {
			t.Errorf("ParsePrompt(%q) = %q; want an error", text, got)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, table := range []map[string]string{valid, invalid} {
		for text := range table {
			f.Add(text[:min(len(text), 200)])
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = actions.ParsePrompt(text, names)
		a, err := actions.Parse(text, names)
		if err != nil {
			if _, ok := errors.AsType[*actions.Error](err); !ok || strings.Contains(err.Error(), "\n") || len(err.Error()) > 400 {
				t.Fatalf("error %q is not one short line with a position", err)
			}
			return
		}
		if again, err := actions.Parse(a.String(), names); err != nil || !reflect.DeepEqual(again, a) {
			t.Fatalf("%#v came back as %#v, %v", a, again, err)
		}
	})
}

func ExampleParse() {
	operators := []string{"Verify", "Revise"}
	fmt.Println(actions.Parse("<action>add</action><operator>Verify</operator>", operators))
	_, err := actions.Parse("if Verfy Revise", operators)
	fmt.Println(err)
	// Output:
	// add Verify <nil>
	// 1:4: no operator "Verfy"; try "Verify"
}
