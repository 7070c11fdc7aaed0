package server

import (
	"cmp"
	"io"
	"net/http"
	"sync"
	"time"

	"flowcanvas/internal/job"
)

// chatReply writes a completion, whole or as server-sent events. A workflow's answer is
// known only at its end, so a stream carries it in one chunk.
type chatReply struct {
	w         http.ResponseWriter
	id        string
	created   int64
	request   chatRequest
	streaming bool // the headers have gone
}

// keepAlive shows a streaming client and its proxies that the work goes on, until stop is
// called. The stream opens at the first sign, so that a quick failure keeps its status.
func (c *chatReply) keepAlive(every time.Duration) (stop func()) {
	var signing sync.WaitGroup
	done := make(chan struct{})
	signing.Go(func() {
		for {
			select {
			case <-done:
				return
			case <-time.After(every):
				c.open()
				c.send(": working\n\n")
			}
		}
	})
	return func() {
		close(done)
		signing.Wait()
	}
}

func (c *chatReply) open() {
	if !c.streaming {
		c.streaming = true
		c.w.Header().Set("Content-Type", "text/event-stream")
		c.w.Header().Set("Cache-Control", "no-cache")
		c.w.Header().Set("X-Content-Type-Options", "nosniff")
		c.event(c.chunk(fields{"role": "assistant", "content": ""}, nil))
	}
}

// send ignores errors, which mean that the client has gone.
func (c *chatReply) send(text string) {
	control := http.NewResponseController(c.w)
	_ = control.SetWriteDeadline(time.Now().Add(transferTimeout))
	_, _ = io.WriteString(c.w, text)
	_ = control.Flush()
}

func (c *chatReply) event(data fields) { c.send("data: " + string(asJSON(data)) + "\n\n") }

func (c *chatReply) object(kind string, choices ...fields) fields {
	return fields{"id": c.id, "object": kind, "created": c.created, "model": cmp.Or(c.request.Model, chatModel), "choices": append([]fields{}, choices...)}
}

func (c *chatReply) chunk(delta fields, finish any) fields {
	return c.object("chat.completion.chunk", fields{"index": 0, "delta": delta, "finish_reason": finish, "logprobs": nil})
}

func (c *chatReply) succeed(a job.Answer) {
	usage := fields{"prompt_tokens": a.Cost.Tokens - a.Cost.OutputTokens, "completion_tokens": a.Cost.OutputTokens, "total_tokens": a.Cost.Tokens}
	details := fields{"answer": a.Answer, "workflow": a.Workflow, "cost": a.Cost}
	if !c.request.Stream {
		message := fields{"role": "assistant", "content": a.Text, "refusal": nil}
		whole := c.object("chat.completion", fields{"index": 0, "message": message, "finish_reason": "stop", "logprobs": nil})
		whole["usage"], whole["canvas"] = usage, details
		writeJSON(c.w, http.StatusOK, whole)
		return
	}
	c.open()
	c.event(c.chunk(fields{"content": a.Text}, nil))
	last := c.chunk(fields{}, "stop")
	last["canvas"] = details
	if c.event(last); c.request.StreamOptions.IncludeUsage {
		totals := c.object("chat.completion.chunk")
		totals["usage"] = usage
		c.event(totals)
	}
	c.send("data: [DONE]\n\n")
}

func (c *chatReply) fail(e *chatError) {
	if c.streaming {
		c.event(fields{"error": e})
	} else {
		e.write(c.w)
	}
}
