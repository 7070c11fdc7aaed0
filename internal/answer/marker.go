package answer

import (
	"iter"
	"regexp"
	"strings"
)

// markerKind is a way to say that an answer follows.
type markerKind uint8

const (
	box      markerKind = iota + 1 // \boxed{
	tag                            // <answer>
	hashes                         // ####
	heading                        // "Answer:", "A:" or "ans ="
	field                          // "answer": in JSON
	sentence                       // "the answer is"
)

// A mark is a marker, from text[at], and the span that it applies to, from text[from].
type mark struct {
	kind     markerKind
	at, from int
	span     string
}

var (
	colon      = regexp.MustCompile(`^[*_"]* ?[:=：]`)
	verb       = regexp.MustCompile(`(?i)^(?: (?:to|for) [^\n.]{1,40}?)? (?:is|(?:would|should|must|will) be)\b`)
	checking   = regexp.MustCompile(`\b(?:check|verify|confirm|test)(?:ing)? (?:the|our|my|this|your) $`)
	subjects   = []string{"the", "my", "our", "final", "correct", "so", "right", "best"}
	loneNumber = regexp.MustCompile(`^\W*\d[\d,./]*\W*$`)
	denial     = regexp.MustCompile(`^not\b`)
)

// Marked returns the last answer that reply marks as one: by "Answer:", "the
// answer is", \boxed{}, #### or an <answer> tag.
func Marked(reply string) (string, bool) {
	for m := range marks(visible(reply)) {
		return m.span, true
	}
	return "", false
}

// marks yields those of text that have a span, last first. It searches by hand from
// the end, as a regular expression over the whole reply would take most of grading's time.
func marks(text string) iter.Seq[mark] {
	return func(yield func(mark) bool) {
		for at, tried := len(text)-1, 0; at >= 0 && tried < maxMarkers; at-- {
			if c := text[at]; c != '\\' && c != '#' && c|' ' != 'a' {
				continue
			}
			kind, length := markerAt(text[:at], text[at:min(len(text), at+64)])
			if kind == 0 {
				continue
			}
			tried++
			from := at + length
			if span := trim(spanAfter(kind, text[from:min(len(text), from+maxSpan)])); span != "" && !yield(mark{kind, at, from, span}) {
				return
			}
		}
	}
}

// markerAt returns the kind and length of the marker that s opens with, or zeros.
func markerAt(before, s string) (markerKind, int) {
	switch {
	case strings.HasPrefix(s, `\boxed`):
		return box, len(`\boxed`)
	case strings.HasPrefix(s, `\fbox`):
		return box, len(`\fbox`)
	case strings.HasPrefix(s, "####"):
		return hashes, len("####")
	case len(s) < 2 || s[0]|' ' != 'a' || before != "" && isLetter(before[len(before)-1]):
		return 0, 0
	case s[1] == ':' && (before == "" || before[len(before)-1] == '\n'):
		return heading, len("A:")
	case !hasPrefixFold(s, "ans"):
		return 0, 0
	case !hasPrefixFold(s, "answer"):
		if rest, ok := strings.CutPrefix(strings.TrimPrefix(s[len("ans"):], " "), "="); ok {
			return heading, len(s) - len(rest)
		}
		return 0, 0
	}
	const n = len("answer")
	rest := s[n:]
	if strings.HasSuffix(before, "<") && strings.HasPrefix(rest, ">") {
		return tag, n + 1
	}
	line := strings.ToLower(before[max(0, len(before)-32):])
	line = strings.TrimLeft(line[strings.LastIndexByte(line, '\n')+1:], "#* ")
	if checking.MatchString(line) {
		return 0, 0
	}
	if end := colon.FindString(rest); strings.HasPrefix(end, `"`) {
		return field, n + len(end)
	} else if end != "" {
		return heading, n + len(end)
	}
	if after, _, _ := strings.Cut(rest, "\n"); strings.Trim(after, "* ") == "" && (line == "" || line == "final ") {
		return heading, n + len(after)
	}
	named := line == ""
	for _, subject := range subjects {
		opening, ok := strings.CutSuffix(line, subject+" ")
		named = named || ok && (opening == "" || !isLetter(opening[len(opening)-1]))
	}
	if end := verb.FindString(rest); named && end != "" {
		return sentence, n + len(end)
	}
	return 0, 0
}

func isLetter(c byte) bool { return 'a' <= c|' ' && c|' ' <= 'z' }

func hasPrefixFold(s, prefix string) bool {
	return len(s) >= len(prefix) && strings.EqualFold(s[:len(prefix)], prefix)
}

// spanAfter returns the part of rest that the marker before it applies to.
func spanAfter(kind markerKind, rest string) string {
	opened := strings.TrimLeft(rest, " \t\n:*_")
	switch kind {
	case tag:
		span, _, _ := strings.Cut(rest, "</")
		return span
	case box:
		if inner, ok := strings.CutPrefix(opened, "{"); ok {
			return braced(inner)
		}
		return opened[:max(0, strings.IndexAny(opened, "$ \n"))]
	case hashes: // also a Markdown heading, when text follows
		line, more, _ := strings.Cut(rest, "\n")
		if strings.TrimSpace(more) != "" && !loneNumber.MatchString(line) {
			return ""
		}
		return line
	case field:
		if inner, ok := strings.CutPrefix(opened, `"`); ok {
			span, _, _ := strings.Cut(strings.ReplaceAll(inner, `\"`, "'"), `"`)
			return strings.ReplaceAll(span, `\\`, `\`)
		}
		rest, _, _ = strings.Cut(rest, `, "`)
		rest, _, _ = strings.Cut(rest, "}")
	}
	for _, display := range [][2]string{{`\[`, `\]`}, {"$$", "$$"}} { // may take several lines
		if inner, ok := strings.CutPrefix(opened, display[0]); ok {
			if span, _, closed := strings.Cut(inner, display[1]); closed {
				return span
			}
		}
	}
	for line := range strings.Lines(rest) {
		if strings.Trim(line, " \t\n:*_`$\\[") != "" {
			if kind == sentence && denial.MatchString(trim(line)) {
				return ""
			}
			return line
		}
	}
	return ""
}

// braced returns s up to the brace that closes one opened before it, or "" if none does.
func braced(s string) string {
	depth := 1
	for i := 0; i < len(s); i++ {
		switch s[i] {
		case '\\':
			i++
		case '{':
			depth++
		case '}':
			if depth--; depth == 0 {
				return s[:i]
			}
		}
	}
	return ""
}
