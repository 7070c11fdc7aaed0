package executor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"flowcanvas/internal/sandbox"
)

// namedExecutor always gives goodReply. Its identity is its value.
type namedExecutor string

func (e namedExecutor) Identity() string { return string(e) }

func (namedExecutor) Complete(context.Context, Request) (Reply, error) { return goodReply, nil }

func openTestCache(t testing.TB, dir string) *Cache {
	cache, err := OpenCache(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(cache.Close)
	return cache
}

func ExampleCache() {
	cache, _ := OpenCache("")
	defer cache.Close()
	e := cache.Executor(namedExecutor("model"))
	for range 2 {
		reply, _ := e.Complete(context.Background(), question("2+2"))
		fmt.Println(reply.Text, reply.Tokens(), reply.Cached, cache.Paid())
	}
	// Output:
	// 4 11 false 11
	// 4 11 true 11
}

func TestCacheChargesOneCaller(t *testing.T) {
	dir := t.TempDir()
	for _, want := range []int64{11, 0} {
		cache := openTestCache(t, dir)
		var paid atomic.Int64
		var group sync.WaitGroup
		for range 64 {
			group.Go(func() {
				reply, err := cache.Executor(namedExecutor("a")).Complete(t.Context(), question("2+2"))
				if err != nil || reply.Text != "4" || reply.Tokens() != 11 {
					t.Errorf("%+v, %v", reply, err)
				}
				if !reply.Cached {
					paid.Add(int64(reply.Tokens()))
				}
			})
		}
		if group.Wait(); paid.Load() != want || cache.Paid() != want {
			t.Errorf("callers paid %d and the cache %d, want %d", paid.Load(), cache.Paid(), want)
		}
	}
}

func TestCacheKeyCoversTheRequest(t *testing.T) {
	cache := openTestCache(t, "")
	e := cache.Executor(namedExecutor("a"))
	for _, change := range []func(*Request){
		func(*Request) {},
		func(r *Request) { r.Messages[0].Role = "system" },
		func(r *Request) { r.Messages = []Message{{"user", "2"}, {"user", "+2"}} },
		func(r *Request) { r.MaxTokens++ },
		func(r *Request) { r.Until = `\n` },
		func(r *Request) { r.Temperature = 0.7 },
		func(r *Request) { r.Temperature, r.Seed = 0.7, 1 },
	} {
		req := question("2+2")
		change(&req)
		wantReply(t, e, req, goodReply)
	}
	req := question("2+2")
	wantReply(t, cache.Executor(namedExecutor("b")), req, goodReply)
	req.Seed = 5
	if reply, _ := e.Complete(t.Context(), req); !reply.Cached {
		t.Error("the seed of a greedy request made it a miss")
	}
}

type countingSandbox struct {
	identity string
	runs     int
}

func (s *countingSandbox) Identity(context.Context) (string, error) {
	if s.identity == "" {
		return "", sandbox.ErrUnavailable
	}
	return s.identity, nil
}

func (s *countingSandbox) Run(_ context.Context, p sandbox.Program) (sandbox.Result, error) {
	s.runs++
	if p.Code == "wrong" {
		return sandbox.Result{Stdout: p.Code, Error: "AssertionError in " + p.Check}, nil
	}
	return sandbox.Result{Stdout: p.Code, TimedOut: p.Code == "loop"}, nil
}

func TestCacheOfProgramRuns(t *testing.T) {
	dir := t.TempDir()
	for _, c := range []struct {
		identity, code, check string
		runs                  int
	}{
		{"3.12", "f", "private one", 1}, {"3.12", "f", "private one", 0}, {"3.12", "f", "private two", 1},
		{"3.13", "f", "private one", 1}, {"3.12", "loop", "", 1}, {"3.12", "loop", "", 1},
		{"3.12", "wrong", "private one", 1},
	} {
		inner := &countingSandbox{identity: c.identity}
		runner := openTestCache(t, dir).Runner(inner)
		for range 2 {
			result, err := runner.Run(t.Context(), sandbox.Program{Code: c.code, Check: c.check})
			if err != nil || result.Stdout != c.code || inner.runs != c.runs {
				t.Errorf("%+v: %+v, %v after %d runs", c, result, err, inner.runs)
			}
		}
	}
	if err := filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if data, _ := os.ReadFile(path); strings.Contains(string(data), "private") {
			t.Errorf("%s holds a check", path)
		}
		return err
	}); err != nil {
		t.Error(err)
	}
	if _, err := openTestCache(t, dir).Runner(new(countingSandbox)).Run(t.Context(), sandbox.Program{}); !errors.Is(err, sandbox.ErrUnavailable) {
		t.Errorf("without a sandbox: %v", err)
	}
}

func BenchmarkCacheHit(b *testing.B) {
	e := openTestCache(b, b.TempDir()).Executor(namedExecutor("model"))
	req := question(strings.Repeat("word ", 200))
	for b.Loop() {
		if _, err := e.Complete(b.Context(), req); err != nil {
			b.Fatal(err)
		}
	}
}
