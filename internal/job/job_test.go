package job

import (
	"bytes"
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"go.opentelemetry.io/otel/codes"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"flowcanvas/datasets"
	"flowcanvas/env"
	"flowcanvas/executor"
	"flowcanvas/policy"
)

const branching = "[Custom, Programmer, Custom] -> ScEnsemble -> Verify ? Revise : done -> Format"

func traceIn(t testing.TB, dir string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(dir, TraceFile))
	check(t, err)
	return data
}

func folderWith(t testing.TB, trace []byte) string {
	t.Helper()
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, TraceFile), trace, 0o600))
	return dir
}

func count(trace []byte, kind string) int { return bytes.Count(trace, []byte(`{"event":"`+kind+`"`)) }

// A kill leaves a prefix of the trace, which may end within a line.
func TestAJobCutAtAnyByteDoesExactlyTheRest(t *testing.T) {
	for _, name := range []string{branching, designerSpec} {
		dir, whole := t.TempDir(), new(world)
		j := whole.start(t, dir, name, sums(6))
		begun := len(traceIn(t, dir))
		want, trace := run(t, j).Answers(), traceIn(t, dir)
		if len(want) != 6 || len(whole.programs) < 6 {
			t.Fatalf("%s: %d answers, %d programs, %v", name, len(want), len(whole.programs), j.Failures())
		}
		for seed := range uint64(50) {
			left := trace[:begun+rand.New(rand.NewPCG(seed, 0)).IntN(len(trace)-begun)]
			dir, w, kept := folderWith(t, left), new(world), left[:bytes.LastIndexByte(left, '\n')]
			got := run(t, w.resume(t, dir)).Answers()
			if !reflect.DeepEqual(got, want) {
				t.Fatalf("%s, seed %d: got %+v, want %+v", name, seed, got, want)
			}
			if len(w.requests) != len(whole.requests)-count(kept, callEvent) || len(w.programs) != len(whole.programs)-count(kept, programEvent) {
				t.Errorf("%s, seed %d: %d requests and %d programs are not the rest", name, seed, len(w.requests), len(w.programs))
			}
			for _, kind := range []string{callEvent, programEvent, nodeEvent, answerEvent} {
				if got, want := count(traceIn(t, dir), kind), count(trace, kind); got != want {
					t.Errorf("%s, seed %d: %d %s events, want %d", name, seed, got, kind, want)
				}
			}
		}
	}
}

func TestAnOutageIsOneTasksAndAHaltStopsAll(t *testing.T) {
	failing := func(problem string, err error) *world {
		return &world{before: func(_ context.Context, req executor.Request) error {
			if strings.Contains(asJSON(req), problem) {
				return err
			}
			return nil
		}}
	}
	dir := t.TempDir()
	j := failing("sum 20 ", executor.ErrHalted).start(t, dir, "Custom", sums(40))
	if err := j.Run(t.Context(), 1, func(int, int) {}); !errors.Is(err, executor.ErrHalted) || len(j.Answers()) != 20 || j.Failures() != nil {
		t.Errorf("after a halt: %v, %d answers", err, len(j.Answers()))
	}
	j = run(t, failing("sum 30 ", errors.New("down")).resume(t, dir))
	if failures := j.Failures(); len(j.Answers()) != 39 || len(failures) != 1 || failures[0].Task != 31 {
		t.Errorf("after an outage: %d answers, %+v", len(j.Answers()), failures)
	}
	j = run(t, failing("sum 30 ", executor.ErrTooLong).resume(t, dir))
	if answers := j.Answers(); len(answers) != 40 || !strings.Contains(answers[30].Failure, "longer") || j.Ready(true) {
		t.Errorf("after a prompt too long: %+v", answers[30])
	}
	_, err := Replay(t.Context(), filepath.Join(dir, TraceFile))
	check(t, err)
}

func TestAFunctionThatTheProblemDoesNotNameKeepsItsOwn(t *testing.T) {
	task, err := datasets.Pose("Write a function that returns a number.", datasets.FileOptions{})
	check(t, err)
	if answers := run(t, new(world).start(t, "", "Programmer -> Test -> Format", []datasets.Task{task})).Answers(); !strings.HasPrefix(answers[0].Answer, "def f():") {
		t.Errorf("%+v", answers)
	}
}

type nagging struct{}

func (nagging) Version() string { return "1" }

func (nagging) Advise(_ context.Context, s env.Situation) (env.Advice, error) {
	return env.Advice{Text: strings.Repeat("go on ", len(s.Steps))}, nil
}

func TestAGuidedDesignerReplaysWithoutItsGuide(t *testing.T) {
	dir := t.TempDir()
	j := new(world).start(t, dir, designerSpec, sums(1))
	designer := j.Policy.(policy.Remote)
	designer.Env = designer.Env.WithAdvisor(nagging{})
	j.Policy = designer
	run(t, j)
	if _, err := Replay(t.Context(), filepath.Join(dir, TraceFile)); err != nil || !bytes.Contains(traceIn(t, dir), []byte("advice: go on go on")) {
		t.Errorf("%v: %s", err, traceIn(t, dir))
	}
}

