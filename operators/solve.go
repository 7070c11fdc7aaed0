package operators

import (
	"context"
	"regexp"
	"strings"

	"flowcanvas/datasets"
	"flowcanvas/internal/answer"
	"flowcanvas/internal/sandbox"
)

const (
	programAttempts = 3
	briefWords      = 5 // an unmarked reply of at most this many words is itself the answer
)

var (
	demonstration = regexp.MustCompile(`(?s)^(.*?def .*?)\n` + usage)
	optionLabel   = regexp.MustCompile(`(?:^|\s)\(?([A-Ja-j])(?: ?\)|\. )`)
	// price is a slip that small models make in Python: a dollar sign on a number.
	price = regexp.MustCompile(`\$(\d)`)
	// lastResult finds what a script that prints nothing computed last.
	lastResult = regexp.MustCompile(`(?m)^(?:def (\w+\(\))|(\w+) [-+*/]?= )`)
)

// planner returns an operator that writes notes with the given prompt.
func planner(p prompt) runFunc {
	return func(ctx context.Context, c Call) (Value, error) {
		reply, err := c.ask(ctx, p)
		out := c.Input
		out.Notes = strings.TrimSpace(reply.Text)
		return out, err
	}
}

func reason(ctx context.Context, c Call) (Value, error) {
	return c.write(ctx, c.solving(reasonPrompt), hints(c.Input.Notes))
}

func answerBriefly(ctx context.Context, c Call) (Value, error) {
	return c.write(ctx, c.solving(briefPrompt), hints(c.Input.Notes))
}

// program writes the code that a code task asks for, and a script for any other. It
// tries again, with a fresh sample, if the code crashes.
func program(ctx context.Context, c Call) (out Value, err error) {
	for range programAttempts {
		if c.Problem.Kind == datasets.Code {
			out, err = c.runnableCode(ctx)
		} else {
			out, err = c.script(ctx)
		}
		if err != nil || out.Failure == "" {
			break
		}
	}
	return out, err
}

func hints(text string) string {
	if text == "" {
		return ""
	}
	return "Hints:\n" + text
}

// write asks for a solution: in one call, unless the reply lacks a label that it needs.
func (c Call) write(ctx context.Context, p prompt, parts ...string) (Value, error) {
	reply, err := c.ask(ctx, p, parts...)
	if err != nil {
		return Value{}, err
	}
	out := solution(c.Problem, reply.Text)
	if c.Problem.Kind == datasets.Label && out.Answer == "" && out.Text != "" {
		return c.withLabel(ctx, out)
	}
	if reply.Truncated && out.Answer == "" {
		out.Failure = "the reply was cut off at its token limit"
	}
	return out, nil
}

// solution wraps text, with its code or its short answer where that is plain to see.
func solution(p datasets.Problem, text string) Value {
	if strings.TrimSpace(text) == "" {
		return Value{Failure: "the reply was empty"}
	}
	if p.Kind == datasets.Code {
		code := p.Extract(text)
		if m := demonstration.FindStringSubmatch(code); m != nil && p.Form == datasets.Function {
			code = strings.TrimSpace(m[1])
			text = code
		}
		return Value{Text: text, Code: code}
	}
	text = withLetter(p, strings.TrimSpace(text))
	out := Value{Text: text}
	if _, marked := answer.Marked(text); marked || p.Kind == datasets.Label || len(strings.Fields(text)) <= briefWords {
		out.Answer = p.Extract(text)
	}
	return out
}

// withLetter ends an answer that quotes one of a choice's options with that option's
// letter. Small models know the right words far more often than their letter.
func withLetter(p datasets.Problem, text string) string {
	if p.Kind != datasets.Choice {
		return text
	}
	words := func(s string) string { return strings.Trim(optionLabel.ReplaceAllString(s, " "), " \r\n,.") }
	said := words(answer.Short(text))
	options := optionLabel.Split(p.Text, -1)
	for i, label := range optionLabel.FindAllStringSubmatch(p.Text, -1) {
		option, _, _ := strings.Cut(options[i+1], "\n")
		if letter := strings.ToUpper(label[1]); said != "" && strings.EqualFold(said, words(option)) && p.Extract(text) != letter {
			return text + "\nAnswer: " + letter
		}
	}
	return text
}

func (c Call) runnableCode(ctx context.Context) (Value, error) {
	out, err := c.write(ctx, c.solving(briefPrompt), hints(c.Input.Notes))
	if err == nil {
		out = mend(c.Problem, out)
		out.Failure, err = c.runCode(ctx, out, false)
	}
	return out, err
}

// script asks for a program and runs it. Its last line of output is the answer.
func (c Call) script(ctx context.Context) (Value, error) {
	reply, err := c.ask(ctx, c.solving(scriptPrompt), hints(c.Input.Notes))
	if err != nil {
		return Value{}, err
	}
	code := price.ReplaceAllString(answer.Code(reply.Text, ""), "$1")
	if all := lastResult.FindAllStringSubmatch(code, -1); all != nil && !strings.Contains(code, "print(") {
		code += "\nprint(" + strings.Join(all[len(all)-1][1:], "") + ")"
	}
	result, err := c.Run(ctx, sandbox.Program{Code: code, Main: true, Timeout: codeTimeout})
	if err != nil {
		return Value{}, err
	}
	out := Value{Code: code}
	printed := withLetter(c.Problem, clip(lastLine(result.Stdout)))
	switch found := c.Problem.Extract(printed); {
	case !result.Finished:
		out.Failure = "the program failed: " + result.Error
	case !wellFormed(c.Problem, found):
		out.Failure = "the program printed no answer"
	default:
		out.Text, out.Answer = printed, found
	}
	return out, nil
}

func lastLine(s string) string {
	s = strings.TrimSpace(s)
	return s[strings.LastIndexByte(s, '\n')+1:]
}

// clip shortens text that a program controls, before it reaches a prompt.
func clip(s string) string {
	const limit = 300
	if len(s) <= limit {
		return s
	}
	return strings.ToValidUTF8(s[:limit], "") + "…"
}

// brief reports whether v is a bare answer, with no working.
func (v Value) brief() bool { return v.Text != "" && len(strings.Fields(v.Text)) <= briefWords }
