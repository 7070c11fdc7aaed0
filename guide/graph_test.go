package guide

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"flowcanvas/canvas"
	"flowcanvas/operators"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

var names = canvas.Names(operators.Builtin())

// sketch builds a graph from lines "source > target" or "source > target ? condition".
// An id in capitals is a state.
func sketch(lines ...string) Graph {
	g := Skeleton()
	for _, line := range lines {
		link, condition, _ := strings.Cut(line, " ? ")
		source, target, _ := strings.Cut(link, " > ")
		g.Edges = append(g.Edges, Edge{Source: source, Relation: LeadsTo, Target: target, Condition: condition})
		for _, id := range []string{source, target} {
			if _, exists := g.Node(id); !exists && id == strings.ToUpper(id) {
				g.Nodes = append(g.Nodes, Node{ID: id, Type: State})
			} else if !exists {
				g.Nodes = append(g.Nodes, Node{ID: id, Type: Action})
			}
		}
	}
	return g.sorted()
}

func TestCheckNamesWhatIsWrong(t *testing.T) {
	cyclic := func(g Graph) Graph { g.Cycles = true; return g }
	change := func(edit func(*Graph)) Graph { g := sketch("START > finish"); edit(&g); return g }
	for want, g := range map[string]Graph{
		"is part of a cycle":       sketch("START > add", "add > if", "if > add", "if > finish"),
		"never reaches":            cyclic(sketch("START > add", "add > if", "if > add")),
		`try "Verify"`:             sketch("START > add Verfy"),
		`write it as "add Custom"`: sketch("START > Custom"),
		`no action "solve"`:        sketch("START > solve"),
		"it is repeated":           sketch("START > add ? math", "START > add ? qa"),
		"no node START":            {},
		`no node "end"`:            change(func(g *Graph) { g.Edges[0].Target = "end" }),
		`try "LEADS_TO"`:           change(func(g *Graph) { g.Edges[0].Relation = "leads to" }),
		`try "ACTION"`:             change(func(g *Graph) { g.Nodes[1].Type = "action" }),
		"the id is repeated":       change(func(g *Graph) { g.Nodes[1].ID = Start }),
		"over 600 bytes":           change(func(g *Graph) { g.Edges[0].Pitfalls = strings.Repeat("x", 601) }),
		"64 nodes":                 {Nodes: make([]Node, MaxNodes+1)},
	} {
		if err := g.Check(names); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	for _, id := range []string{"add", "if", "if Verify", "loop", "loop 3", "parallel", "delete", "modify", "prompt", "add Plan at 0"} {
		if err := cyclic(sketch("START > "+id, id+" > "+id, id+" > finish")).Check(names); err != nil {
			t.Error(err)
		}
	}
}

func TestTheExpertGraphIsValid(t *testing.T) {
	if err := Expert().Check(canvas.Names(operators.Builtin())); err != nil {
		t.Error(err)
	}
}

func TestAFileIsReadHoweverItWasSaved(t *testing.T) {
	g, path := Expert(), filepath.Join(t.TempDir(), "g.json")
	must(0, Write(path, g))
	saved := must(os.ReadFile(path))
	wide := []byte{0xff, 0xfe}
	for _, b := range saved {
		wide = append(wide, b, 0)
	}
	for _, data := range [][]byte{saved, expert, wide, append([]byte("\ufeff"), bytes.ReplaceAll(saved, []byte("\n"), []byte("\r\n"))...)} {
		if got := must(Decode(bytes.NewReader(data))); !reflect.DeepEqual(got, g) || got.Hash() != g.Hash() {
			t.Errorf("%+v", got)
		}
	}
	for want, text := range map[string]string{
		"version 2": `{"version": 2, "new": 1}`, `needs "version"`: `{}`, `unknown field "edgs"`: `{"version": 1, "edgs": []}`,
		"not a graph": `{"version": 1} {}`, "bytes at most": strings.Repeat(" ", MaxFileBytes+1),
	} {
		if _, err := Decode(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestEditsApplyInOrderToACopy(t *testing.T) {
	g := sketch("START > add Plan", "add Plan > add Custom", "START > add Custom ? qa", "add Custom > finish")
	before := g.Hash()
	edited, dropped, err := g.Apply(must(ParseEdits("Here:\n```json\n"+`{
		"add_edges": [
			{"source": "START", "relation": "LEADS_TO", "target": "add Custom", "condition": "math"},
			{"source": "add Custom", "relation": "LEADS_TO", "target": "finish", "guidance": "skipped: it exists"},
			{"source": "add Custom", "relation": "LEADS_TO", "target": "add Format"},
			{"source": "add Format", "relation": "LEADS_TO", "target": "START"}],
		"add_nodes": [{"id": "add Format", "type": "ACTION"}, {"id": "finish", "type": "STATE"}],
		"delete_nodes": ["add Plan"],
		"delete_edges": [{"source": "START", "target": "add Custom"}]}`+"\n```")), names)
	want := sketch("START > add Custom ? math", "add Custom > finish", "add Custom > add Format")
	if err != nil || !reflect.DeepEqual(edited, want) || len(dropped) != 1 || dropped[0].Target != Start || g.Hash() != before {
		t.Errorf("%+v, %v, %v", edited, dropped, err)
	}
	if _, _, err := g.Apply(Edits{DeleteNodes: []string{Start}}, names); err == nil {
		t.Error("START was deleted")
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(expert)
	f.Add([]byte(`{"version":1,"cycles":true,"nodes":[{"id":"START","type":"ACTION"}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		g, err := Decode(bytes.NewReader(data))
		if err != nil {
			return
		}
		_ = g.Check(names)
		if again := must(Decode(bytes.NewReader(must(json.Marshal(storedGraph{1, g}))))); again.Hash() != g.Hash() {
			t.Errorf("%+v became %+v", g, again)
		}
	})
}

func FuzzEdits(f *testing.F) {
	f.Add(`{"delete_nodes":["finish"],"add_nodes":[{"id":"if","type":"ACTION"}],"add_edges":[{"source":"START","relation":"TRIGGERS","target":"if","condition":"qa and fail"}]}`)
	f.Add(`ok {"delete_edges":[{"source":"START","target":"add Custom"}]} done`)
	g := Expert()
	f.Fuzz(func(t *testing.T, reply string) {
		edits, err := ParseEdits(reply)
		if err != nil {
			return
		}
		edited, _, err := g.Apply(edits, names)
		if err == nil && (edited.Check(names) != nil || slices.ContainsFunc(edited.Edges, edited.closesCycle)) {
			t.Errorf("%+v", edited)
		}
	})
}

func TestAStoreKeepsVersionsAndRollsBack(t *testing.T) {
	s := Store(t.TempDir())
	graphs := []Graph{Skeleton(), sketch("START > add"), sketch("START > if")}
	for i, verdict := range []Verdict{Started, Committed, Rejected} {
		must(0, s.Put(graphs[i]))
		must(0, s.Append(Entry{Round: i, Verdict: verdict, Graph: graphs[i].Hash(), Reward: new(float64(i))}))
	}
	must(0, s.SetHead(graphs[1].Hash(), Defaults()))
	log := must(os.OpenFile(s.path(HistoryFile), os.O_APPEND|os.O_WRONLY, 0))
	must(log.WriteString(`{"version": 1, "rou`))
	must(0, log.Close())

	for _, prefix := range []string{"", graphs[2].Hash(), "../x"} {
		if _, err := s.Rollback(prefix); err == nil {
			t.Errorf("rolled back to %q", prefix)
		}
	}
	entry := must(s.Rollback(graphs[0].Hash()[:6]))
	head, g, err := s.Head()
	if history := must(s.History()); err != nil || g.Hash() != graphs[0].Hash() || head.Settings != Defaults() ||
		len(history) != 4 || !reflect.DeepEqual(history[3], entry) || *entry.Reward != 0 || *entry.ParentReward != 1 {
		t.Errorf("%+v, %+v, %v", head, history, err)
	}
	must(0, Write(s.path(GraphsDir, head.Graph+".json"), graphs[2]))
	if _, _, err := s.Head(); err == nil || !strings.Contains(err.Error(), "has been changed") {
		t.Error(err)
	}
}
