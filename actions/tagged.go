package actions

import (
	"slices"
	"strings"
	"unicode"
)

// defaultCount is how often a tagged loop runs if it does not say.
const defaultCount = 3

var (
	thinkingTags = []string{"think", "reasoning", "thought"}
	fieldTags    = []string{
		"action", "operator", "operators", "position", "structure", "condition",
		"true", "false", "count", "target", "prompt", "answer",
	}
	taggedActions = []string{"add", "delete", "modify", "set_prompt", "finish"}
	structures    = []string{"parallel", "conditional", "loop"}
)

// tag is <name>, </name>, [name] or [/name], at text[start:end].
type tag struct {
	name       string
	closing    bool
	start, end int
}

func (t tag) thinking() bool { return slices.Contains(thinkingTags, t.name) }

// tagAt reads a known tag that begins at an offset.
func tagAt(text string, at int) (tag, bool) {
	if at == len(text) || text[at] != '<' && text[at] != '[' {
		return tag{}, false
	}
	inside := text[at+1 : min(len(text), at+len("</operators>"))]
	length := strings.IndexAny(inside, ">]")
	if length < 0 {
		return tag{}, false
	}
	name, closing := strings.CutPrefix(strings.ToLower(inside[:length]), "/")
	t := tag{name, closing, at, at + length + 2}
	return t, t.thinking() || slices.Contains(fieldTags, name)
}

// nextTag finds the first tag at or after an offset. If there is none, it returns
// a nameless one at the end of the text.
func nextTag(text string, at int) tag {
	for ; at < len(text); at++ {
		if t, ok := tagAt(text, at); ok {
			return t
		}
	}
	return tag{start: len(text), end: len(text)}
}

// closingTag finds the tag that closes open, whatever lies between.
func closingTag(text string, open tag) tag {
	t := nextTag(text, open.end)
	for t.name != "" && (t.name != open.name || !t.closing) {
		t = nextTag(text, t.end)
	}
	return t
}

// scanTags collects the fields of the first action, skipping thinking and fenced code.
func scanTags(text string, at int) (map[string]span, error) {
	const fence = "```"
	fields := map[string]span{}
	for at < len(text) {
		if strings.HasPrefix(text[at:], fence) {
			_, rest, _ := strings.Cut(text[at+len(fence):], fence)
			at = len(text) - len(rest)
			continue
		}
		open, ok := tagAt(text, at)
		_, seen := fields[open.name]
		switch {
		case !ok:
			at++
		case open.thinking() && open.closing: // the chat template opened it
			clear(fields)
			at = open.end
		case open.thinking():
			at = closingTag(text, open).end
		case seen && open.name == "action" && !open.closing:
			return fields, nil
		case open.closing:
			return nil, ErrorAt(text, at, "</%s> closes nothing; open it with <%[1]s>", open.name)
		case seen:
			return nil, ErrorAt(text, at, "a second <%s>; give one", open.name)
		default:
			end := nextTag(text, open.end)
			if open.name == "prompt" || open.name == "answer" { // free text
				end = closingTag(text, open)
			}
			if end.name != open.name || !end.closing {
				return nil, ErrorAt(text, end.start, "want </%s>, found %s", open.name, Quote(text[end.start:end.end]))
			}
			value := strings.TrimLeftFunc(text[open.end:end.start], unicode.IsSpace)
			fields[open.name] = span{strings.TrimSpace(value), end.start - len(value)}
			at = end.end
		}
	}
	return fields, nil
}

// tagged builds the action that a set of fields describes.
func (p parser) tagged(fields map[string]span) (a Action, err error) {
	verb := fields["action"]
	// Each of these helpers keeps the first error.
	field := func(name string) span {
		s, ok := fields[name]
		if (!ok || s.text == "" && name != "prompt") && err == nil {
			err = ErrorAt(p.text, verb.at, "this action needs <%s>...</%[1]s>", name)
		}
		return s
	}
	operators := func(name string, kind Kind) {
		if s := field(name); err == nil {
			var names []string
			if names, s, err = p.list(s, kind); err == nil {
				a.Operators, err = append(a.Operators, names...), p.end(s, a.Kind)
			}
		}
	}
	target := func() {
		if s := field("target"); err == nil {
			a.Target, err = p.target(s, a.Kind)
		}
	}
	number := func(name string, absent int) (n int) {
		if fields[name].text == "" || err != nil {
			return absent
		}
		n, err = p.number(fields[name], "a "+name, a.Kind)
		return n
	}

	field("action")
	switch structure := fields["structure"]; {
	case err != nil:
	case verb.is("finish"):
		a.Kind = Finish
	case verb.is("delete"):
		a.Kind = Delete
		target()
	case verb.is("modify"):
		a.Kind = Modify
		target()
		operators("operator", Modify)
	case verb.is("set_prompt"):
		a.Kind = SetPrompt
		target()
		a.Prompt = instruction(field("prompt").text)
	case !verb.is("add"):
		err = ErrorAt(p.text, verb.at, "%s", Unknown("action", verb.text, taggedActions))
	case structure.text == "":
		a.Kind = Add
		operators("operator", Add)
	case structure.is("parallel"):
		a.Kind = Parallel
		operators("operators", Parallel)
	case structure.is("loop"):
		a.Kind = Loop
		operators("operators", Loop)
		a.Count = min(max(number("count", defaultCount), 1), MaxCount)
	case structure.is("conditional"):
		a.Kind = Conditional
		operators("condition", Add)
		operators("true", Add)
		if passed := fields["false"]; passed.text != "" && !passed.is(Done) {
			operators("false", Add)
		}
	default:
		err = ErrorAt(p.text, structure.at, "%s", Unknown("structure", structure.text, structures))
	}
	a.Position = Append
	if a.Inserts() {
		a.Position = number("position", Append)
	}
	return a, err
}
