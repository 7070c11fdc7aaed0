package actions

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// usage shows the one-line form of each edit.
var usage = map[Kind]string{
	Add: "add Op", Parallel: "parallel Op Op", Conditional: "if Check Op", Loop: "loop 2 Op Op",
	Delete: "delete ID", Modify: "modify ID Op", SetPrompt: "prompt ID TEXT", Finish: "finish",
}

var keywords = []string{"add", "parallel", "if", "loop", "delete", "modify", "prompt", "finish"}

// Reserved reports whether a word means something in an action, and so cannot name
// an operator.
func Reserved(word string) bool {
	word = strings.ToLower(word)
	return slices.Contains(keywords, word) || word == At || word == Default || word == Done || word == Think
}

// Parse reads the first action of a turn, in either form. The operators are the
// valid names. Reflection before the action is skipped. Errors are of type [*Error].
func Parse(text string, operators []string) (Action, error) {
	if err := checkSize(text); err != nil {
		return Action{}, err
	}
	p := parser{text, operators}
	start := skipReflection(text, strings.EqualFold)
	action, err := p.oneLine(start)
	if err == nil {
		return action, nil
	}
	// Prose before a tagged action may well open with a keyword.
	fields, tagErr := scanTags(text, start)
	if tagErr != nil {
		return Action{}, tagErr
	}
	if _, ok := fields["action"]; ok {
		return p.tagged(fields)
	}
	return Action{}, err
}

// ParsePrompt reads the reply in a prompt turn: "default", which gives the empty
// string, or an instruction, which may follow the word "prompt" or stand in a
// <prompt> tag. An edit in its place is an error, since it was not meant for the executor.
func ParsePrompt(text string, operators []string) (string, error) {
	if err := checkSize(text); err != nil {
		return "", err
	}
	// "Think step by step" is a likely prompt, so here reflection is lower case only.
	start := skipReflection(text, func(a, b string) bool { return a == b && strings.Contains(text, "\n") })
	rest := strings.TrimSpace(text[start:])
	lead := firstWord(rest)
	switch {
	case rest == "":
		return "", ErrorAt(text, start, "want a prompt or %s, found nothing", Default)
	case strings.EqualFold(lead, string(SetPrompt)):
		return instruction(rest[len(lead):]), nil
	case strings.EqualFold(rest, Default):
		return "", nil
	}
	fields, _ := scanTags(text, start) // what is not well-formed tags is plain text
	if prompt, ok := fields["prompt"]; ok {
		return instruction(prompt.text), nil
	}
	if _, err := Parse(rest, operators); err == nil {
		return "", ErrorAt(text, start, "want a prompt or %s, found an action", Default)
	}
	return instruction(rest), nil
}

func checkSize(text string) error {
	if len(text) > MaxBytes {
		return ErrorAt(text, 0, "the turn is over %d bytes; shorten it", MaxBytes)
	}
	return nil
}

// instruction tidies the text of a prompt.
func instruction(text string) string {
	text = strings.TrimSpace(strings.ToValidUTF8(text, ""))
	if strings.EqualFold(text, Default) {
		return ""
	}
	return text
}

func firstWord(text string) string {
	if end := strings.IndexFunc(text, unicode.IsSpace); end >= 0 {
		return text[:end]
	}
	return text
}

// skipReflection returns the offset of what follows any thinking tags and one line
// whose first word is the same as [Think].
func skipReflection(text string, same func(a, b string) bool) int {
	at, thought := 0, false
	for {
		rest := strings.TrimLeftFunc(text[at:], unicode.IsSpace)
		at = len(text) - len(rest)
		if open, ok := tagAt(text, at); ok && open.thinking() && !open.closing {
			at = closingTag(text, open).end
		} else if !thought && same(firstWord(rest), Think) {
			_, rest, _ = strings.Cut(rest, "\n")
			at, thought = len(text)-len(rest), true
		} else {
			return at
		}
	}
}

// span is a piece of the turn and its offset. An empty one marks where something is missing.
type span struct {
	text string
	at   int
}

func (s span) is(keyword string) bool { return strings.EqualFold(s.text, keyword) }

