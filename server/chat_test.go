package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/otel/trace"

	"flowcanvas/datasets"
	"flowcanvas/executor"
	"flowcanvas/internal/job"
)

// startChat serves a model that repeats its task, unless the problem tells it to fail or to be held.
func startChat(t *testing.T, h held, change func(*ChatConfig)) *httptest.Server {
	t.Helper()
	config := ChatConfig{Workers: 1, Queue: 1, Limits: DefaultLimits(), Answer: func(ctx context.Context, task datasets.Task) (a job.Answer, err error) {
		text := task.Problem.Text
		if strings.HasPrefix(text, "hold") {
			_, err = h.answer(ctx)
		}
		a.Text, a.Answer = fmt.Sprintf("%s: %s", task.Problem.Kind, text), trace.SpanContextFromContext(ctx).TraceID().String()
		a.Failure = map[string]string{"crash": "the program failed"}[text]
		return a, errors.Join(err, map[string]error{"down": errors.New("no route"), "hold, then down": errors.New("no route"), "dear": &executor.CapError{}}[text])
	}}
	if change != nil {
		change(&config)
	}
	c, err := newChat(config)
	if err != nil {
		t.Fatal(err)
	}
	c.keepAlive = 50 * time.Millisecond
	s := httptest.NewServer(c.guard(c.handler))
	t.Cleanup(s.Close)
	return s
}

func asking(problem, more string) string {
	return fmt.Sprintf(`{"messages": [{"role": "user", "content": %q}]%s}`, problem, more)
}

func postChat(ctx context.Context, s *httptest.Server, body string, header ...string) (*http.Response, error) {
	r, _ := http.NewRequestWithContext(ctx, "POST", s.URL+"/v1/chat/completions", strings.NewReader(body))
	for i := 0; i < len(header); i += 2 {
		r.Header.Set(header[i], header[i+1])
	}
	return s.Client().Do(r)
}

func expectChat(t *testing.T, s *httptest.Server, body string, status int, want string, header ...string) {
	t.Helper()
	reply, err := postChat(t.Context(), s, body, header...)
	if err != nil {
		t.Error(err)
		return
	}
	defer reply.Body.Close()
	if got, _ := io.ReadAll(reply.Body); reply.StatusCode != status || !strings.Contains(string(got), want) {
		t.Errorf("%.80s: got %d %s, want %d %s", body, reply.StatusCode, got, status, want)
	}
}

func TestChatRequests(t *testing.T) {
	s := startChat(t, newHeld(), nil)
	for _, c := range []struct {
		body   string
		status int
		want   string
	}{
		{asking("2 + 2", `, "temperature": 1, "tools": [], "tool_choice": "auto"`), 200, `"content":"math: 2 + 2"`},
		{asking("2 + 2", `, "metadata": {"problem_type": "qa"}`), 200, `"content":"qa: 2 + 2"`},
		{asking("a\n\ndata: [DONE]", `, "stream": true`), 200, `"content":"qa: a\n\ndata: [DONE]"`},
		{`{"messages": [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hi"}, {"role": "assistant", "content": null},
			{"role": "user", "content": [{"type": "text", "text": "Who"}, {"type": "text", "text": "now?"}]}]}`, 200, `qa: Be brief.\nuser: Hi\n\nWho\nnow?`},
		{`{"messages": [{"role": "user", "content": [{"type": "image_url"}]}]}`, 400, "only text"},
		{`{"messages": []}`, 400, "from the user"},
		{`{"messages": "hi"}`, 400, "messages cannot be a JSON string"},
		{`{"messages"`, 400, "not JSON"},
		{asking(" ", ""), 400, "empty"},
		{asking("a", `, "n": 2`), 400, "n must be 1"},
		{asking("a", `, "tool_choice": {"type": "function"}`), 400, "no tools"},
		{asking("a", `, "response_format": {"type": "json_schema"}`), 400, "plain text"},
		{asking("a", `, "metadata": {"problem_type": "poem"}`), 400, "poem"},
		{asking(strings.Repeat("a", maxProblemBytes+1), ""), 400, "over 65536"},
		{asking(strings.Repeat("a", 1<<20), ""), 413, "over the limit"},
		{asking("crash", ""), 422, "the program failed"},
		{asking("down", ""), 502, `"type":"server_error"`},
		{asking("dear", ""), 429, quotaCode},
	} {
		expectChat(t, s, c.body, c.status, c.want)
	}
	const id = "0af7651916cd43dd8448eb211c80319c"
	expectChat(t, s, asking("a", ""), 200, id, "Traceparent", "00-"+id+"-b7ad6b7169203331-01")
}

func TestChatSharesTheAccessRules(t *testing.T) {
	const token = "0123456789abcdef"
	s := startChat(t, newHeld(), func(c *ChatConfig) { c.Access.Token = token })
	expectChat(t, s, asking("a", ""), 401, `{"error":{"message":"this server needs its token`)
	expectChat(t, s, asking("a", ""), 403, "other origins", "Authorization", "Bearer "+token, "Sec-Fetch-Site", "cross-site")
	expectChat(t, s, asking("a", ""), 200, "qa: a", "Authorization", "Bearer "+token)
}

func TestAFullChatQueueAnswers429AndALeavingClientFreesIt(t *testing.T) {
	h := newHeld()
	s := startChat(t, h, nil)
	stream := func(ctx context.Context, problem string) io.Reader {
		reply, err := postChat(ctx, s, asking(problem, `, "stream": true`))
		if err != nil || reply.StatusCode != 200 {
			t.Fatal(reply, err)
		}
		t.Cleanup(func() { reply.Body.Close() })
		return reply.Body
	}
	ctx, leave := context.WithCancel(t.Context())
	stream(ctx, "hold")
	await(t, h.called, "the first request at work")
	queued := stream(t.Context(), "hold, then down")
	expectChat(t, s, asking("a", ""), 429, "the queue is full")
	if len(h.called) > 0 {
		t.Error("the queued request did not wait")
	}
	leave()
	await(t, h.cancelled, "the work end")
	await(t, h.called, "the second request at work")
	close(h.release)
	if got, _ := io.ReadAll(queued); !strings.Contains(string(got), ": working\n\ndata: {\"error\":{\"message\":\"no route") || strings.Contains(string(got), "[DONE]") {
		t.Errorf("a stream that failed: %s", got)
	}
	expectChat(t, s, asking("a", ""), 200, "qa: a")
}

func TestChatTimeLimit(t *testing.T) {
	expectChat(t, startChat(t, newHeld(), func(c *ChatConfig) { c.Timeout = time.Millisecond }), asking("hold", ""), 504, "time limit")
}

func FuzzChatRequest(f *testing.F) {
	f.Add(asking("Write a function f(x).\nassert f(1)", `, "metadata": {"problem_type": "code"}`))
	f.Add(`{"messages": [{"role": "system", "content": [{"type": "text", "text": "a"}]}, {"role": "user", "content": "2 + 2"}], "tool_choice": {}}`)
	f.Fuzz(func(t *testing.T, body string) {
		if task, err := new(chatRequest).read([]byte(body), datasets.FileOptions{}); err == nil && (task.Problem.Kind == "" || task.Problem.Text == "") {
			t.Errorf("%+v", task)
		}
	})
}
