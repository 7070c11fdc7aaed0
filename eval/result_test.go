package eval

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"flowcanvas/datasets"
	"flowcanvas/executor"
)

func recite(replies ...string) *model {
	return &model{say: func(puzzle int, _ executor.Request) (string, error) { return replies[puzzle], nil }}
}

func TestAbstentionIsReportedApart(t *testing.T) {
	set := puzzles("squad", 0, 7)
	for i := range set.Tasks {
		task := &set.Tasks[i]
		task.Problem.Kind, task.Problem.MayAbstain, task.Gold.Answers = datasets.QA, true, []string{"grey granite"}
		if i >= 4 {
			task.Gold = datasets.Gold{Unanswerable: true}
		}
	}
	const none = "unanswerable"
	report := mustRun(t, plan(recite("grey granite", "granite", "wood", none, none, none, "wood"), set, BaselineEntry("direct")))
	r := report.Results[0]
	if a := r.Abstention; math.Abs(r.Score-(1+2.0/3)/4) > 1e-9 || r.Phrases.F1 != r.Score || r.Phrases.Exact != 0.25 ||
		a.Unanswerable != 3 || *a.Rightly != 2.0/3 || a.Answerable != 4 || *a.Wrongly != 0.25 {
		t.Errorf("%+v\n%+v\n%+v", r, r.Phrases, a)
	}
	mustMatch(t, text(t, report), `F1 +EM\ndirect +4 +41.7 +25.0`, `direct +3 +67% +4 +25%`, "leave out the 3 of 7")
	if r := mustRun(t, plan(always(none), set, BaselineEntry("direct"))).Results[0]; r.Score != 0 {
		t.Errorf("always abstaining scores %v", r.Score)
	}
}

func tickets(labels []string, right ...string) datasets.Set {
	set := puzzles("tickets", 0, len(right))
	for i := range set.Tasks {
		task := &set.Tasks[i]
		task.Problem.Kind, task.Problem.Labels, task.Gold.Answers = datasets.Label, labels, right[i:i+1]
	}
	return set
}

func TestMacroF1(t *testing.T) {
	set := tickets([]string{"billing", "bug", "other", "unused"}, "billing", "Billing", "billing", "bug", "bug", "other")
	report := mustRun(t, plan(recite("billing", "billing", "bug", "bug", "who knows", "billing"), set, BaselineEntry("direct")))
	// billing has 2 right of 3 given and 3 expected, bug 1 of 2 and 2, and other none.
	if l := report.Results[0].Labels; math.Abs(l.MacroF1-(2.0/3+0.5+0)/3) > 1e-9 {
		t.Errorf("%+v", l)
	}
	mustMatch(t, text(t, report), `direct +38.9`, `billing +2 +1 +0 +0 +0 +66.7\nbug +0 +1 +0 +0 +1 +50.0\nother +1 +0`)

	var many []string
	for i := range 20 {
		many = append(many, fmt.Sprint("class", string(rune('a'+i))))
	}
	mustMatch(t, text(t, mustRun(t, plan(always("classb"), tickets(many, "classa", "classa"), BaselineEntry("direct")))), `classa -> classb +2`)
}

func TestMarkdownHasTheTenRowsAndNoMarkupFromOutside(t *testing.T) {
	const hostile = "<img src=x> | [a](http://b.example) `c`\x1b[2J"
	set := puzzles("<b>set", 0, 2)
	set.Tasks[0].Problem.Kind, set.Tasks[0].ID = datasets.QA, "line\n# heading"
	report := mustRun(t, plan(always("Answer: "+hostile), set, WorkflowEntry("[Custom, Custom] -> ScEnsemble -> Review ? Revise"), BaselineEntry("direct")))
	var out strings.Builder
	if err := report.WriteMarkdown(&out); err != nil {
		t.Fatal(err)
	}
	page := out.String()
	for _, row := range []string{
		"Representation", "Structural setting", "Configuration", "Offline cost", "Online cost",
		"Trace statistics", "Graph metrics", "Robustness", "Randomness", "Failure analysis",
	} {
		mustMatch(t, page, "\n## "+row+"\n\n\\|")
	}
	mustMatch(t, page, `\| dollars \| not measured \| not measured \|`, `\| paraphrase \| not measured`, `Review at stage 3 \(2\)`, `\| depth \| 4 \| 1 \|`, `&lt;img src=x> \\\| \\\[a`)
	for _, markup := range []string{"<", "\x1b", "\n# heading", "http://", " `"} {
		if strings.Contains(page, markup) {
			t.Errorf("the page holds %q", markup)
		}
	}
}

func TestQuestionsOnOnePassageAreWeakerEvidence(t *testing.T) {
	// Reasoning wins on all of two passages' questions, and ties on the other three.
	m := &model{say: func(puzzle int, r executor.Request) (string, error) {
		return fmt.Sprint("The answer is ", 42*share(reasons(r) && puzzle < 20)), nil
	}}
	for passages, want := range map[int]Verdict{1: Better, 5: Inconclusive, 50: Better} {
		set := puzzles("a", 0, 50)
		for i := range set.Tasks {
			p := &set.Tasks[i].Problem
			p.Text = fmt.Sprint(strings.Repeat("Some text. ", 20), i*passages/50, "\n\nQuestion: ", p.Text)
		}
		if c := mustRun(t, plan(m, set, BaselineEntry("cot"), BaselineEntry("direct"))).Comparisons[0]; c.Wins != 20 || c.Verdict != want {
			t.Errorf("%d passages: %+v", passages, c)
		}
	}
}
