package answer

import (
	"cmp"
	"regexp"
	"strings"

	"flowcanvas/internal/answer/latex"
)

var (
	// comment opens what a reply says about its answer, rather than the answer.
	comment = regexp.MustCompile(`^(?:[a-z]+ed (?:on|by|in|from|to|using|with)|(?:indeed |also )?(?:correct|right|wrong|incorrect|consistent|valid))\b`)
	// retraction withdraws an answer, and goes on to another.
	retraction = regexp.MustCompile(`(?is)\b(?:wait,? no|no,? wait|made an? (?:mistake|error)|correction:|actually,? it(?: i|')s|that(?: i|')s (?:wrong|incorrect))\b.*\d`)
	// joiner is all that stands between two boxes that are parts of one answer.
	joiner      = regexp.MustCompile(`^(?:[\s$,;]|\\[()\[\], ]|\\q?quad|\\text ?\{|\}|\band\b|\bor\b)+(?:\\?[a-z]+(?:_\w)? ?= ?)?$`)
	conjunction = regexp.MustCompile(`(?:^|[^\\])[,;]|and|or|^[ $}]*$`)
)

// Math returns the answer that reply finally gives to a math problem: the last
// marked one, or else the last number or formula. A number comes without its
// currency, unit or markup. It is empty if there is none.
func Math(reply string) string { return Bare(Stated(reply, "")) }

// Stated is [Math] with the unit and the variable that the reply gives, if any. The
// problem, which may be empty, helps to tell the answer from numbers that repeat it.
func Stated(reply, problem string) string {
	text := visible(reply)
	words, oneWord := "", false // a marked answer with no number, and whether it is as plain as "Tuesday"
	for m := range marks(text) {
		if m.kind == box {
			return orCandidates(formulaValue(boxes(text, m)), lineOf(text, m))
		}
		if m.kind == sentence && comment.MatchString(m.span) || opensSolution(text, m) {
			continue
		}
		if got, ok := sentenceValue(m.span, problem); ok {
			if after := text[m.from:]; len(after) > len(got)+len("no wait") && retraction.MatchString(after[:min(len(after), maxSpan)]) {
				break
			}
			return orCandidates(got, lineOf(text, m))
		} else if words == "" {
			words, oneWord = got, !strings.Contains(got, " ") && !strings.ContainsAny(text[m.from:], digits)
		}
	}
	if oneWord {
		return words
	}
	if short := trim(strings.TrimRight(text, "! \n")); len(short) <= maxSpan && !strings.Contains(short, "\n") && !proseWord.MatchString(short) && latex.IsMath(short) {
		return unwrap(short)
	}
	for rest := text; rest != ""; {
		start := strings.LastIndexByte(rest, '\n') + 1
		line := rest[max(start, len(rest)-maxSpan):]
		if got := lastValue(line, problem); got != "" {
			return cmp.Or(bulleted(rest), orCandidates(got, line))
		}
		rest = rest[:max(0, start-1)]
	}
	if words == "" && len(text) <= maxSpan && !strings.ContainsAny(text, digits) {
		if got, ok := sentenceValue(trim(text), problem); ok || !strings.Contains(got, " ") {
			return got
		}
	}
	return words
}

// boxes returns what is in the last box, and in those that are listed just before it.
func boxes(text string, last mark) string {
	listed := last.span
	text = text[max(0, last.at-maxSpan):last.at]
	end := len(text)
	for m := range marks(text) {
		_, between, _ := strings.Cut(text[min(m.from, end):end], m.span)
		if m.kind != box || !joiner.MatchString(between) || !conjunction.MatchString(between) || latex.Equal(m.span, last.span) {
			break
		}
		listed, end = m.span+", "+listed, m.at
	}
	return listed
}

// opensSolution reports whether m is an "Answer:" that has the whole working after it.
func opensSolution(text string, m mark) bool {
	if m.kind != heading || strings.Trim(text[:m.at], " \n*#") != "" || len(proseWord.FindAllStringIndex(m.span, 3)) < 3 {
		return false
	}
	_, rest, _ := strings.Cut(text[m.from:], m.span)
	return isLetter(m.span[0]) && strings.ContainsAny(rest, digits)
}

// SameMath reports whether got, as [Math] or [Stated] returns it, has the value of
// the reference want, which may itself be a worked solution that marks its answer.
func SameMath(got, want string) bool {
	if got == want {
		return got != ""
	}
	if _, ok := Marked(want); ok {
		return latex.Equal(got, Stated(want, ""))
	}
	if inner, ok := strings.CutPrefix(want, "{"); ok && braced(inner)+"}" == inner && latex.Equal(got, `\{`+braced(inner)+`\}`) {
		return true // a set, without LaTeX's backslashes
	}
	return latex.Equal(got, want) || latex.Equal(got, formulaValue(want))
}
