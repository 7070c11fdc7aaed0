package executor

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// steady is a back end that takes a second and charges the same for every request.
type steady struct {
	tokens      int
	calls, busy atomic.Int64
	peak        atomic.Int64
	err         error
}

func (*steady) Identity() string { return "steady" }

func (s *steady) Complete(ctx context.Context, _ Request) (Reply, error) {
	s.calls.Add(1)
	defer s.busy.Add(-1)
	for n := s.busy.Add(1); n > s.peak.Load(); {
		s.peak.Store(n)
	}
	select {
	case <-time.After(time.Second):
		return Reply{Text: "4", PromptTokens: s.tokens - 10, OutputTokens: 10}, s.err
	case <-ctx.Done():
		return Reply{}, ctx.Err()
	}
}

func filled(t *testing.T, options PoolOptions) PoolOptions {
	if options.Cache == nil {
		options.Cache = cacheIn(t, "", false)
	}
	if options.Account == nil {
		options.Account = NewAccount(nil)
	}
	return options
}

func cacheIn(t *testing.T, dir string, readOnly bool) *Cache {
	cache, err := openCache(dir, readOnly)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(cache.Close)
	return cache
}

func poolOf(t *testing.T, spec string, backend Executor, options PoolOptions) *Pool {
	p := &Pool{options: filled(t, options), main: spec, members: map[string]*member{}}
	p.add(spec, backend)
	return p
}

