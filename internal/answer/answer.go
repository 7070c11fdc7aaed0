// Package answer finds the answer in a model's reply and compares it with another.
//
// There are four kinds: numbers ([Math], [SameMath]), phrases ([Short], [F1]),
// choice letters ([Choice]) and Python ([Code], [Program]). Where a reply marks
// several answers, the last one counts. Nothing is evaluated, and only the last
// 256 KiB of a reply are read, so time and memory are bounded on any input.
package answer

import (
	"iter"
	"regexp"
	"slices"
	"strings"
)

const (
	maxReply   = 256 << 10 // bytes read, from the end of a reply
	maxSpan    = 512       // bytes of one marked answer
	maxMarkers = 64        // markers tried, from the last
)

var (
	marker = regexp.MustCompile(`(?im)<answer>|\\(?:boxed|fbox) ?\{|####|^A:|\bans ?=|` +
		`\banswer[*_"]* ?[:=：]|^[#* ]*(?:final )?answer[* ]*$|` +
		`(?:^|\b(?:the|my|our|final|correct|so) )answer(?: to [^\n.]{1,40}?)? (?:is|would be|should be)\b`)
	loneNumber = regexp.MustCompile(`^\W*\d[\d,./]*\W*$`)
	denial     = regexp.MustCompile(`^not\b`)
)

// visible drops a reply's thinking, finished or not, and all but its last maxReply bytes.
func visible(reply string) string {
	if i := strings.LastIndex(reply, "</think>"); i >= 0 {
		reply = reply[i+len("</think>"):]
	} else if strings.HasPrefix(strings.TrimSpace(reply), "<think>") {
		return ""
	}
	return strings.ReplaceAll(reply[max(0, len(reply)-maxReply):], "\r\n", "\n")
}

// Marked returns the last answer that reply marks as one: by "Answer:", "the
// answer is", \boxed{}, #### or an <answer> tag.
func Marked(reply string) (string, bool) {
	for span := range marked(visible(reply)) {
		return span, true
	}
	return "", false
}

// marked yields the non-empty marked spans of text, last first.
func marked(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		found := marker.FindAllStringIndex(text, -1)
		for _, at := range slices.Backward(found[max(0, len(found)-maxMarkers):]) {
			span := trim(spanAfter(text[at[0]:at[1]], text[at[1]:min(len(text), at[1]+maxSpan)]))
			if span != "" && !yield(span) {
				return
			}
		}
	}
}

// spanAfter returns the part of rest that the marker before it applies to.
func spanAfter(mark, rest string) string {
	switch {
	case mark[0] == '<':
		span, _, _ := strings.Cut(rest, "</")
		return span
	case mark[0] == '\\':
		return braced(rest)
	case mark == "####": // also a Markdown heading, when text follows
		line, more, _ := strings.Cut(rest, "\n")
		if strings.TrimSpace(more) != "" && !loneNumber.MatchString(line) {
			return ""
		}
		return line
	}
	for line := range strings.Lines(rest) {
		if strings.Trim(line, " \t\n:*_`$\\[") != "" {
			if denial.MatchString(trim(line)) && !strings.Contains(mark, ":") {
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
	for i := range len(s) {
		switch s[i] {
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

// trim removes the white space, emphasis, quotes and full stop around an answer.
func trim(s string) string {
	const wrapping = " \t\r\n*_`\"“”"
	return strings.TrimRight(strings.TrimLeft(s, wrapping+":"), wrapping+".")
}
