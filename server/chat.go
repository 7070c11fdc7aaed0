package server

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"go.opentelemetry.io/otel/propagation"

	"flowcanvas/datasets"
	"flowcanvas/executor"
	"flowcanvas/internal/job"
)

// chatModel is the name that /v1/models lists. A request may give any.
const chatModel = "canvas"

// ChatConfig describes a chat model.
type ChatConfig struct {
	Answer  func(context.Context, datasets.Task) (job.Answer, error)
	Reading datasets.FileOptions // how a message becomes a task; see [datasets.Pose]
	Workers int                  // requests worked on at once
	Queue   int                  // requests that may wait for their turn
	Timeout time.Duration        // for a request, its wait included; 0 for none
	Limits  Limits
	Access  Access
	Paid    func() int64 // may be nil
	Log     *slog.Logger // may be nil
}

// chat answers OpenAI's chat completions.
type chat struct {
	*Server
	ChatConfig
	working   chan struct{}
	keepAlive time.Duration // between the signs of life in a stream
}

// NewChat checks a configuration.
func NewChat(config ChatConfig) (*Server, error) {
	c, err := newChat(config)
	if err != nil {
		return nil, err
	}
	return c.Server, nil
}

func newChat(config ChatConfig) (*chat, error) {
	if config.Workers < 1 || config.Queue < 0 {
		return nil, errors.New("a chat model needs a worker, and its queue cannot be negative")
	}
	limits := config.Limits
	limits.Connections = min(limits.Connections, config.Workers+min(config.Queue, limits.Connections))
	s, err := newBare(Config{Limits: limits, Access: config.Access, Paid: config.Paid, Log: config.Log})
	if err != nil {
		return nil, err
	}
	c := &chat{Server: s, ChatConfig: config, working: make(chan struct{}, config.Workers), keepAlive: 5 * time.Second}
	model := fields{"id": chatModel, "object": "model", "created": time.Now().Unix(), "owned_by": environmentName}
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", s.metrics)
	mux.HandleFunc("POST /v1/chat/completions", c.complete)
	for path, reply := range map[string]any{
		"/health": fields{"status": "healthy"}, "/v1/models": fields{"object": "list", "data": []any{model}}, "/v1/models/" + chatModel: model,
	} {
		mux.HandleFunc("GET "+path, func(w http.ResponseWriter, _ *http.Request) { writeJSON(w, http.StatusOK, reply) })
	}
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		chatErrorf(http.StatusNotFound, "unknown_url", "this server answers POST /v1/chat/completions and GET /v1/models").write(w)
	})
	s.handler, s.refuse = mux, func(w http.ResponseWriter, status int, reason string) {
		chatErrorf(status, "access_refused", "%s", reason).write(w)
	}
	return c, nil
}

func (c *chat) complete(w http.ResponseWriter, r *http.Request) {
	out := &chatReply{w: w, id: "chatcmpl-" + rand.Text(), created: time.Now().Unix()}
	answer, failure := c.serve(out, r)
	if failure == nil {
		c.metrics.tokens.Add(float64(answer.Cost.Tokens))
		out.succeed(answer)
	} else if r.Context().Err() == nil {
		c.report(&fault{Code: failure.Code, outage: failure.outage}, r.RemoteAddr)
		out.fail(failure)
	} else { // the client has gone, or the grace period has
		out.fail(chatErrorf(http.StatusServiceUnavailable, "shutting_down", "the server is shutting down"))
	}
}

func (c *chat) serve(out *chatReply, r *http.Request) (job.Answer, *chatError) {
	if c.admit() != nil {
		out.w.Header().Set("Retry-After", "1")
		return job.Answer{}, chatErrorf(http.StatusTooManyRequests, "rate_limit_exceeded", "the queue is full, with %d requests; try again shortly", cap(c.slots))
	}
	defer c.leave()
	body, err := c.readBytes(out.w, r)
	if tooBig, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return job.Answer{}, chatErrorf(http.StatusRequestEntityTooLarge, "request_too_large", "the body is over the limit of %d bytes", tooBig.Limit)
	}
	var task datasets.Task
	if err == nil {
		task, err = out.request.read(body, c.Reading)
	}
	if err != nil {
		return job.Answer{}, chatErrorf(http.StatusBadRequest, "invalid_request", "%v", err)
	}

	ctx := propagation.TraceContext{}.Extract(r.Context(), propagation.HeaderCarrier(r.Header))
	if c.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, c.Timeout)
		defer cancel()
	}
	if out.request.Stream {
		defer out.keepAlive(c.keepAlive)()
	}
	answer, err := c.await(ctx, task)
	_, overTokens := errors.AsType[*executor.CapError](err)
	_, overDollars := errors.AsType[*executor.DollarCapError](err)
	switch {
	case err == nil && answer.Failure != "":
		return answer, chatErrorf(http.StatusUnprocessableEntity, "no_answer", "the workflow gave no answer: %s", answer.Failure)
	case err == nil:
		return answer, nil
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return answer, chatErrorf(http.StatusGatewayTimeout, "timeout", "there was no answer within the time limit of %v", c.Timeout)
	case overTokens || overDollars:
		return answer, outageError(http.StatusTooManyRequests, quotaCode, err)
	}
	return answer, outageError(http.StatusBadGateway, "outage", err)
}

// await answers a task once a worker is free.
func (c *chat) await(ctx context.Context, task datasets.Task) (job.Answer, error) {
	select {
	case c.working <- struct{}{}:
		defer func() { <-c.working }()
	case <-ctx.Done():
		return job.Answer{}, ctx.Err()
	}
	defer func(start time.Time) { c.metrics.steps.Observe(time.Since(start).Seconds()) }(time.Now())
	return c.Answer(ctx, task)
}

// quotaCode is OpenAI's for a 429 that waiting will not cure.
const quotaCode = "insufficient_quota"

// chatError has the shape of OpenAI's errors.
type chatError struct {
	Message string  `json:"message"`
	Type    string  `json:"type"`
	Param   *string `json:"param"`
	Code    string  `json:"code"`
	status  int
	outage  error // for the log
}

func chatErrorf(status int, code, format string, args ...any) *chatError {
	e := &chatError{Message: fmt.Sprintf(format, args...), Type: "invalid_request_error", Code: code, status: status}
	if status == http.StatusTooManyRequests {
		e.Type = code
	} else if status >= http.StatusInternalServerError {
		e.Type = "server_error"
	}
	return e
}

func outageError(status int, code string, err error) *chatError {
	e := chatErrorf(status, code, "%v", err)
	e.outage = err
	return e
}

func (e *chatError) write(w http.ResponseWriter) {
	if e.Code == quotaCode {
		w.Header().Set("X-Should-Retry", "false") // OpenAI's clients heed it
	}
	writeJSON(w, e.status, fields{"error": e})
}