func openPool(t *testing.T, options PoolOptions, specs ...string) *Pool {
	p, err := OpenPool(t.Context(), specs, filled(t, options))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// flood sends n different requests at once, and counts those that halted.
func flood(t *testing.T, e Executor, first, n int) (halted int) {
	var all sync.WaitGroup
	var count atomic.Int64
	for i := range n {
		all.Go(func() {
			if _, err := e.Complete(t.Context(), question(fmt.Sprintf("%04d", first+i))); errors.Is(err, ErrHalted) {
				count.Add(1)
			} else if err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	return int(count.Load())
}

// contents joins the files under dir.
func contents(t *testing.T, dir string) (all string) {
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			data, _ := os.ReadFile(path)
			all += string(data)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func TestLimits(t *testing.T) {
	for _, c := range []struct {
		spec   string
		limits Limits
		peak   int64
		took   time.Duration
	}{
		{"openai:m", Limits{}, 60, time.Second},
		{"hf:m", Limits{Concurrency: 1}, 60, time.Second},
		{"ollama:m", Limits{Concurrency: 4}, 4, 15 * time.Second},
		{"openai:m", Limits{RequestsPerMinute: 30}, 1, 119 * time.Second},
		{"openai:m", Limits{TokensPerMinute: 60 * 27}, 2, time.Minute}, // a request counts as 27
	} {
		synctest.Test(t, func(t *testing.T) {
			backend, start := &steady{tokens: 20}, time.Now()
			flood(t, poolOf(t, c.spec, backend, PoolOptions{Limits: c.limits}), 0, 60)
			if took := time.Since(start).Round(time.Second); took != c.took || backend.peak.Load() > c.peak || c.peak > 2 && backend.peak.Load() < c.peak {
				t.Errorf("%s %+v: %v, with %d at once", c.spec, c.limits, took, backend.peak.Load())
			}
		})
	}
}

func TestACachedReplyKeepsItsTimeAndTakesTodaysPrice(t *testing.T) {
	dir := t.TempDir()
	for i, price := range []Price{{1, 2}, {10, 20}} {
		synctest.Test(t, func(t *testing.T) {
			options := PoolOptions{Cache: cacheIn(t, dir, false), Prices: map[string]Price{"openai:m": price}, Limits: Limits{Concurrency: 1}}
			p := poolOf(t, "openai:m", &steady{tokens: 100}, options)
			flood(t, p, 0, 3) // the wait for a turn is not part of a reply's time
			for n := range 3 {
				wantReply(t, p, question(fmt.Sprintf("%04d", n)), Reply{Text: "4", PromptTokens: 90, OutputTokens: 10, Cached: true, Elapsed: time.Second, Dollars: []float64{110e-6, 1100e-6}[i]})
			}
			if got, want := p.options.Account.Spent().Dollars, []float64{330e-6, 0}[i]; got != want {
				t.Errorf("paid $%v, want $%v", got, want)
			}
		})
	}
}

func TestRequestsGoToTheExecutorThatTheyName(t *testing.T) {
	server := newMockServer(t, respond(200, openAIKind.good))
	p, req := openPool(t, PoolOptions{}, "openai:cheap", "openai:strong"), question("2+2")
	for i, spec := range []string{"", "openai:strong", "openai:cheap"} {
		req.Executor = spec
		if reply, err := p.Complete(t.Context(), req); err != nil || reply.Cached != (i == 2) {
			t.Fatalf("%q: %+v, %v", spec, reply, err)
		}
	}
	req.Executor = "openai:other"
	_, err := p.Complete(t.Context(), req)
	if seen := server.seen(); err == nil || len(seen) != 2 || seen[0].Get("model").Str != "cheap" || seen[1].Get("model").Str != "strong" {
		t.Errorf("%v after %v", err, seen)
	}
}

func TestWhatHaltsARun(t *testing.T) {
	good := respond(200, openAIKind.good)
	poisoned := make([]http.HandlerFunc, maxTries, maxTries+1)
	for i := range poisoned {
		poisoned[i] = respond(500, "")
	}
	for name, c := range map[string]struct {
		handlers []http.HandlerFunc
		halts    bool
	}{
		"revoked key":   {[]http.HandlerFunc{respond(401, ""), good}, true},
		"spent quota":   {[]http.HandlerFunc{respond(429, `{"error":{"code":"insufficient_quota"}}`), good}, true},
		"no credit":     {[]http.HandlerFunc{respond(400, `{"error":{"message":"Your credit balance is too low"}}`)}, true},
		"no such model": {[]http.HandlerFunc{respond(404, "")}, true},
		"outage":        {[]http.HandlerFunc{respond(503, "")}, true},
		"rate limit":    {[]http.HandlerFunc{respond(429, "")}, true},
		"filter":        {[]http.HandlerFunc{respond(200, `{"choices":[{"message":{},"finish_reason":"content_filter"}]}`), good}, false},
		"one refusal":   {[]http.HandlerFunc{respond(403, "flagged"), good}, false},
		"one crash":     {append(poisoned, good), false},
		"too long":      {[]http.HandlerFunc{respond(400, "context_length_exceeded"), good}, false},
	} {
		server := newMockServer(t, c.handlers...)
		p := openPool(t, PoolOptions{}, "openai:m")
		_, err := p.Complete(t.Context(), question("first"))
		sent := len(server.seen())
		_, next := p.Complete(t.Context(), question("second"))
		if err == nil || errors.Is(err, ErrHalted) != c.halts || errors.Is(next, ErrHalted) != c.halts || (len(server.seen()) == sent) != c.halts {
			t.Errorf("%s: %v, then %v", name, err, next)
		}
	}
}

func TestAHaltEndsTheWaitingAndThenPasses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		backend, start := &steady{tokens: 20, err: &statusError{code: 401}}, time.Now()
		p := poolOf(t, "openai:m", backend, PoolOptions{Limits: Limits{RequestsPerMinute: 1}})
		if halted := flood(t, p, 0, 100); halted != 100 || backend.calls.Load() != 1 || time.Since(start) != time.Second {
			t.Errorf("%d halted after %d calls and %v", halted, backend.calls.Load(), time.Since(start))
		}
		backend.err = nil
		time.Sleep(haltTime + time.Second)
		if flood(t, p, 0, 1) != 0 {
			t.Error("it never tried again")
		}
	})
}

func TestADryRunSendsAndStoresNothing(t *testing.T) {
	server, dir := newMockServer(t, respond(200, openAIKind.good)), t.TempDir()
	flood(t, openPool(t, PoolOptions{Cache: cacheIn(t, dir, false)}, "openai:m"), 0, 2)
	before := contents(t, dir)
	p := openPool(t, PoolOptions{Cache: cacheIn(t, dir, true), DryRun: true, Prices: map[string]Price{"openai:m": {1e6, 2e6}}}, "openai:m")
	flood(t, p, 0, 5)
	flood(t, p, 0, 5)
	e := p.Estimate()[0]
	if e.Calls != 3 || e.PromptTokens != 33 || e.OutputTokens != 48 || *e.Dollars != 33+2*48 {
		t.Errorf("%+v", e)
	}
	if len(server.seen()) != 2 || contents(t, dir) != before || p.options.Cache.Paid() != 0 {
		t.Error("the dry run was not dry")
	}
}

func TestCredentialsReachNoErrorReplyOrFile(t *testing.T) {
	const secret = "s3cret-of-some-length"
	basic := base64.StdEncoding.EncodeToString([]byte("me:" + secret))
	echo := func(status int, body string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			_, password, _ := r.BasicAuth()
			respond(status, fmt.Sprintf(body, r.Header.Get("Authorization")+" "+password+" "+r.URL.String()))(w, r)
		}
	}
	for _, c := range []struct{ address, key string }{
		{"http://%s/v1", secret}, {"http://me:" + secret + "@%s/v1", ""}, {"http://%s/v1?key=" + secret, ""}, {"http://%s/" + secret + "/v1", secret},
	} {
		for _, handler := range []http.HandlerFunc{
			echo(200, `{"choices":[{"message":{"content":%q}}]}`), echo(200, `{"error":%q}`), echo(400, "%s"), echo(401, "%s"), echo(500, "%s"), nil,
		} {
			server, dir := newMockServer(t, handler), t.TempDir()
			if handler == nil {
				server.Close()
			}
			t.Setenv("OPENAI_BASE_URL", fmt.Sprintf(c.address, server.Listener.Addr()))
			t.Setenv("OPENAI_API_KEY", c.key)
			p := openPool(t, PoolOptions{Cache: cacheIn(t, dir, false)}, "openai:m")
			reply, err := p.Complete(t.Context(), question("2+2"))
			if all := fmt.Sprint(p.Identity(), reply, err, contents(t, dir)); strings.Contains(all, secret) || strings.Contains(all, basic) {
				t.Errorf("%s: %s", c.address, all)
			}
		}
	}
	server := newMockServer(t)
	t.Setenv("OLLAMA_HOST", fmt.Sprintf("http://me:%s@%s", secret, server.Listener.Addr()))
	if _, err := NewOllama(t.Context(), "tiny"); err == nil || strings.Contains(err.Error(), secret) {
		t.Error(err)
	}
}