func TestAJobStopsWhenItCannotRecord(t *testing.T) {
	w := new(world)
	j := w.start(t, t.TempDir(), "Custom", sums(100))
	check(t, j.journal.file.Close())
	if err := j.Run(t.Context(), 1, func(int, int) {}); !errors.Is(err, errJournal) || len(w.requests) != 1 {
		t.Errorf("%v, after %d requests", err, len(w.requests))
	}
}

func TestReplayNamesTheFirstDifference(t *testing.T) {
	dir := t.TempDir()
	want, trace := run(t, new(world).start(t, dir, designerSpec, sums(1))).Answers(), string(traceIn(t, dir))
	j, err := Replay(t.Context(), filepath.Join(dir, TraceFile))
	if err != nil || !reflect.DeepEqual(j.Answers(), want) {
		t.Fatal(err, j.Answers())
	}
	for _, c := range []struct{ kind, old, new, message string }{
		{`call","task":1,"node":1`, "secret sum", "secret total", "task 1 differs: turn 2: .*node 1 .Programmer.: its request has .*secret sum.*, where .*secret total"},
		{`call","task":1,"node":1`, "return", "yield", "its program has .*yield.*, where .*return"},
		{programEvent, `"finished":true,"stdout":"`, `"finished":true,"stdout":"x`, "its output has .*x"},
		{programEvent, `"program",`, `"error",`, "no program of this node was recorded"},
		{answerEvent, `"observation":"What`, `"observation":"Who`, "turn 1: the observation"},
		{answerEvent, `"answer":"`, `"answer":"9`, "the answer has"},
		{callEvent, `"request"`, `"request`, `trace.jsonl:3: the line is damaged`},
		{runEvent, `"version":1`, `"version":2`, "version 2"},
		{runEvent, `"run"`, `"walk"`, "not a trace"},
	} {
		at := strings.Index(trace, `{"event":"`+c.kind)
		changed := trace[:at] + strings.Replace(trace[at:], c.old, c.new, 1)
		_, err := Replay(t.Context(), filepath.Join(folderWith(t, []byte(changed)), TraceFile))
		if err == nil || !regexp.MustCompile(c.message).MatchString(err.Error()) {
			t.Errorf("%s as %s: %v", c.old, c.new, err)
		}
	}
}

func TestSpansFollowTheConventionsAndHoldNoText(t *testing.T) {
	recorder := tracetest.NewSpanRecorder()
	w := &world{before: func(_ context.Context, req executor.Request) error {
		if strings.Contains(asJSON(req), "sum 1 ") {
			return errors.New("the server quotes the secret")
		}
		return nil
	}}
	j := w.start(t, "", "Programmer", sums(2))
	j.Tracer = sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(recorder)).Tracer("test")
	check(t, j.Run(t.Context(), 1, func(int, int) {}))
	spans := tracetest.SpanStubsFromReadOnlySpans(recorder.Ended())
	if all := asJSON(spans); len(spans) != 7 || strings.Contains(all, "secret") || strings.Contains(all, "def f") {
		t.Fatal(all)
	}
	for i, want := range []struct {
		name, attributes string
		parent           int
	}{
		{"chat scripted", "gen_ai.operation.name=chat gen_ai.provider.name=openai gen_ai.request.model=scripted gen_ai.usage.input_tokens=90 gen_ai.usage.output_tokens=10", 2},
		{"execute_tool python", "gen_ai.operation.name=execute_tool gen_ai.tool.name=python", 2},
		{"invoke_agent Programmer", "gen_ai.operation.name=invoke_agent gen_ai.agent.name=Programmer gen_ai.provider.name=openai", 3},
		{"invoke_workflow Programmer", "gen_ai.operation.name=invoke_workflow gen_ai.workflow.name=Programmer canvas.task=1", -1},
		{"chat scripted", "error.type=_OTHER", 5},
	} {
		span, has := spans[i], map[string]bool{}
		for _, a := range span.Attributes {
			has[string(a.Key)+"="+a.Value.String()] = true
		}
		for attribute := range strings.FieldsSeq(want.attributes) {
			if !has[attribute] {
				t.Errorf("%s lacks %s: %v", span.Name, attribute, has)
			}
		}
		if span.Name != want.name || want.parent >= 0 && !span.Parent.Equal(spans[want.parent].SpanContext) || (span.Status.Code == codes.Error) != (i == 4) {
			t.Errorf("span %d: %s", i, asJSON(span))
		}
	}
}

func FuzzTrace(f *testing.F) {
	dir, w := f.TempDir(), new(world)
	j := w.start(f, dir, "Programmer", sums(1), "Programmer")
	j.Ask = func(context.Context, Pause) (Decision, error) { return Decision{Verdict: Edit, Text: "7"}, nil }
	run(f, j)
	f.Add(traceIn(f, dir))
	f.Fuzz(func(t *testing.T, data []byte) {
		if j, err := Replay(t.Context(), filepath.Join(folderWith(t, data), TraceFile)); err == nil && len(j.Answers()) > j.Tasks() {
			t.Error("more answers than tasks")
		}
	})
}

func BenchmarkTask(b *testing.B) {
	j := new(world).start(b, b.TempDir(), branching, sums(b.N))
	b.ResetTimer()
	run(b, j)
}
