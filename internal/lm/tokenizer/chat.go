package tokenizer

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ardanlabs/jinja"
	"github.com/ncruces/go-strftime"
)

// quote goes before every byte of a message at which a control token could
// start. It never occurs in UTF-8, so neither message nor template can supply it.
const quote = "\xff"

// templateDate is today for templates that print the date, so that a chat has the
// same tokens every day. It is the default in Llama 3's template.
var templateDate = time.Date(2024, time.July, 26, 0, 0, 0, 0, time.UTC)

// Message is one chat turn. Role is "system", "user" or "assistant".
type Message struct{ Role, Content string }

type chat struct {
	template  template
	variables map[string]jinja.Value
	quoter    *strings.Replacer
	endOfTurn int32
}

// EndOfTurn is the token that the template puts after an assistant's message.
func (t *Tokenizer) EndOfTurn() int32 { return t.endOfTurn }

// Chat tokenizes a conversation and the prompt for the assistant's next turn,
// with thinking turned off.
func (t *Tokenizer) Chat(msgs []Message) ([]int32, error) {
	text, err := t.render(msgs)
	if err != nil {
		return nil, fmt.Errorf("chat template: %w", err)
	}
	return t.encodeRendered(text), nil
}

// NextTurn returns the tokens that follow a sampled EndOfTurn: the separator, the
// user's turn and the prompt for the assistant's next one.
func (t *Tokenizer) NextTurn(user string) ([]int32, error) {
	ids, err := t.afterReply(user)
	if err != nil {
		return nil, fmt.Errorf("chat template: %w", err)
	}
	return ids[1:], nil
}

// afterReply returns EndOfTurn followed by NextTurn's tokens.
func (t *Tokenizer) afterReply(user string) ([]int32, error) {
	const reply = "(the previous reply)"
	text, err := t.render([]Message{{"user", "?"}, {"assistant", reply}, {"user", user}})
	if err != nil {
		return nil, err
	}
	_, rest, _ := strings.Cut(text, reply)
	ids := t.encodeRendered(rest)
	if len(ids) == 0 || !t.IsControl(ids[0]) {
		return nil, unsupported("no special token ends the assistant's turn")
	}
	return ids, nil
}

func (t *Tokenizer) render(msgs []Message) (string, error) {
	if len(msgs) == 0 {
		return "", errors.New("there are no messages")
	}
	list := make([]jinja.Value, len(msgs))
	for i, m := range msgs {
		if m.Role != "system" && m.Role != "user" && m.Role != "assistant" {
			return "", fmt.Errorf("role %q is not system, user or assistant", m.Role)
		}
		list[i] = jinja.NewDict()
		list[i].AsDict().Set("role", jinja.NewString(m.Role))
		list[i].AsDict().Set("content", jinja.NewString(t.quoter.Replace(validUTF8(m.Content))))
	}
	variables := maps.Clone(t.variables)
	variables["messages"] = jinja.NewList(list)
	return t.template.render(variables)
}

// encodeRendered tokenizes the template's output, in which the spelling of a
// control token is that token unless it is quoted.
func (t *Tokenizer) encodeRendered(text string) []int32 {
	ids := make([]int32, 0, len(text)/3+1)
	at := 0
	for _, span := range t.controls.find(text) {
		if before := text[at:span[0]]; !strings.HasSuffix(before, quote) {
			ids = t.appendText(ids, strings.ReplaceAll(before, quote, ""))
			ids = append(ids, t.controls.ids[text[span[0]:span[1]]])
			at = span[1]
		}
	}
	return t.appendText(ids, strings.ReplaceAll(text[at:], quote, ""))
}

func (t *Tokenizer) loadChat(dir string) error {
	config, err := readObject(filepath.Join(dir, "tokenizer_config.json"))
	if err != nil {
		return err
	}
	source := config["chat_template"].Str
	if named := config["chat_template"]; named.IsArray() {
		source = named.Get(`#(name=="default").template`).Str
	}
	if file, err := os.ReadFile(filepath.Join(dir, "chat_template.jinja")); err == nil {
		source = string(file)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if source == "" {
		return errors.New("there is none; use the model's Instruct version")
	}
	// Jinja reads every line ending as a newline, and drops the last.
	source = strings.TrimSuffix(strings.ReplaceAll(source, "\r\n", "\n"), "\n")
	if t.template, err = compileTemplate(source); err != nil {
		return err
	}

	t.variables = map[string]jinja.Value{
		"add_generation_prompt": jinja.NewBool(true),
		"enable_thinking":       jinja.NewBool(false),
		"tools":                 jinja.None(),
		"documents":             jinja.None(),
		"strftime_now":          jinja.NewCallable("strftime_now", formatDate),
	}
	for name, token := range config {
		if token.IsObject() {
			token = token.Get("content")
		}
		if strings.HasSuffix(name, "_token") && token.Str != "" {
			t.variables[name] = jinja.NewString(token.Str)
		}
	}
	var pairs []string
	for spelling := range t.controls.ids {
		if first := spelling[:1]; !slices.Contains(pairs, first) {
			pairs = append(pairs, first, quote+first)
		}
	}
	t.quoter = strings.NewReplacer(pairs...)

	ids, err := t.afterReply("?")
	if err != nil {
		return err
	}
	t.endOfTurn = ids[0]
	return nil
}

func formatDate(args []jinja.Value, _ map[string]jinja.Value) (jinja.Value, error) {
	if len(args) != 1 || !args[0].IsString() {
		return jinja.None(), errors.New("strftime_now takes one format")
	}
	return jinja.NewString(strftime.Format(args[0].AsString(), templateDate)), nil
}
