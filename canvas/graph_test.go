package canvas_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"flowcanvas/actions"
	"flowcanvas/canvas"
	"flowcanvas/operators"
)

const everything = "Plan -> [Custom, Programmer] -> ScEnsemble -> Verify ? Revise : done -> Test ? Custom : Plan -> (Test -> Revise) * 2"

var builtin = operators.Builtin()

func parse(t testing.TB, dsl string, library operators.Library) canvas.Graph {
	t.Helper()
	g, err := canvas.Parse(dsl, library)
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func apply(g canvas.Graph, text string, library operators.Library) (canvas.Graph, error) {
	a, err := actions.Parse(text, canvas.Names(library))
	if err != nil {
		return g, err
	}
	g, _, err = g.Apply(a, library)
	return g, err
}

func TestDSL(t *testing.T) {
	for dsl, want := range map[string]string{
		everything:                          everything,
		"Custom->Verify?Revise\r\n->Format": "Custom -> Verify ? Revise : done -> Format",
		"":                                  "",
		"Custom -> Verfy":                   `1:11: no operator "Verfy"; try "Verify"`,
		"Custom ->":                         `1:10: want an operator, found nothing`,
		"Custom Format":                     `1:8: want "->", found "Format"`,
		"[Custom, Custom":                   `1:16: want "]", found nothing`,
		"[Custom, [Custom]]":                `1:10: want an operator (structures do not nest), found "["`,
		"[Custom]":                          `1:1: a parallel stage cannot hold 1 operators; use 2 to 8`,
		"(Custom) * x":                      `1:12: want a count, found "x"`,
		"(Custom) * 11":                     `1:1: a loop cannot run 11 times; use 1 to 10`,
		"Plan -> Custom ? Revise":           `1:9: Custom gives no verdict; the condition must be a checker`,
		strings.Repeat("Plan->", 99):        `1:193: over 32 operators; delete some`,
	} {
		g, err := canvas.Parse(dsl, builtin)
		got := g.String()
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("Parse(%q):\n got %s\nwant %s", dsl, got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(everything)
	f.Add("(Verify)*1->Test?Plan")
	f.Fuzz(func(t *testing.T, dsl string) {
		g, err := canvas.Parse(dsl, builtin)
		if err != nil {
			return
		}
		if again := parse(t, g.String(), builtin); !reflect.DeepEqual(again, g) {
			t.Fatalf("%v came back as %v", g, again)
		}
		if live := g.Effects(builtin).Live; len(live) > g.Size() {
			t.Fatalf("%v has live nodes %v", g, live)
		}
	})
}

func TestEdits(t *testing.T) {
	var g canvas.Graph
	for _, step := range [][2]string{
		{"delete 1", "no node 1; add one first"},
		{"add Custom", "1 Custom"},
		{"delete 1", ""},
		{"parallel Custom ScEnsemble", "ScEnsemble merges branches; add it after the parallel"},
		{"parallel Custom Custom", "[2 Custom, 3 Custom]"},
		{"modify node_2_p1 Programmer", "[2 Custom, 3 Programmer]"},
		{"modify node_2_l0 Plan", "no node 2_l0; use one of 2 3"},
		{"delete 3", "3 is inside a structure; modify it, or delete 2 to remove it all"},
		{"if Verify Revise at 9", "[2 Custom, 3 Programmer] -> 4 Verify ? 5 Revise : done"},
		{"modify 4 Custom", "Custom gives no verdict; the condition must be a checker"},
		{"modify 4_true Custom", "[2 Custom, 3 Programmer] -> 4 Verify ? 5 Custom : done"},
		{"prompt 5 " + strings.Repeat("x", canvas.MaxPromptBytes+1), "the prompt is over 4096 bytes; shorten it"},
		{"delete 2", "4 Verify ? 5 Custom : done"},
		{"loop 0 Plan", "a loop cannot run 0 times; use 1 to 10"},
		{"loop 2 Plan at 0", "(6 Plan) * 2 -> 4 Verify ? 5 Custom : done"},
	} {
		before := fmt.Sprintf("%#v", g)
		next, err := apply(g, step[0], builtin)
		got := next.Numbered()
		if err != nil {
			got = err.Error()
		}
		if got != step[1] {
			t.Fatalf("%.40s:\n got %s\nwant %s", step[0], got, step[1])
		}
		if fmt.Sprintf("%#v", g) != before {
			t.Fatalf("%.40s changed the graph in place", step[0])
		}
		g = next
	}
}

func TestJSON(t *testing.T) {
	g, _ := apply(parse(t, everything, builtin), "prompt 3 Use metres.", builtin)
	data, _ := json.Marshal(g)
	var read canvas.Graph
	if err := json.Unmarshal(data, &read); err != nil || !reflect.DeepEqual(read, g) || !strings.Contains(string(data), "Use metres.") {
		t.Errorf("%s came back as %#v, %v", data, read, err)
	}
	for _, c := range [][3]string{
		{`"version":1`, `"version":2`, "version 2"},
		{`"id":2`, `"id":1`, "id 1 is repeated"},
		{`"parallel"`, `"Parallel"`, `try "parallel"`},
	} {
		var g canvas.Graph
		err := json.Unmarshal([]byte(strings.Replace(string(data), c[0], c[1], 1)), &g)
		if err == nil {
			err = g.Check(builtin)
		}
		if !strings.Contains(fmt.Sprint(err), c[2]) {
			t.Errorf("with %s: error %v; want %q", c[1], err, c[2])
		}
	}
}

func ExampleGraph_Effects() {
	library := operators.Builtin()
	g, _ := canvas.Parse("Custom -> (Test) * 1 -> ScEnsemble -> Format", library)
	fmt.Printf("%+v\n", g.Effects(library))
	// Output: {Live:[1 4] Checker:false Format:true Control:false}
}
