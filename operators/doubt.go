package operators

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"flowcanvas/datasets"
	"flowcanvas/internal/answer"
)

var (
	numeral  = regexp.MustCompile(`\b\d+(?:,\d{3})*(?:\.\d+)?(?:%|\b)`)
	comment  = regexp.MustCompile(`#.*`)
	leftSide = regexp.MustCompile(`.*=`)
)

// doubts are the signs that found, a solution's final answer, is wrong. They need no model.
func (c Call) doubts(v Value, found string) (doubts []string) {
	if !wellFormed(c.Problem, found) || v.Answer == "" && c.Problem.Kind == datasets.Math {
		return []string{"The solution states no clear final answer."}
	}
	if p, ok := passageOf(c.Problem); ok {
		return p.doubts(found)
	}
	if styleOf(c.Problem) != datasets.Math {
		return nil
	}
	if slips := slips(v.Text); slips != "" {
		doubts = append(doubts, slips)
	}
	if n := ignoredNumber(c.Problem.Text, v); n != "" {
		doubts = append(doubts, "The working never uses "+n+".")
	}
	return doubts
}

// ignoredNumber returns a number in the problem that a solution's program or equations leave
// out. A percentage may appear there in many forms, so those are not sought.
func ignoredNumber(problem string, v Value) string {
	working := cmp.Or(comment.ReplaceAllString(v.Code, ""), strings.Join(leftSide.FindAllString(equationLines(v.Text), -1), " "))
	used := slices.Compact(slices.Sorted(slices.Values(numeral.FindAllString(working, -1))))
	for _, n := range numeral.FindAllString(problem, -1) {
		at, known := slices.BinarySearch(used, n)
		if known || strings.HasSuffix(n, "%") {
			continue
		}
		if !slices.ContainsFunc(used, func(u string) bool { return answer.SameMath(u, n) }) {
			return n
		}
		used = slices.Insert(used, at, n) // comparing by value is slow, so each spelling is compared once
	}
	return ""
}

func wellFormed(p datasets.Problem, found string) bool {
	return found != "" && (found != "None" || p.Kind == datasets.Label) && (styleOf(p) != datasets.Math || strings.ContainsAny(found, "0123456789\\"))
}
