package eval

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"flowcanvas/datasets"
	"flowcanvas/executor"
)

func runIn(ctx context.Context, dir string, p Plan) (report Report, err error) {
	if p.Folder, err = OpenFolder(dir, p); err != nil {
		return report, err
	}
	defer p.Folder.Close()
	report, err = p.Run(ctx)
	report.Effort = Effort{}
	return report, err
}

func read(t *testing.T, dir, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func fullPlan(m *model) Plan {
	p := plan(m, puzzles("a", 0, 6), randomDesigner(), BaselineEntry("cot"))
	p.Sets = append(p.Sets, puzzles("b", 6, 3))
	p.Sets[1].Tasks[0].Gold.Test = "PRIVATE"
	p.SelfConsistency, p.Stress, p.Samples, p.Temperature, p.InFlight = true, true, 2, 0.7, 4
	return p
}

func TestResumingGivesTheResultOfAnUnbrokenRun(t *testing.T) {
	whole, steady := t.TempDir(), guesser(0.6)
	want, err := runIn(t.Context(), whole, fullPlan(steady))
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{TasksFile, TracesFile, ReportFile, MarkdownFile} {
		if bytes.Contains(read(t, whole, name), []byte("PRIVATE")) {
			t.Errorf("%s holds a private test", name)
		}
	}

	for name, trouble := range map[string]func(call int64, interrupt func()) error{
		"interrupted": func(call int64, interrupt func()) error {
			if call == 200 {
				interrupt()
			}
			return nil
		},
		"halted": func(call int64, _ func()) error {
			if call >= 200 {
				return fmt.Errorf("%w: the key is revoked", executor.ErrHalted)
			}
			return nil
		},
		"flaky": func(call int64, _ func()) error {
			if call%13 == 0 {
				return errors.New("connection reset")
			}
			return nil
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			ctx, interrupt := context.WithCancel(t.Context())
			defer interrupt()
			var calls atomic.Int64
			_, err := runIn(ctx, dir, fullPlan(&model{say: func(puzzle int, r executor.Request) (string, error) {
				return guess(0.6, puzzle, r), trouble(calls.Add(1), interrupt)
			}}))
			if (err == nil) != (name == "flaky") || name == "halted" && (!errors.Is(err, executor.ErrHalted) || calls.Load() > 240) {
				t.Fatalf("after %d calls: %v", calls.Load(), err)
			}
			// A kill can leave half a line, and a power cut a line of zeros.
			traces := read(t, dir, TracesFile)
			copy(traces, make([]byte, 20))
			if err := os.WriteFile(filepath.Join(dir, TracesFile), traces[:len(traces)-10], 0o600); err != nil {
				t.Fatal(err)
			}

			m := guesser(0.6)
			got, err := runIn(t.Context(), dir, fullPlan(m))
			if err != nil || !reflect.DeepEqual(got, want) || !bytes.Equal(read(t, dir, TracesFile), read(t, whole, TracesFile)) {
				t.Errorf("%v; got\n%s\nwant\n%s", err, text(t, got), text(t, want))
			}
			if m.calls.Load() >= steady.calls.Load()-100 {
				t.Errorf("resuming took %d of %d calls", m.calls.Load(), steady.calls.Load())
			}
		})
	}

	idle := guesser(0.6)
	if got, err := runIn(t.Context(), whole, fullPlan(idle)); err != nil || !reflect.DeepEqual(got, want) || idle.calls.Load() > 0 {
		t.Errorf("a finished evaluation made %d calls: %v", idle.calls.Load(), err)
	}
	if stored, err := ReadReport(whole); err != nil || !reflect.DeepEqual(stored.Results, want.Results) {
		t.Errorf("the stored report differs: %v", err)
	}
}

func TestAnotherEvaluationIsNeverOverwritten(t *testing.T) {
	dir := t.TempDir()
	first := func() Plan {
		p := plan(always("42"), puzzles("a", 0, 2), randomDesigner())
		p.Settings = map[string]any{"rules": "<default>"}
		return p
	}
	if _, err := runIn(t.Context(), dir, first()); err != nil {
		t.Fatal(err)
	}
	before := read(t, dir, ReportFile)
	for want, change := range map[string]func(*Plan){
		"its tasks":      func(p *Plan) { p.Sets[0].Tasks[1].Gold.Answers = []string{"43"} },
		"its candidates": func(p *Plan) { p.Entries[0].Designer.Identity = "trained further" },
		"its seed":       func(p *Plan) { p.Seed = 1 },
		"its rules":      func(p *Plan) { p.Settings["rules"] = "paper" },
	} {
		p := first()
		change(&p)
		if _, err := runIn(t.Context(), dir, p); err == nil || !strings.Contains(err.Error(), want) || !bytes.Equal(read(t, dir, ReportFile), before) {
			t.Errorf("%s: %v", want, err)
		}
	}
	f, err := OpenFolder(dir, first())
	if err != nil {
		t.Fatal(err)
	}
	if _, err := OpenFolder(dir, first()); err == nil || !strings.Contains(err.Error(), "in use") || f.Close() != nil {
		t.Errorf("while open: %v", err)
	}
	if _, err := OpenFolder(filepath.Dir(dir), first()); err == nil || !strings.Contains(err.Error(), "holds no evaluation") {
		t.Errorf("another folder: %v", err)
	}
	if err := os.WriteFile(filepath.Join(dir, ManifestFile), []byte(`{"version": 2, "identity": 0}`), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := OpenFolder(dir, first()); err == nil || !strings.Contains(err.Error(), "version 2") {
		t.Errorf("a newer format: %v", err)
	}
}

// BenchmarkFolder reports the memory still held as the last episode ends, which must not depend on the replies' length.
func BenchmarkFolder(b *testing.B) {
	const tasks = 2000
	for _, size := range []int{100, 10_000} {
		b.Run(fmt.Sprint(size, " bytes"), func(b *testing.B) {
			m := &model{say: func(int, executor.Request) (string, error) { return strings.Repeat("word ", size/5), nil }}
			p := plan(m, puzzles("a", 0, tasks), BaselineEntry("cot"))
			for i := range tasks {
				p.Sets[0].Tasks[i].Problem.Kind = datasets.QA
			}
			var held runtime.MemStats
			p.Progress = func(done, total int) {
				if done == total {
					runtime.GC()
					runtime.ReadMemStats(&held)
				}
			}
			for b.Loop() {
				if _, err := runIn(b.Context(), b.TempDir(), p); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(held.HeapAlloc)/1e6, "MB-held")
		})
	}
}
