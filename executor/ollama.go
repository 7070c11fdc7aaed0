package executor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/ollama/ollama/api"
	"github.com/ollama/ollama/envconfig"
	modelname "github.com/ollama/ollama/types/model"
)

// ollamaContext is the context length unless OLLAMA_CONTEXT_LENGTH gives one. The
// server reserves that much memory for each request that it runs in parallel.
const ollamaContext = 4096

var errEnded = errors.New("the reply has reached its end pattern")

type ollama struct {
	*remote
	api           *api.Client
	model, digest string
	contextLength uint // constant, since a change reloads the model
}

// NewOllama returns an executor for a model on the Ollama server at OLLAMA_HOST.
func NewOllama(ctx context.Context, model string) (Executor, error) {
	if strings.Contains(envconfig.Var("OLLAMA_HOST"), "@") { // Ollama would take them for part of the host's name
		return nil, errors.New("OLLAMA_HOST cannot hold a user or password; use openai:MODEL, with them in OPENAI_BASE_URL")
	}
	base := envconfig.Host()
	o := &ollama{remote: newRemote(base, ""), model: model, contextLength: cmp.Or(envconfig.ContextLength(), ollamaContext)}
	o.api = api.NewClient(base, o.client)
	name := modelname.ParseName(model)
	if !name.IsValid() {
		return nil, fmt.Errorf("%q is not the name of an Ollama model", model)
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	var list *api.ListResponse
	if err := o.retry(ctx, func(ctx context.Context) (err error) {
		list, err = o.api.List(ctx)
		return err
	}); err != nil {
		return nil, fmt.Errorf("no Ollama server answers at %s (run `ollama serve` or set OLLAMA_HOST): %w", o.address, err)
	}
	for _, m := range list.Models {
		if name.EqualFold(modelname.ParseName(m.Name)) {
			o.digest = m.Digest
			return o, nil
		}
	}
	return nil, o.notPulled()
}

func (o *ollama) notPulled() error {
	return fmt.Errorf("the Ollama server at %s has no model %q: run `ollama pull %[2]s`", o.address, o.model)
}

func (o *ollama) Identity() string {
	return fmt.Sprintf("ollama:%s@%s at %s, context %d", o.model, o.digest, o.address, o.contextLength)
}

func (o *ollama) Complete(ctx context.Context, req Request) (Reply, error) {
	reply, err := o.chat(ctx, req)
	if err == nil && reply.PromptTokens == 0 {
		// Counts come last, so a stream that we left early needs a second request.
		req.MaxTokens, req.Until = 1, ""
		var count Reply
		count, err = o.chat(ctx, req)
		reply.PromptTokens = count.PromptTokens
	}
	var status *statusError
	switch {
	case err == nil:
		return reply, nil
	case errors.Is(err, ErrTooLong):
		return Reply{}, fmt.Errorf("%w of %d tokens (OLLAMA_CONTEXT_LENGTH)", ErrTooLong, o.contextLength)
	case errors.As(err, &status) && status.code == http.StatusNotFound:
		return Reply{}, o.notPulled()
	}
	return Reply{}, fmt.Errorf("ollama:%s at %s: %w", o.model, o.address, err)
}

// chat streams a reply. If Until ends it, PromptTokens is 0.
func (o *ollama) chat(ctx context.Context, req Request) (Reply, error) {
	end, err := req.ending()
	if err != nil {
		return Reply{}, err
	}
	request := ollamaRequest(o.model, req)
	request.Options["num_ctx"] = o.contextLength
	var reply Reply
	err = o.retry(ctx, func(ctx context.Context) error {
		var text strings.Builder
		var last api.ChatResponse
		chunks := 0 // one for each token
		err := o.api.Chat(ctx, request, func(chunk api.ChatResponse) error {
			o.hear()
			text.WriteString(chunk.Message.Content)
			if last = chunk; chunk.Done {
				return nil
			}
			chunks++
			if strings.Contains(chunk.Message.Content, "\n") {
				if _, ended := end(text.String()); ended {
					return errEnded
				}
			}
			return nil
		})
		answer, ended := end(text.String())
		switch {
		case errors.Is(err, errEnded):
			reply = Reply{Text: answer, OutputTokens: chunks}
		case err != nil:
			return err
		case !last.Done || last.DoneReason != "stop" && last.DoneReason != "length":
			return errors.New("the reply broke off")
		default:
			reply = Reply{
				Text:         answer,
				PromptTokens: counted(last.PromptEvalCount, req.promptBytes()),
				OutputTokens: cmp.Or(last.EvalCount, chunks),
				Truncated:    last.DoneReason == "length" && !ended,
			}
		}
		return nil
	})
	return reply, err
}

// ollamaRequest states every option, or else the Modelfile or Ollama would choose
// it, and forbids the silent dropping of input that does not fit.
func ollamaRequest(model string, req Request) *api.ChatRequest {
	request := &api.ChatRequest{
		Model:    model,
		Think:    &api.ThinkValue{Value: false},
		Truncate: new(false),
		Shift:    new(false),
		Options: map[string]any{
			"num_predict": req.MaxTokens, "temperature": req.Temperature, "seed": req.remoteSeed(),
			"top_k": 0, "top_p": 1, "min_p": 0, "repeat_penalty": 1, "presence_penalty": 0, "frequency_penalty": 0,
		},
	}
	if req.Temperature == 0 {
		request.Options["top_k"] = 1 // the same reply, without sorting the vocabulary
	}
	for _, m := range req.remoteMessages() {
		request.Messages = append(request.Messages, api.Message{Role: m.Role, Content: m.Content})
	}
	return request
}
