package executor

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tidwall/gjson"
)

const mockKey = "sk-secret-key"

func init() { firstRetryDelay = 100 * time.Microsecond }

func question(text string) Request {
	return Request{Messages: []Message{{"user", text}}, MaxTokens: 16}
}

// mockServer answers chat requests with its handlers in turn, repeating the last.
type mockServer struct {
	*httptest.Server
	connections atomic.Int32
	mu          sync.Mutex
	requests    []gjson.Result
}

func (s *mockServer) seen() []gjson.Result {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests
}

func newMockServer(t *testing.T, handlers ...http.HandlerFunc) *mockServer {
	s := new(mockServer)
	s.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/api/tags" {
			respond(200, `{"models":[{"name":"tiny:1b","digest":"fff"},{"name":"tiny:latest","digest":"abc123"}]}`)(w, r)
			return
		}
		body, _ := io.ReadAll(r.Body)
		s.mu.Lock()
		handler := handlers[min(len(s.requests), len(handlers)-1)]
		s.requests = append(s.requests, gjson.ParseBytes(body))
		s.mu.Unlock()
		handler(w, r)
	}))
	s.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			s.connections.Add(1)
		}
	}
	s.Start()
	t.Cleanup(s.Close)
	t.Setenv("OLLAMA_HOST", s.URL)
	t.Setenv("OLLAMA_CONTEXT_LENGTH", "")
	t.Setenv("OPENAI_BASE_URL", s.URL+"/v1/")
	t.Setenv("OPENAI_API_KEY", mockKey+"\n")
	return s
}

