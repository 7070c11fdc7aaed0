package executor

import (
	"net/http"
	"strings"
	"testing"

	"github.com/ollama/ollama/envconfig"
)

func TestOllamaStatesEveryOption(t *testing.T) {
	e, server := ollamaKind.start(t, respond(200, ollamaKind.good))
	req := question("2+2")
	wantReply(t, e, req, goodReply)
	got := server.seen()[0].Get("[think,truncate,shift,options.temperature,options.seed,options.top_k,options.top_p,options.num_predict,options.num_ctx]").Raw
	if want := "[false,false,false,0,0,1,1,16,4096]"; got != want {
		t.Errorf("sent %s, want %s", got, want)
	}
	req.Seed = -1
	if wantReply(t, e, req, goodReply); server.seen()[1].Get("options.seed").Int() < 0 {
		t.Error("a negative seed asks for a random one")
	}
}

func TestOllamaThinkingEarnsNothing(t *testing.T) {
	for _, message := range []string{`{"thinking":"Answer: 4"}`, `{"content":"<think>Answer: 4\n"}`} {
		e, _ := ollamaKind.start(t, respond(200, `{"message":`+message+"}\n"+
			`{"done":true,"done_reason":"length","prompt_eval_count":9,"eval_count":16}`))
		req := question("2+2")
		req.Until = `Answer.*\n`
		wantReply(t, e, req, Reply{PromptTokens: 9, OutputTokens: 16, Truncated: true})
	}
}

func TestOllamaLeavesTheStreamAtUntil(t *testing.T) {
	endless := func(w http.ResponseWriter, r *http.Request) {
		respond(200, `{"message":{"content":"Answer: 4"}}`+"\n"+`{"message":{"content":"\n\n"}}`+"\n")(w, r)
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}
	e, _ := ollamaKind.start(t, endless, respond(200, ollamaKind.good))
	req := question("2+2")
	req.Until = `Answer.*\n`
	wantReply(t, e, req, Reply{Text: "Answer: 4\n", PromptTokens: 9, OutputTokens: 2})
}

func TestNewOllama(t *testing.T) {
	e, server := ollamaKind.start(t)
	if id := e.Identity(); !strings.Contains(id, "abc123") || !strings.Contains(id, server.URL) {
		t.Errorf("identity %q", id)
	}
	refuses := func(model, want string) {
		if _, err := NewOllama(t.Context(), model); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", model, err, want)
		}
	}
	refuses("other", "ollama pull other")
	refuses("", "not the name")
	server.Close()
	refuses("tiny", "OLLAMA_HOST): after 3 tries")

	for value, want := range map[string]string{"": "http://127.0.0.1:11434", "box": "http://box:11434", "http://box": "http://box:80"} {
		t.Setenv("OLLAMA_HOST", value)
		if got := newRemote(envconfig.Host(), "").address; got != want {
			t.Errorf("OLLAMA_HOST=%s means %s, want %s", value, got, want)
		}
	}
}
