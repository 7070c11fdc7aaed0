package server

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"flowcanvas/datasets"
)

// chatRequest is what counts of a request for a chat completion. The workflow decides how
// replies are sampled and how long they are, so those settings are ignored.
type chatRequest struct {
	Model         string
	Messages      []chatMessage
	Stream        bool
	StreamOptions struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
	Metadata struct {
		ProblemType string `json:"problem_type"`
	}
	// What a workflow cannot do is refused, since a client would misread the reply.
	N              int
	ToolChoice     any                   `json:"tool_choice"`
	ResponseFormat struct{ Type string } `json:"response_format"`
}

type chatMessage struct {
	Role    string
	Content chatContent
}

// chatContent is text, which may come as a list of parts.
type chatContent string

func (c *chatContent) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*string)(c)) == nil {
		return nil
	}
	var parts []struct{ Type, Text string }
	if json.Unmarshal(data, &parts) != nil {
		return errors.New("a message's content must be text, or a list of text parts")
	}
	texts := make([]string, len(parts))
	for i, part := range parts {
		if texts[i] = part.Text; part.Type != "text" {
			return fmt.Errorf("a workflow reads only text, and a message has a part of type %.40q", part.Type)
		}
	}
	*c = chatContent(strings.Join(texts, "\n"))
	return nil
}

// read decodes a request and poses its task.
func (r *chatRequest) read(body []byte, reading datasets.FileOptions) (task datasets.Task, err error) {
	err = json.Unmarshal(body, r)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return task, fmt.Errorf("%s cannot be a JSON %s", strings.ToLower(cmp.Or(wrong.Field, "the body")), wrong.Value)
	}
	last := len(r.Messages) - 1
	switch {
	case errors.As(err, new(*json.SyntaxError)):
		return task, fmt.Errorf("the body is not JSON: %w", err)
	case err != nil:
		return task, err
	case last < 0 || r.Messages[last].Role != "user":
		return task, errors.New("messages must end with one from the user")
	case r.N > 1:
		return task, errors.New("a workflow gives one answer, so n must be 1")
	case r.ToolChoice != nil && r.ToolChoice != "auto" && r.ToolChoice != "none":
		return task, errors.New("a workflow calls no tools, so tool_choice must be auto or none")
	case r.ResponseFormat.Type != "" && r.ResponseFormat.Type != "text":
		return task, errors.New("a workflow answers in plain text, so response_format must be text")
	case r.Metadata.ProblemType != "":
		if reading.Kind, err = datasets.ParseKind(r.Metadata.ProblemType); err != nil {
			return task, fmt.Errorf("metadata.problem_type: %w", err)
		}
	}
	reading.Instruction = preamble(reading.Instruction, r.Messages[:last])
	if len(reading.Instruction)+len(r.Messages[last].Content) > maxProblemBytes {
		return task, fmt.Errorf("the messages hold over %d bytes", maxProblemBytes)
	}
	return datasets.Pose(string(r.Messages[last].Content), reading)
}

// preamble is what goes before the problem: the instructions as they are, and the earlier turns by role.
func preamble(instruction string, earlier []chatMessage) string {
	lines := []string{instruction}
	for _, m := range earlier {
		switch {
		case m.Role == "system" || m.Role == "developer":
			lines = append(lines, string(m.Content))
		case m.Content != "":
			lines = append(lines, m.Role+": "+string(m.Content))
		}
	}
	return strings.Join(lines, "\n")
}
