// Package executor is the frozen language model that runs a workflow's operators.
//
// An [Executor] turns a [Request] into a [Reply]. The back ends run a model in
// this process, on an Ollama server or on an OpenAI-compatible server, and a
// [Pool] puts them behind a [Cache], rate limits and an [Account]. Every error except
// [ErrTooLong] is an outage: it says nothing about the workflow and must never become a score.
package executor

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"
)

// ErrTooLong reports a prompt that does not fit the model's context.
var ErrTooLong = errors.New("prompt is longer than the model's context")

// ErrHalted marks an outage that trying other tasks will not get past, such as a
// revoked key, a spent quota or token cap, or a server that stays down.
var ErrHalted = errors.New("the executor cannot go on")

// Executor answers chat requests. It is safe for concurrent use.
type Executor interface {
	// Identity names the weights and endpoint that answer. Executors with equal
	// identities share cached replies. It holds no secret.
	Identity() string
	Complete(ctx context.Context, req Request) (Reply, error)
}

// Message is one chat turn. Role is "system", "user" or "assistant".
type Message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

// Request asks for the next assistant turn.
type Request struct {
	Messages    []Message `json:"messages"`
	MaxTokens   int       `json:"max_tokens"`
	Temperature float64   `json:"temperature"` // 0 is greedy
	Seed        int64     `json:"seed"`
	// Until, if set, is a regular expression whose matches end in a newline. The
	// reply ends with its first match, which stops a model that would ramble on.
	Until string `json:"until,omitempty"`
	// Executor, if set, is the spec of the member of a [Pool] that should answer.
	Executor string `json:"executor,omitempty" msgpack:"-"`
}

// Reply is the model's turn, without any thinking that preceded it.
type Reply struct {
	Text         string `json:"text"`
	PromptTokens int    `json:"prompt_tokens"`
	OutputTokens int    `json:"output_tokens"`
	Truncated    bool   `json:"truncated,omitempty"` // it ran into MaxTokens
	Cached       bool   `json:"-" msgpack:"-"`       // this call paid nothing for it

	// A [Pool] sets the rest.
	Elapsed time.Duration `json:"-"`             // what the call took when it was paid for
	Dollars float64       `json:"-" msgpack:"-"` // its price with an empty cache
	StandIn bool          `json:"-" msgpack:"-"` // a dry run made it up
}

// Tokens is what the reply costs with an empty cache.
func (r Reply) Tokens() int { return r.PromptTokens + r.OutputTokens }

// ending checks a request for what a back end would misread. It returns a function
// that takes the model's text to the reply's, and reports whether Until ended it.
func (r Request) ending() (func(text string) (string, bool), error) {
	if len(r.Messages) == 0 || r.MaxTokens <= 0 {
		return nil, errors.New("a request needs a message and a positive limit on tokens")
	}
	if r.Executor != "" {
		return nil, fmt.Errorf("the request is for %s, and only a pool can send it there", r.Executor)
	}
	if r.Until == "" {
		return func(text string) (string, bool) { return withoutThinking(text), false }, nil
	}
	re, err := endPattern(r.Until)
	if err != nil {
		return nil, fmt.Errorf("request's end pattern: %w", err)
	}
	return func(text string) (string, bool) {
		text = withoutThinking(text)
		if at := re.FindStringIndex(text); at != nil {
			return text[:at[1]], true
		}
		return text, false
	}, nil
}

// endPatterns holds each Until that has been compiled. They come from operators, so they are few.
var endPatterns sync.Map

func endPattern(until string) (*regexp.Regexp, error) {
	if re, known := endPatterns.Load(until); known {
		return re.(*regexp.Regexp), nil
	}
	re, err := regexp.Compile(until)
	if err == nil {
		endPatterns.Store(until, re)
	}
	return re, err
}

// withoutThinking removes a leading <think> block. Its opening tag may have been in
// the prompt, and its closing tag may lie beyond the limit on tokens.
func withoutThinking(text string) string {
	thought, answer, closed := strings.Cut(text, "</think>")
	if strings.HasPrefix(strings.TrimSpace(text), "<think>") || closed && !strings.Contains(thought, "<think>") {
		return strings.TrimLeft(answer, "\r\n")
	}
	return text
}
