package executor

import (
	"regexp"
	"slices"
)

// turnMarker matches the spellings of control tokens in the chat templates of ChatML, Llama,
// Phi, gpt-oss, DeepSeek, Gemma and Mistral.
var turnMarker = regexp.MustCompile(`<[|｜][\w▁]+[|｜]>|<(?:start|end)_of_turn>|\[/?(?:INST|SYSTEM_PROMPT)\]`)

// remoteMessages puts a space inside each such marker. A server tokenizes its template's
// output as a whole, so it would take a marker in a task or a reply for the end of a turn.
func (r Request) remoteMessages() []Message {
	messages := slices.Clone(r.Messages)
	for i, m := range messages {
		messages[i].Content = turnMarker.ReplaceAllStringFunc(m.Content, func(marker string) string { return marker[:1] + " " + marker[1:] })
	}
	return messages
}
