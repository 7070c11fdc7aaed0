package job

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"flowcanvas/datasets"
	"flowcanvas/executor"
)

// inBackground runs a job, and returns a function that waits for its end.
func inBackground(t *testing.T, j *Job) (wait func()) {
	ended := make(chan error)
	go func() { ended <- j.Run(t.Context(), 4, func(int, int) {}) }()
	synctest.Wait()
	return func() { check(t, <-ended) }
}

func TestAnotherProcessDecidesWhileAPersonIsAsked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir, w := t.TempDir(), new(world)
		j := w.start(t, dir, "Programmer", sums(2), "Programmer")
		j.Ask = func(ctx context.Context, _ Pause) (Decision, error) {
			if <-ctx.Done(); !errors.Is(context.Cause(ctx), ErrDecided) {
				t.Error(context.Cause(ctx))
			}
			return Decision{}, ctx.Err()
		}
		wait := inBackground(t, j)
		pauses, err := Relay(dir)
		if err != nil || len(pauses) != 2 {
			t.Fatal(pauses, err)
		}
		if left, err := Relay(dir, Decision{pauses[0].Number, Edit, "print 77"}); err != nil || len(left) != 1 {
			t.Fatal(left, err)
		}
		for range 2 { // before and after the job has heard
			if _, err := Relay(dir, Decision{Pause: pauses[0].Number, Verdict: Reject}); err == nil {
				t.Error("a pause was decided twice")
			}
			time.Sleep(2 * inboxDelay)
		}
		_, err = Relay(dir, Decision{Pause: pauses[1].Number, Verdict: Reject})
		check(t, err)
		wait()
		if answers := j.Answers(); len(answers) != 2 || answers[0].Answer != "77" || answers[1].Failure == "" || len(w.programs) != 1 {
			t.Errorf("%+v, after %+v", answers, w.programs)
		}
		_, err = Replay(t.Context(), filepath.Join(dir, TraceFile))
		check(t, err)
	})
}

func TestTheFirstDecisionStands(t *testing.T) {
	dir, w := t.TempDir(), new(world)
	j := w.start(t, dir, "Programmer", sums(1), "Programmer")
	j.Ask = func(_ context.Context, p Pause) (Decision, error) {
		_, err := Relay(dir, Decision{Pause: p.Number, Verdict: Reject})
		return Decision{Verdict: Approve}, err
	}
	if answers := run(t, j).Answers(); len(answers) != 1 || w.programs != nil {
		t.Errorf("%+v, after %+v", answers, w.programs)
	}
}

func TestARunningBatchTakesUpWhatWasDecided(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir, w := t.TempDir(), &world{before: func(_ context.Context, req executor.Request) error {
			if strings.Contains(asJSON(req), "sum 1 + 1") {
				time.Sleep(time.Minute)
			}
			return nil
		}}
		j := w.start(t, dir, "Programmer", sums(2), "Programmer")
		wait := inBackground(t, j)
		_, err := Relay(dir, Decision{Pause: 1, Verdict: Approve})
		check(t, err)
		if wait(); len(j.Answers()) != 1 || len(j.Waiting()) != 1 || len(w.requests) != 2 || len(w.programs) != 1 {
			t.Errorf("%+v, after %d requests and %d programs", j.Answers(), len(w.requests), len(w.programs))
		}
	})
}

func TestAnInboxOutlivesTheRun(t *testing.T) {
	dir, w := t.TempDir(), new(world)
	run(t, w.start(t, dir, "Programmer", sums(1), "Programmer"))
	_, err := Relay(dir, Decision{Pause: 1, Verdict: Approve})
	check(t, err)
	path := filepath.Join(dir, inboxFile)
	left, err := os.ReadFile(path)
	check(t, err)
	w.resume(t, dir)
	check(t, os.WriteFile(path, left, 0o600)) // as if it was killed before it removed the file
	if j := run(t, w.resume(t, dir)); len(j.Answers()) != 1 || count(traceIn(t, dir), decisionEvent) != 1 {
		t.Errorf("%s", traceIn(t, dir))
	}
}

func TestAPauseShowsTheExamplesThatRunWithItsProgram(t *testing.T) {
	task := datasets.Task{Problem: datasets.Problem{Kind: datasets.Code, Text: "Write f.", EntryPoint: "f", Examples: []string{"assert f()", "assert g()"}}}
	j := run(t, new(world).start(t, "", "Custom -> Test", []datasets.Task{task}, "Test"))
	if p := j.Waiting(); len(p) != 1 || p[0].Examples != "assert f()\nassert g()" {
		t.Errorf("%+v", p)
	}
}
