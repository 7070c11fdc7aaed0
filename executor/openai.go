package executor

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync/atomic"

	"github.com/cenkalti/backoff/v5"
	"github.com/tidwall/gjson"
)

const (
	openAIBase    = "https://api.openai.com/v1"
	maxReplyBytes = 16 << 20
	// A shorter prompt fits Ollama's smallest usual context, 2,048 tokens.
	surelyFitsBytes = 1500
)

type openAI struct {
	*remote
	base       *url.URL
	model, key string
	// What the server's refusals have taught us about the model.
	wantsCompletionTokens, fixedTemperature atomic.Bool
}

// NewOpenAI returns an executor for a model on the OpenAI-compatible server at
// OPENAI_BASE_URL, with the key in OPENAI_API_KEY. It makes no request.
func NewOpenAI(model string) (Executor, error) { return newOpenAI(model, true) }

func newOpenAI(model string, needsKey bool) (Executor, error) {
	address := strings.TrimSpace(cmp.Or(os.Getenv("OPENAI_BASE_URL"), openAIBase))
	key := strings.TrimSpace(os.Getenv("OPENAI_API_KEY"))
	base, err := url.Parse(address)
	switch {
	case model == "":
		return nil, errors.New("openai: needs the name of a model")
	case err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https":
		return nil, errors.New("OPENAI_BASE_URL is not an address such as http://localhost:8000/v1")
	case needsKey && key == "" && address == openAIBase:
		return nil, errors.New("set OPENAI_API_KEY, or OPENAI_BASE_URL for a server that needs no key")
	}
	return &openAI{remote: newRemote(base, key), base: base, model: model, key: key}, nil
}

func (o *openAI) Identity() string { return "openai:" + o.model + " at " + o.address }

func (o *openAI) Complete(ctx context.Context, req Request) (Reply, error) {
	end, err := req.ending()
	if err != nil {
		return Reply{}, err
	}
	var reply Reply
	var body []byte
	err = o.retry(ctx, func(ctx context.Context) (err error) {
		if body, err = o.chat(ctx, req); err == nil {
			reply, err = o.parse(body, req)
		}
		return err
	})
	if err == nil && gjson.GetBytes(body, "system_fingerprint").Str == "fp_ollama" {
		err = o.checkOllamaFit(ctx, req)
	}
	var status *statusError
	switch {
	case errors.Is(err, ErrTooLong):
		return Reply{}, ErrTooLong // the designer sees this, so it has none of the server's words
	case errors.As(err, &status) && status.code == http.StatusUnauthorized:
		return Reply{}, fmt.Errorf("%s: %w: check OPENAI_API_KEY", o.Identity(), err)
	case status != nil && status.code == http.StatusTooManyRequests && !status.outOfQuota():
		return Reply{}, fmt.Errorf("%s: %w: try a lower --concurrency, --requests-per-minute or --tokens-per-minute", o.Identity(), err)
	case err != nil:
		return Reply{}, fmt.Errorf("%s: %w", o.Identity(), err)
	}
	var ended bool
	reply.Text, ended = end(o.redact(reply.Text, surelySecretBytes))
	reply.Truncated = reply.Truncated && !ended
	return reply, nil
}

// chat sends the request, and again if the model is one of those that refuse
// max_tokens or a temperature.
func (o *openAI) chat(ctx context.Context, req Request) ([]byte, error) {
	for {
		fields := map[string]any{"model": o.model, "messages": req.remoteMessages(), "seed": req.remoteSeed()}
		limitField := "max_tokens"
		if o.wantsCompletionTokens.Load() {
			limitField = "max_completion_tokens"
		}
		fields[limitField] = req.MaxTokens
		if !o.fixedTemperature.Load() {
			fields["temperature"] = req.Temperature
		}
		body, err := o.post(ctx, "chat/completions", fields)
		var status *statusError
		if !errors.As(err, &status) || status.code != http.StatusBadRequest || tooLongMessage.MatchString(status.message) {
			return body, err
		}
		switch message := strings.ToLower(status.message); {
		case fields["max_tokens"] != nil && strings.Contains(message, "max_completion_tokens"):
			o.wantsCompletionTokens.Store(true)
		case fields["temperature"] != nil && strings.Contains(message, "temperature") && strings.Contains(message, "unsupported"):
			o.fixedTemperature.Store(true)
		default:
			return nil, err
		}
	}
}

func (o *openAI) post(ctx context.Context, path string, fields any) ([]byte, error) {
	data, err := json.Marshal(fields)
	if err != nil {
		return nil, backoff.Permanent(err)
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, o.base.JoinPath(path).String(), bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	if o.key != "" {
		req.Header.Set("Authorization", "Bearer "+o.key)
	}
	resp, err := o.client.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxReplyBytes+1))
	if len(body) > maxReplyBytes {
		return nil, backoff.Permanent(fmt.Errorf("the reply is larger than %d MiB", maxReplyBytes>>20))
	}
	return body, err
}

// parse reads a chat completion. Reasoning in fields or parts of its own is left out.
func (o *openAI) parse(body []byte, req Request) (Reply, error) {
	response := gjson.ParseBytes(body)
	message := response.Get("choices.0.message")
	if !json.Valid(body) {
		return Reply{}, errors.New("the reply is not complete JSON; check OPENAI_BASE_URL")
	}
	if !message.IsObject() {
		return Reply{}, fmt.Errorf("the reply is not a chat completion: %s", o.describe(body))
	}
	var text strings.Builder
	for _, part := range message.Get("content").Array() {
		text.WriteString(part.Str)
		if part.Get("type").Str == "text" {
			text.WriteString(part.Get("text").Str)
		}
	}
	reason := response.Get("choices.0.finish_reason").Str
	switch {
	case reason == "content_filter":
		return Reply{}, backoff.Permanent(errors.New("the server's content filter stopped the reply"))
	case reason == "error" || reason == "abort" || reason == "" && text.Len() == 0:
		return Reply{}, errors.New("the reply broke off")
	}
	thinking := cmp.Or(message.Get("reasoning_content").Str, message.Get("reasoning").Str)
	return Reply{
		Text:         text.String(),
		PromptTokens: counted(int(response.Get("usage.prompt_tokens").Int()), req.promptBytes()),
		OutputTokens: counted(int(response.Get("usage.completion_tokens").Int()), text.Len()+len(thinking)),
		Truncated:    reason == "length",
	}, nil
}

// checkOllamaFit asks Ollama's own API whether the prompt fits, because its /v1
// drops the excess and answers as if nothing had happened.
func (o *openAI) checkOllamaFit(ctx context.Context, req Request) error {
	if req.promptBytes() < surelyFitsBytes {
		return nil
	}
	req.MaxTokens = 1
	request := ollamaRequest(o.model, req)
	request.Stream = new(false)
	err := o.retry(ctx, func(ctx context.Context) error {
		_, err := o.post(ctx, "../api/chat", request)
		return err
	})
	var status *statusError
	if !errors.Is(err, ErrTooLong) && errors.As(err, &status) && !status.temporary() {
		return nil // a proxy that offers /v1 alone
	}
	return err
}
