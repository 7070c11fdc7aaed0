// Package answer finds the answer in a model's reply and compares it with another.
//
// There are five kinds: mathematics ([Math], [SameMath]), phrases ([Short], [Rules]),
// options ([Choice], [Option]), classes ([Label]) and Python ([Code], [Program]).
// Where a reply marks several answers, the last one counts. Only the last 256 KiB
// of a reply are read, and package latex bounds what it evaluates, so time and
// memory are bounded on any input.
package answer

import (
	"strings"

	"flowcanvas/internal/answer/latex"
)

const (
	maxReply   = 256 << 10      // bytes read, from the end of a reply
	maxSpan    = latex.MaxBytes // bytes of one marked answer
	maxMarkers = 64             // markers tried, from the last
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

// trim removes the white space, emphasis, quotes and full stop around an answer.
func trim(s string) string {
	const wrapping = " \t\r\n*_`\"“”"
	return strings.TrimRight(strings.TrimLeft(s, wrapping+":"), wrapping+".")
}
