package executor

import (
	"errors"
	"net/http"
	"strings"
	"testing"
)

func TestOpenAILearnsWhatTheModelRefuses(t *testing.T) {
	e, server := openAIKind.start(t,
		respond(400, `{"error":{"message":"Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."}}`),
		respond(400, `{"error":{"code":"unsupported_value","message":"'temperature' does not support 0"}}`),
		respond(200, openAIKind.good), respond(200, openAIKind.good), respond(400, "no max_completion_tokens either"))
	wantReply(t, e, question("2+2"), goodReply)
	wantReply(t, e, question("2+2"), goodReply)
	if _, err := e.Complete(t.Context(), question("2+2")); err == nil {
		t.Error("the last refusal was not reported")
	}
	var got []string
	for _, request := range server.seen() {
		got = append(got, request.Get("{seed,temperature,max_tokens,max_completion_tokens}").Raw)
	}
	want := `{"seed":0,"temperature":0,"max_tokens":16}{"seed":0,"temperature":0,"max_completion_tokens":16}` +
		strings.Repeat(`{"seed":0,"max_completion_tokens":16}`, 3)
	if strings.Join(got, "") != want {
		t.Errorf("sent %s", got)
	}
}

func TestOpenAIReplyShapes(t *testing.T) {
	for _, c := range []struct {
		message, reason, text string
		truncated             bool
	}{
		{`"content":null`, "stop", "", false},
		{`"content":"4 and"`, "length", "4 and", true},
		{`"content":"Answer: 4\nand"`, "length", "Answer: 4\n", false},
		{`"content":[{"type":"thinking","text":"5"},{"type":"text","text":"4"},{"type":"text","text":"2"}]`, "stop", "42", false},
		{`"content":null,"reasoning_content":"4"`, "length", "", true},
		{`"content":"4","reasoning":"5"`, "stop", "4", false},
		{`"content":"\n<think>Answer: 5\n</think>\n\n  4"`, "stop", "  4", false},
		{`"content":"5?</think>4"`, "stop", "4", false},
		{`"content":"<think>Answer: 4\n"`, "length", "", true},
		{`"content":"Use <think> and </think>."`, "stop", "Use <think> and </think>.", false},
	} {
		e, _ := openAIKind.start(t, respond(200, `{"choices":[{"message":{`+c.message+`},"finish_reason":"`+c.reason+
			`"}],"usage":{"prompt_tokens":9,"completion_tokens":2}}`))
		req := question("2+2")
		req.Until = `Answer.*\n`
		wantReply(t, e, req, Reply{Text: c.text, PromptTokens: 9, OutputTokens: 2, Truncated: c.truncated})
	}
}

func TestOpenAIWithoutUsageIsNotFree(t *testing.T) {
	e, _ := openAIKind.start(t, respond(200, `{"choices":[{"message":{"content":"It is 4."}}]}`))
	wantReply(t, e, question("What is 2+2?"), Reply{Text: "It is 4.", PromptTokens: 3, OutputTokens: 2})
}

func TestOpenAINoticesOllamaCuttingThePrompt(t *testing.T) {
	fromOllama := respond(200, `{"system_fingerprint":"fp_ollama",`+openAIKind.good[1:])
	long := question(strings.Repeat("word ", 1000))
	e, _ := openAIKind.start(t, fromOllama, respond(400, `{"error":"the input length exceeds the context length"}`))
	if _, err := e.Complete(t.Context(), long); !errors.Is(err, ErrTooLong) {
		t.Error(err)
	}
	e, _ = openAIKind.start(t, fromOllama, respond(404, ""))
	wantReply(t, e, long, goodReply)
}

func TestOpenAIKeepsSecrets(t *testing.T) {
	server := newMockServer(t, func(w http.ResponseWriter, r *http.Request) {
		respond(403, r.URL.Path+" refuses "+r.Header.Get("Authorization"))(w, r)
	})
	t.Setenv("OPENAI_BASE_URL", strings.Replace(server.URL, "//", "//secret:secret@", 1)+"/v1?key=secret")
	e, err := NewOpenAI("tiny")
	if err != nil {
		t.Fatal(err)
	}
	_, err = e.Complete(t.Context(), question("2+2"))
	if want := "openai:tiny at " + server.URL + "/v1: HTTP 403 Forbidden: /v1/chat/completions refuses Bearer [key]"; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}

	t.Setenv("OPENAI_BASE_URL", "")
	if e, err := NewOpenAI("tiny"); err != nil || e.Identity() != "openai:tiny at https://api.openai.com/v1" {
		t.Errorf("by default: %v", err)
	}
	t.Setenv("OPENAI_API_KEY", "")
	for address, want := range map[string]string{"": "OPENAI_API_KEY", "box:8000": "not an address"} {
		t.Setenv("OPENAI_BASE_URL", address)
		if _, err := NewOpenAI("tiny"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", address, err, want)
		}
	}
}