// respond sends a status, a body and pairs of header names and values.
func respond(status int, body string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(headers); i += 2 {
			w.Header().Set(headers[i], headers[i+1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

// remoteKind is a back end, and its server's way of answering "4" for 9+2 tokens.
type remoteKind struct {
	open func(context.Context, string) (Executor, error)
	good string
}

var (
	ollamaKind = remoteKind{NewOllama, `{"message":{"content":"4"}}` + "\n" +
		`{"done":true,"done_reason":"stop","prompt_eval_count":9,"eval_count":2}`}
	openAIKind = remoteKind{
		func(_ context.Context, model string) (Executor, error) { return NewOpenAI(model) },
		`{"choices":[{"message":{"content":"4"},"finish_reason":"stop"}],"usage":{"prompt_tokens":9,"completion_tokens":2}}`,
	}
	goodReply = Reply{Text: "4", PromptTokens: 9, OutputTokens: 2}
)

func (k remoteKind) start(t *testing.T, handlers ...http.HandlerFunc) (Executor, *mockServer) {
	t.Helper()
	server := newMockServer(t, handlers...)
	e, err := k.open(t.Context(), "tiny")
	if err != nil {
		t.Fatal(err)
	}
	return e, server
}

func eachRemote(t *testing.T, test func(*testing.T, remoteKind)) {
	t.Run("ollama", func(t *testing.T) { test(t, ollamaKind) })
	t.Run("openai", func(t *testing.T) { test(t, openAIKind) })
}

func wantReply(t *testing.T, e Executor, req Request, want Reply) {
	t.Helper()
	if got, err := e.Complete(t.Context(), req); got != want || err != nil {
		t.Errorf("got %+v, %v; want %+v", got, err, want)
	}
}

func TestRemoteRetriesFalseSuccesses(t *testing.T) {
	eachRemote(t, func(t *testing.T, k remoteKind) {
		for _, bad := range []http.HandlerFunc{
			respond(503, ""), respond(429, "slow down"), respond(200, ""), respond(200, k.good[:28]),
			respond(200, k.good[:28], "Content-Length", "999"),
			respond(200, `{"message":{"content":"5"}}`+"\n"+`{"error":"the runner crashed"}`),
			respond(200, `{"done":true,"done_reason":"load","choices":[]}`),
			respond(200, `{"done":true,"choices":[{"message":{"content":null}}]}`),
		} {
			e, server := k.start(t, bad, respond(200, k.good))
			if wantReply(t, e, question("2+2"), goodReply); len(server.seen()) != 2 {
				t.Errorf("%d requests", len(server.seen()))
			}
		}
	})
}

func TestRemoteFailures(t *testing.T) {
	eachRemote(t, func(t *testing.T, k remoteKind) {
		elsewhere := newMockServer(t, respond(200, k.good))
		for _, c := range []struct {
			handler  http.HandlerFunc
			want     string
			requests int
		}{
			{respond(503, ""), "after 8 tries: HTTP 503", maxTries},
			{respond(400, `{"error":"bad\nfield"}`), "bad field", 1},
			{respond(401, `{"error":{"message":"Incorrect key sk-se***ey"}}`), "HTTP 401", 1},
			{respond(404, `{"error":"no such model"}`), "tiny", 1},
			{respond(429, `{"error":{"code":"insufficient_quota","message":"pay"}}`), "insufficient_quota", 1},
			{respond(429, "", "Retry-After", "3600"), "a wait of 1h", 1},
			{respond(429, "", "Retry-After", time.Now().Add(150*time.Minute).UTC().Format(http.TimeFormat)), "a wait of 2h", 1},
			{respond(307, "", "Location", elsewhere.URL), "redirects", 1},
			{respond(400, `{"error":"the input length exceeds the context length"}`), ErrTooLong.Error(), 1},
			{respond(200, `{"error":"the prompt is longer than the context length"}`), ErrTooLong.Error(), 1},
			{respond(400, `{"error":{"code":"context_length_exceeded","message":"no"}}`), ErrTooLong.Error(), 1},
			{respond(400, `{"message":"max_completion_tokens is too large: the maximum context length is 8"}`), ErrTooLong.Error(), 1},
		} {
			e, server := k.start(t, c.handler)
			_, err := e.Complete(t.Context(), question("2+2"))
			if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "sk-") ||
				errors.Is(err, ErrTooLong) != (c.want == ErrTooLong.Error()) || len(server.seen()) != c.requests {
				t.Errorf("got %v after %d requests, want %q after %d", err, len(server.seen()), c.want, c.requests)
			}
		}
		e, server := k.start(t, respond(200, k.good))
		for _, req := range []Request{{MaxTokens: 1}, {Messages: question("").Messages}, {Messages: question("").Messages, MaxTokens: 1, Until: "("}} {
			if _, err := e.Complete(t.Context(), req); err == nil || len(server.seen()) > 0 {
				t.Errorf("%+v was sent", req)
			}
		}
	})
}

func TestRemoteWaitsAsAskedAndForAQueue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, start := new(remote), time.Now()
		err := r.retry(t.Context(), func(context.Context) error {
			if time.Since(start) < 40*time.Second {
				return &statusError{code: 429, retryAfter: 40 * time.Second}
			}
			return nil
		})
		if waited := time.Since(start); err != nil || waited != 40*time.Second {
			t.Errorf("%v after %v", err, waited)
		}

		start = time.Now()
		go func() { // other requests are answered for an hour
			for range 60 {
				time.Sleep(time.Minute)
				r.hear()
			}
		}()
		err = r.retry(t.Context(), func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() })
		if waited := time.Since(start); err == nil || !strings.Contains(err.Error(), "sent nothing") || waited != time.Hour+silenceLimit {
			t.Errorf("%v after %v", err, waited)
		}
	})
}

func TestRemoteKeepsManyConnections(t *testing.T) {
	const width = 64
	eachRemote(t, func(t *testing.T, k remoteKind) {
		var arrived sync.WaitGroup
		e, server := k.start(t, func(w http.ResponseWriter, r *http.Request) {
			arrived.Done()
			arrived.Wait()
			respond(200, k.good)(w, r)
		})
		for range 2 {
			arrived.Add(width)
			var group sync.WaitGroup
			for range width {
				group.Go(func() { wantReply(t, e, question("2+2"), goodReply) })
			}
			group.Wait()
		}
		if n := server.connections.Load(); n > width+width/4 {
			t.Errorf("%d connections for two rounds of %d", n, width)
		}
	})
}

func TestRemoteCancellation(t *testing.T) {
	eachRemote(t, func(t *testing.T, k remoteKind) {
		ctx, cancel := context.WithCancel(t.Context())
		e, _ := k.start(t, func(_ http.ResponseWriter, r *http.Request) { cancel(); <-r.Context().Done() })
		if _, err := e.Complete(ctx, question("2+2")); !errors.Is(err, context.Canceled) {
			t.Error(err)
		}
	})
}