// next splits off the first word. Commas, semicolons and brackets separate words too.
func (s span) next() (word, rest span) {
	separates := func(r rune) bool { return unicode.IsSpace(r) || r == ',' || r == ';' || r == '[' || r == ']' }
	text := strings.TrimLeftFunc(s.text, separates)
	at := s.at + len(s.text) - len(text)
	end := strings.IndexFunc(text, separates)
	if end < 0 {
		end = len(text)
	}
	return span{text[:end], at}, span{text[end:], at + end}
}

// parser holds what both forms need to resolve words and report errors.
type parser struct {
	text      string
	operators []string
}

func (p parser) want(what string, found span, kind Kind) error {
	return ErrorAt(p.text, found.at, "want %s, found %s; write %q", what, Quote(found.text), usage[kind])
}

// oneLine parses the line that begins at start. Only a prompt runs on past its end.
func (p parser) oneLine(start int) (a Action, err error) {
	line, _, _ := strings.Cut(p.text[start:], "\n")
	word, rest := span{line, start}.next()
	a = Action{Kind: Kind(strings.ToLower(word.text)), Position: Append}
	switch a.Kind {
	case Add, Parallel, Conditional, Finish:
	case Loop:
		word, rest = rest.next()
		a.Count, err = p.number(word, "a count", a.Kind)
	case Delete, Modify, SetPrompt:
		word, rest = rest.next()
		a.Target, err = p.target(word, a.Kind)
	case "":
		err = p.want("an action", word, Add)
	default:
		if !slices.Contains(p.operators, word.text) {
			return Action{}, ErrorAt(p.text, word.at, "%s", Unknown("action", word.text, keywords))
		}
		if more, _ := rest.next(); more.text != "" {
			return Action{}, p.want("an action", word, Add)
		}
		a.Kind, rest = Add, word // an operator's name alone
	}
	if err != nil {
		return Action{}, err
	}
	if a.Kind == SetPrompt {
		a.Prompt = instruction(p.text[rest.at:])
		return a, nil
	}
	if a.Operators, rest, err = p.list(rest, a.Kind); err != nil {
		return Action{}, err
	}
	if word, after := rest.next(); word.is(At) && a.Inserts() {
		word, rest = after.next()
		if a.Position, err = p.number(word, "a position", a.Kind); err != nil {
			return Action{}, err
		}
	}
	return a, p.end(rest, a.Kind)
}

// list reads as many operator names as an edit of this kind takes.
func (p parser) list(s span, kind Kind) (names []string, rest span, err error) {
	least, most := 0, 0
	switch kind {
	case Add, Modify:
		least, most = 1, 1
	case Conditional:
		least, most = 2, 3
	case Parallel:
		least, most = 2, MaxBytes
	case Loop:
		least, most = 1, MaxBytes
	}
	for len(names) < most {
		word, after := s.next()
		if word.text == "" || word.is(At) || word.is(Done) {
			if len(names) < least {
				return nil, s, p.want("an operator", word, kind)
			}
			if word.is(Done) && kind == Conditional {
				s = after
			}
			break
		}
		i := slices.Index(p.operators, word.text)
		if i < 0 {
			return nil, s, ErrorAt(p.text, word.at, "%s", Unknown("operator", word.text, p.operators))
		}
		names, s = append(names, p.operators[i]), after
	}
	return names, s, nil
}

func (p parser) end(rest span, kind Kind) error {
	if word, _ := rest.next(); word.text != "" {
		return p.want("no more", word, kind)
	}
	return nil
}

func (p parser) number(word span, what string, kind Kind) (int, error) {
	n, err := strconv.ParseUint(word.text, 10, 31)
	if err != nil {
		return 0, p.want(what, word, kind)
	}
	return int(n), nil
}

// target reads "4", "node_4" or "node_2_p0".
func (p parser) target(word span, kind Kind) (Target, error) {
	id, place, _ := strings.Cut(strings.TrimPrefix(strings.ToLower(word.text), "node_"), "_")
	n, err := strconv.ParseUint(id, 10, 31)
	if err != nil || len(place) > len("false") || strings.Trim(place, "abcdefghijklmnopqrstuvwxyz0123456789") != "" {
		return Target{}, p.want("an id", word, kind)
	}
	return Target{int(n), place}, nil
}
