package procedural

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"flowcanvas/canvas"
	"flowcanvas/datasets"
	"flowcanvas/guide"
	"flowcanvas/optimize"
	"flowcanvas/policy"
)

const plenty = 50_000

// flawed sends every task to Count, which is wrong for qa.
func flawed() *guide.Graph {
	return new(must(FromWorkflow(must(canvas.Parse("Count", library())), names)))
}

// sendQATo is a proposal to send qa tasks to another solver than Count.
func sendQATo(solver string) string {
	return fmt.Sprintf(`{"delete_edges": [{"source": "START", "target": "add Count"}], "add_nodes": [{"id": "add %[1]s", "type": "ACTION"}], "add_edges": [
		{"source": "START", "relation": "LEADS_TO", "target": "add Count", "condition": "math"},
		{"source": "START", "relation": "LEADS_TO", "target": "add %[1]s", "condition": "qa"}]}`, solver)
}

func TestAFlawedGraphIsRepaired(t *testing.T) {
	const worse = `{"delete_nodes": ["add Count"]}`
	const sameGraph = `{"delete_edges": [{"source": "START", "target": "add Count"}], "delete_nodes": ["add Count"]}`
	const tie = `{"add_nodes": [{"id": "solved", "type": "STATE"}], "add_edges": [{"source": "finish", "relation": "LEADS_TO", "target": "START"}]}`
	w, dir := says("I would add a check.", sendQATo("Recal"), worse, sameGraph, tie, worse, sendQATo("Recall"), "{}"), t.TempDir()
	result := must(w.run(t, newSearch(ExpertEvolve, flawed()), dir, plenty))
	if got := verdicts(dir); !strings.HasPrefix(got, "start malformed malformed reject repeat commit repeat commit repeat") {
		t.Fatal(got)
	}
	if result.Start.Score != 0.5 || result.Best.Score != 1 || result.Candidates != 4 || result.Stop != optimize.Stalled {
		t.Errorf("%+v", result)
	}
	history := must(guide.Store(dir).History())
	for _, e := range history {
		if validated := e.Cost.Validation > 0; validated == (e.Verdict == guide.Repeated || e.Verdict == guide.Malformed) {
			t.Errorf("%+v", e)
		}
	}
	if e := history[3]; *e.Reward != 0 || *e.ParentReward != *history[0].Reward || e.Parent != flawed().Hash() || len(history[5].Dropped) != 1 || !strings.Contains(history[2].Reason, `try "Recall"`) {
		t.Errorf("%+v", history[2:6])
	}
	if prompt := w.asked["refiner"][3]; !strings.Contains(prompt, "drop add Count: it did worse on the validation tasks (0.000 against 0.5") {
		t.Errorf("the refiner is not told what was refused: %s", prompt)
	}
	if saved := must(policy.Find(dir, policy.Card{})); saved.Kind != policy.GuidedKind || saved.GuideGraph.Hash() != history[7].Graph {
		t.Errorf("%+v", saved)
	}
	if prompts := fmt.Sprint(w.asked["refiner"]); strings.Contains(prompts, goldPrefix) || strings.Contains(prompts, "held-out") || !strings.Contains(prompts, "math training") {
		t.Error("the refiner should read training tasks alone, and no answer")
	}
}

// lastOption is a refiner of no skill.
func lastOption() *world {
	return &world{refine: func(_ int, prompt string) string {
		return prompt[strings.LastIndexByte(prompt[:len(prompt)-1], '\n')+1:]
	}}
}

func menuSearch(mode Mode, expert *guide.Graph) Search {
	s := newSearch(mode, expert)
	s.Menu = true
	return s
}

func TestEachModeStartsAndEndsAsItShould(t *testing.T) {
	for mode, want := range map[Mode][3]float64{ // the starting score, the best and the candidates, or 0 for any
		ExpertFixed: {0.5, 0.5, 1}, ExpertOnce: {0.5, 0.5, 2}, ExpertEvolve: {0.5, 1}, SkeletonOnce: {0, 0, 2}, SkeletonEvolve: {0, 1},
	} {
		r := must(lastOption().run(t, menuSearch(mode, flawed()), t.TempDir(), plenty))
		if r.Start.Score != want[0] || r.Best.Score < want[1] || want[2] > 0 && r.Candidates != int(want[2]) || r.Stop != optimize.Finished {
			t.Errorf("%s: %+v", mode, r)
		}
	}
}

func TestTheBuiltInGraphGivesWayToOneOfTheOperatorsOnOffer(t *testing.T) {
	dir := t.TempDir()
	must(says().run(t, newSearch(ExpertFixed, nil), dir, plenty))
	if g := must(policy.Find(dir, policy.Card{})).GuideGraph; fmt.Sprint(g.Edges) != "[START -LEADS_TO-> add Guess add Guess -LEADS_TO-> finish]" {
		t.Error(g.Edges)
	}
}

