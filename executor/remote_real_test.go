//go:build real

package executor

import (
	"errors"
	"strings"
	"testing"

	"flowcanvas/executor/ollamatest"
)

func TestRealOllamaThroughBothAPIs(t *testing.T) {
	ollamatest.Serve(t, 512)

	eachRemote(t, func(t *testing.T, k remoteKind) {
		e, err := k.open(t.Context(), "smol")
		if err != nil {
			t.Fatal(err)
		}
		ask := func(text string, maxTokens int, until string) Reply {
			reply, err := e.Complete(t.Context(), Request{Messages: []Message{{"user", text}}, MaxTokens: maxTokens, Until: until})
			if err != nil {
				t.Fatal(err)
			}
			t.Logf("%+v", reply)
			return reply
		}
		// The model's own template gives this prompt 37 tokens.
		const capital = "What is the capital of France?"
		if r := ask(capital, 8, ""); !strings.Contains(r.Text, "Paris") || r.PromptTokens != 37 {
			t.Error("wrong answer or count")
		}
		if r := ask(capital, 2, ""); !r.Truncated || r.OutputTokens != 2 {
			t.Error("it was not truncated")
		}
		r := ask("Write a Python function that adds two numbers. Give only code.", 16, `\n`)
		if strings.Count(r.Text, "\n") != 1 || r.Truncated || r.PromptTokens < 37 {
			t.Error("it did not end at the first line")
		}
		if _, err := e.Complete(t.Context(), question(strings.Repeat("word ", 600))); !errors.Is(err, ErrTooLong) {
			t.Errorf("a long prompt gave %v", err)
		}
	})
}
