package job

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"flowcanvas/datasets"
	"flowcanvas/executor"
	"flowcanvas/internal/sandbox"
)

func TestEachDecisionFromAnotherProcess(t *testing.T) {
	dir, w := t.TempDir(), new(world)
	j := run(t, w.start(t, dir, "Programmer", sums(4), "Programmer"))
	pauses := j.Waiting()
	if len(pauses) != 4 || j.Answers() != nil || w.programs != nil || j.Ready(false) || !j.Ready(true) {
		t.Fatalf("%+v, after %d programs", pauses, len(w.programs))
	}
	j, asked := w.resume(t, dir), len(w.requests)
	good := Decision{Pause: pauses[0].Number, Verdict: Approve}
	for _, bad := range []Decision{good, {Pause: 99, Verdict: Approve}, {Pause: pauses[1].Number, Verdict: Edit, Text: " "}, {Pause: pauses[1].Number}} {
		if j.Decide(good, bad) == nil || len(j.Waiting()) != 4 {
			t.Errorf("%+v was taken, in whole or in part", bad)
		}
	}
	check(t, j.Decide(good, Decision{pauses[1].Number, Edit, "print 77"}, Decision{Pause: pauses[2].Number, Verdict: Reject}))

	j = run(t, w.resume(t, dir))
	answers := j.Answers()
	if len(answers) != 3 || !strings.Contains(pauses[0].Text, "return "+answers[0].Answer) || answers[1].Answer != "77" || answers[2].Failure != "rejected by a person" {
		t.Errorf("%+v", answers)
	}
	if len(w.requests) != asked || len(w.programs) != 2 || !slices.Equal(j.Waiting(), pauses[3:]) {
		t.Errorf("%d more requests, %+v, %+v", len(w.requests)-asked, w.programs, j.Waiting())
	}
	_, err := Replay(t.Context(), filepath.Join(dir, TraceFile))
	check(t, err)
}

func TestNoOperatorRunsCodeThatWasNotShown(t *testing.T) {
	tasks := append(sums(1), datasets.Task{Problem: datasets.Problem{Kind: datasets.Code, Text: "Write f.", EntryPoint: "f", Examples: []string{"assert f()"}}})
	for _, name := range []string{"Custom -> Verify", "Custom -> Test", "Programmer -> (Verify -> Revise) * 2", branching, designerSpec} {
		w := new(world)
		j := w.start(t, t.TempDir(), name, tasks, "Programmer")
		var shown []string
		for pauses := run(t, j).Waiting(); ; pauses = j.Waiting() {
			if slices.ContainsFunc(w.programs, func(p sandbox.Program) bool { return !slices.Contains(shown, p.Code) }) {
				t.Fatalf("%s ran %+v, having shown %q", name, w.programs, shown)
			} else if pauses == nil {
				break
			}
			shown = append(shown, pauses[0].Text)
			check(t, j.Decide(Decision{Pause: pauses[0].Number, Verdict: Approve}))
			j = run(t, w.resume(t, j.dir))
		}
		if len(j.Answers()) != 2 || w.programs == nil {
			t.Errorf("%s: %d answers, %d programs, %v", name, len(j.Answers()), len(w.programs), j.Failures())
		}
	}
}

func TestAnEditedSolutionIsTheAnswer(t *testing.T) {
	const edited = "def f():\n    return 'mine'\n"
	w, asked := new(world), 0
	j := w.start(t, "", "Programmer -> Test -> Format", []datasets.Task{{Problem: datasets.Problem{Kind: datasets.Code, Text: "Write f.", EntryPoint: "f"}}}, "Programmer")
	j.Ask = func(context.Context, Pause) (Decision, error) {
		asked++
		return Decision{Verdict: Edit, Text: edited}, nil
	}
	if answers := run(t, j).Answers(); asked != 1 || answers[0].Answer != strings.TrimSpace(edited) || w.programs[0].Code != edited {
		t.Errorf("asked %d times: %+v", asked, answers)
	}
}

func TestAnOperatorThatRunsNoCodeWaitsBeforeItsRequest(t *testing.T) {
	dir, w := t.TempDir(), new(world)
	j := run(t, w.start(t, dir, "Custom -> Review", sums(1), "Custom", "Review"))
	if p := j.Waiting(); len(p) != 1 || p[0].Effect != SendRequest || !strings.Contains(p[0].Text, "secret") || w.requests != nil {
		t.Fatalf("%+v, after %d requests", p, len(w.requests))
	}
	check(t, j.Decide(Decision{1, Edit, "What is 1 + 1?"}))
	j = run(t, w.resume(t, dir))
	check(t, j.Decide(Decision{Pause: 2, Verdict: Reject}))
	answers := run(t, w.resume(t, dir)).Answers()
	if len(answers) != 1 || answers[0].Answer == "" || len(w.requests) != 1 || strings.Contains(asJSON(w.requests), "secret") {
		t.Errorf("%+v, after %s", answers, asJSON(w.requests))
	}
}

func TestAPauseLetsAParallelCallFinish(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		delays := make(chan time.Duration, 2)
		delays <- time.Millisecond
		delays <- 2 * time.Millisecond
		w := &world{before: func(ctx context.Context, _ executor.Request) error {
			time.Sleep(<-delays)
			return ctx.Err()
		}}
		dir := t.TempDir()
		if j := run(t, w.start(t, dir, "[Programmer, Programmer]", sums(1), "Programmer")); len(j.Waiting()) != 2 || count(traceIn(t, dir), callEvent) != 2 {
			t.Errorf("%s", traceIn(t, dir))
		}
	})
}