func TestAChoiceThatIsNotOnTheMenuIsSkipped(t *testing.T) {
	dir := t.TempDir()
	r := must(says("none", "99999999999999999999", "Option 1.").run(t, menuSearch(SkeletonOnce, nil), dir, plenty))
	if got := verdicts(dir); got != "start malformed malformed commit" || r.Skipped != 2 {
		t.Errorf("%s, %+v", got, r)
	}
}

func TestTheReportHasTheControlsTheCostAndTheLocalisation(t *testing.T) {
	s, dir := newSearch(ExpertOnce, flawed()), t.TempDir()
	s.Guide.Model = "openai:guide"
	w := says(sendQATo("Recall"))
	must(w.run(t, s, dir, plenty))
	r := must(ReadReport(dir))
	// An episode is three turns and one solver, and two calls for guidance.
	if r.Unguided.Tokens != 40 || r.NoGraph.Tokens != 60 || r.NoGraph.Score != 0 || r.Guided.Score != 1 || r.Localisation != (guide.Localisation{Steps: 16}) ||
		r.Cost != (guide.Cost{Training: 4 * 60, Refiner: 10, Validation: 16 * 60}) || w.tokens != r.Cost.Total()+8*(40+60) {
		t.Errorf("%+v, with %d tokens", r, w.tokens)
	}
	if control := must(policy.Find(filepath.Join(dir, ControlDir), policy.Card{})); control.GuideGraph != nil || !slices.Contains(control.Calls(), s.Guide.Model) {
		t.Errorf("%+v", control)
	}
	r = Report{Guided: Score{Score: 0.8, Tokens: 300}, Unguided: &Score{Score: 0.5, Tokens: 250}, Cost: guide.Cost{Training: 1001}}
	if got := r.breakEven(); *got != 11 {
		t.Errorf("it breaks even after %d tasks", *got)
	}
	if r.Guided.Score = 0.55; r.breakEven() != nil {
		t.Error("a dearer right answer breaks even")
	}
}

func TestAStoppedSearchResumesToTheSameEnd(t *testing.T) {
	files := func(dir string) (all string) {
		for _, name := range []string{guide.HistoryFile, guide.HeadFile, ReportFile} {
			all += string(must(os.ReadFile(filepath.Join(dir, name))))
		}
		return all
	}
	search, whole, unbroken := menuSearch(SkeletonEvolve, nil), t.TempDir(), lastOption()
	must(unbroken.run(t, search, whole, plenty))

	dir, w := t.TempDir(), lastOption()
	for w.failAt = 45; ; w.calls = 0 {
		if _, err := w.run(t, search, dir, plenty); !errors.Is(err, errDown) {
			must(0, err)
			break
		}
	}
	if files(dir) != files(whole) {
		t.Errorf("after outages:\n%s\nwant:\n%s", files(dir), files(whole))
	}

	dir, w = t.TempDir(), lastOption()
	const budget = 4000
	if r := must(w.run(t, search, dir, budget)); r.Stop != optimize.Spent || w.tokens > budget || r.Candidates < 2 {
		t.Errorf("%d tokens: %+v", w.tokens, r)
	} else if report := must(ReadReport(dir)); report.Cost.Total()+8*int(report.Unguided.Tokens) != r.Tokens {
		t.Errorf("of %d tokens, the last round's are not in %+v", r.Tokens, report.Cost)
	}

	// A rollback holds the search up until it is undone.
	last := must(guide.Store(dir).Rollback(guide.Skeleton().Hash())).Parent
	if _, err := w.run(t, search, dir, plenty); !strings.Contains(fmt.Sprint(err), last) || must(policy.Find(dir, policy.Card{})).Guide.Graph != guide.Skeleton().Hash() {
		t.Errorf("resuming undid the rollback: %v", err)
	}
	must(guide.Store(dir).Rollback(last))
	must(w.run(t, search, dir, plenty))
	if got := regexp.MustCompile(`.*"rollback".*\n`).ReplaceAllString(files(dir), ""); got != files(whole) {
		t.Errorf("with a larger budget:\n%s\nwant:\n%s", got, files(whole))
	}
}

func TestReroutingOneKindLeavesTheOthersAlone(t *testing.T) {
	all := []string{"Custom", "Programmer", "Verify", "Test", "Revise", "Format"}
	follow := func(g guide.Graph, kind datasets.Kind) (path []string) {
		for at := guide.Start; at != "finish"; path = append(path, at) {
			next := g.Near(at, 1, guide.Facts{Kind: kind})[0]
			if at = next[0].Target; len(next) > 1 {
				t.Errorf("%s has a choice: %v", kind, next)
			}
		}
		return path
	}
	before := guide.Expert()
	for _, r := range []route{{"add Programmer"}, {"add Custom", "add Format"}, {"add Programmer", "if Test Revise", "if Verify Revise"}} {
		after, _, err := before.Apply(reroute(before, r, datasets.Math), all)
		for _, kind := range guide.Kinds {
			want := follow(before, kind)
			if kind == datasets.Math {
				want = append(slices.Clone(r), "finish")
			}
			if got := follow(must(after, err), kind); !slices.Equal(got, want) {
				t.Errorf("%s follows %v, want %v", kind, got, want)
			}
		}
	}
}
