package answer

import (
	"regexp"
	"slices"
	"strings"

	"flowcanvas/internal/answer/latex"
)

var (
	// proseWord is a word, and not a command or a function.
	proseWord = regexp.MustCompile(`(?:^|[ *])(?:[A-Za-z][a-z']{2,}|is|of|it|so|to|at|be|by|in|we)[,.:*]*(?: |$)`)
	formula   = regexp.MustCompile(`\\\((.+?)\\\)|\\\[(.+?)\\\]|\$\$(.+?)\$\$|\$([^$]*[^$ \\])\$(?:\D|$)`)
	// A number is part of a larger expression if one of these surrounds it.
	operatorBefore = regexp.MustCompile(`(?:[\d)a-z] ?[+*/^×÷±] ?\(?|\d ?[-x] ?|\d (?:or|to) |between \d+ and |\b[a-z] ?- ?|\d(?:, ?|:)|[{√_]|[<>≤≥] ?|sqrt\(|\\[a-z]+ ?\(?)$`)
	operatorAfter  = regexp.MustCompile(`^(?:\)? ?(?:[-+*/^×÷±,x<>≤≥]|or|to) ?[-(]?[\d\\√π]|[:_]\{?\d| ?[-+*^<>≤≥] ?(?:[a-z]|pi|sqrt)\b|\^| ?(?:\\[a-z]|[π√])|[a-z]\b[-+^ ]+\d|[xyzi]\b)`)
	unitAfter      = regexp.MustCompile(`^(?: ?°| (?:(?:square|cubic) )?[A-Za-z]+(?:\^[23]|[²³]|/[a-z]+| per [a-z]+)?)`)
	// notAnswer comes before a number that is denied, or is a unit's power.
	notAnswer    = regexp.MustCompile(`\b(?:not |(?:[ckm]?m|ft|in|units?|inches|feet|meters) ?\^\{?)$`)
	asserted     = regexp.MustCompile(`(?:\b(?:is|are|was|were|be|total of)|[=:]) ?$`)
	numeral      = regexp.MustCompile(`\d+(?:[.,]\d+)*`)
	lastSentence = regexp.MustCompile(`^.*\w[.!?] ([A-Z].*\d)`)
	twoRoots     = regexp.MustCompile(`\b([a-z]) ?= ?([^ ,]+),? (?:and|or) ([a-z]) ?= ?([^ ,]+)$`)
	optionPrefix = regexp.MustCompile(`^(?:\\(?:text|math)\w* ?\{ ?\([A-E]\) ?\}|\([A-E]\) )(?:\\[ ,;]| )*`)
	aside        = regexp.MustCompile(`([\w%$)}\]*])(?:[.!] | \((?:[^,]*$|[a-z]{2})|, [a-z]{2}| because | since | which | when )`)
	preamble     = regexp.MustCompile(`^(?i:in|after|for|at|with|if|since|over|when) .*?, `)
	bold         = regexp.MustCompile(`\*\*([^*]*\d[^*]*)\*\*`)
)

// formulaValue reads what is in a box, or a reference answer. It cuts that down only
// if it is plainly more than the answer.
func formulaValue(span string) string {
	if isNumeral(span) || len(span) > maxSpan {
		return span
	}
	span = unwrap(span)
	if label := optionPrefix.FindString(span); label != "" && strings.ContainsAny(span[len(label):], digits) {
		span = span[len(label):]
	}
	if latex.IsMath(span) {
		return span
	}
	if after := unwrap(span[lastEquals(span):]); !strings.Contains(span, ",") && latex.IsMath(after) {
		return after
	}
	if words := trim(plain(span)); len(proseWord.FindAllStringIndex(words, 2)) == 2 || strings.Contains(words, ": ") || spelledNumber(words) != "" {
		if got, ok := sentenceValue(span, ""); ok {
			return got
		}
	}
	return span
}

// sentenceValue reads a sentence known to give the answer, and reports whether that
// is mathematics. If it is not, it returns the words.
func sentenceValue(span, problem string) (string, bool) {
	if isNumeral(span) {
		return span, true
	}
	span = strings.TrimRight(span, "!") // more often joy than a factorial
	if clause := preamble.FindString(span); strings.ContainsAny(span[len(clause):], digits) {
		span = span[len(clause):]
	}
	if first := strings.IndexAny(span, digits+`\$`); first >= 0 {
		if at := aside.FindStringSubmatchIndex(span[first:]); at != nil {
			span = span[:first+at[3]]
		}
	}
	if whole := unwrap(span); latex.IsMath(whole) {
		return whole, true
	}
	if all := formula.FindAllStringSubmatch(span, 2); len(all) == 1 {
		if inner := strings.Join(all[0][1:], ""); latex.IsMath(inner) && (strings.ContainsAny(inner, digits+`\`) || !strings.ContainsAny(span, digits)) {
			return strings.TrimSpace(inner), true
		}
	}
	if stressed := emphasised(span); stressed != "" {
		span = stressed
	}
	span = plain(span)
	span = trim(span[lastEquals(span):])
	if all := number.FindAllStringIndex(span, -1); all != nil {
		return numberAt(span, firstNew(span, all, problem)), true
	}
	if spelled := spelledNumber(span); spelled != "" {
		return spelled, true
	}
	words, _, _ := strings.Cut(span, ",")
	return words, false
}

// lastValue returns the number or formula that a line ends on, or "".
func lastValue(line, problem string) string {
	if !strings.ContainsAny(line, digits) {
		if i := strings.LastIndex(line, " is "); i >= 0 && strings.ContainsAny(line[i:], `$\π`) {
			if inner := unwrap(line[i+len(" is "):]); latex.IsMath(inner) || strings.HasPrefix(inner, `\text`) {
				return inner
			}
		}
		return ""
	}
	if stressed := emphasised(line); stressed != "" && !strings.Contains(line, ":") {
		line = stressed
	}
	bare := trim(plain(line))
	if strings.Count(bare, "=") > 1 {
		if m := twoRoots.FindStringSubmatch(bare); m != nil && m[1] == m[3] {
			return m[2] + ", " + m[4]
		}
	}
	if inner := lastFormula(line); inner != "" {
		return result(inner)
	}
	if end := lastSentence.FindStringSubmatchIndex(bare); end != nil {
		bare = bare[end[2]:]
	}
	all := slices.DeleteFunc(number.FindAllStringIndex(bare, -1), func(at []int) bool {
		return notAnswer.MatchString(bare[max(0, at[0]-16):at[0]])
	})
	if len(all) == 0 {
		return ""
	}
	from := lastEquals(bare)
	if slices.Reverse(all); all[0][0] >= from {
		all = slices.DeleteFunc(all, func(at []int) bool { return at[0] < from })
	}
	return result(numberAt(bare, firstNew(bare, all, problem)))
}

// lastFormula returns the delimited formula that holds a line's last number, or "".
func lastFormula(line string) string {
	if !strings.Contains(line, `\`) && strings.Count(line, "$") < 2 {
		return ""
	}
	all := formula.FindAllStringIndex(line, -1)
	if all == nil {
		return ""
	}
	at := all[len(all)-1]
	inner := unwrap(formula.ReplaceAllString(line[at[0]:at[1]], "$1$2$3$4"))
	if strings.ContainsAny(line[at[1]:], digits) || !strings.ContainsAny(inner, digits+`\`) || !latex.IsMath(inner) {
		return ""
	}
	return inner
}

// firstNew returns the first of the numbers in s that does not merely repeat the
// problem, as the 7 of "She earns $18 in 7 days" would, or else the very first.
func firstNew(s string, numbers [][]int, problem string) []int {
	if len(numbers) == 1 {
		return numbers[0]
	}
	given := numeral.FindAllString(problem[max(0, len(problem)-4*maxSpan):], -1)
	for _, at := range numbers {
		digits := strings.ReplaceAll(numeral.FindString(s[at[0]:at[1]]), ",", "")
		if at[0] == 0 || asserted.MatchString(s[max(0, at[0]-16):at[0]]) ||
			!slices.ContainsFunc(given, func(g string) bool { return strings.ReplaceAll(g, ",", "") == digits }) {
			return at
		}
	}
	return numbers[0]
}

// result drops the working from a chain of equalities, and keeps a lone equation.
func result(s string) string {
	if from := lastEquals(s); from > 0 && (strings.Count(s, "=") > 1 && !strings.Contains(s, ",") || !strings.ContainsAny(s[:from], "xyz")) {
		return trim(s[from:])
	}
	return s
}

// lastEquals returns the index after the last equals sign of s, or 0.
func lastEquals(s string) (from int) {
	for _, sign := range []string{"=", "≈", `\approx`} {
		if i := strings.LastIndex(s, sign); i >= 0 {
			from = max(from, i+len(sign))
		}
	}
	return from
}

// emphasised returns the text in bold, if just one such has a number.
func emphasised(s string) string {
	if strings.Contains(s, "**") {
		if all := bold.FindAllStringSubmatch(s, 2); len(all) == 1 && !pythonPower.MatchString(s) {
			return all[0][1]
		}
	}
	return ""
}

// numberAt returns the number at s[at[0]:at[1]] with its unit or, if it is only an
// operand, the expression that it is in.
func numberAt(s string, at []int) string {
	before, after := s[:at[0]], s[at[1]:]
	if strings.HasSuffix(before, "negative ") {
		return "-" + s[at[0]:at[1]]
	}
	if strings.HasSuffix(before, "between ") {
		return trim(s[at[0]-len("between "):])
	}
	if !operatorBefore.MatchString(before[max(0, len(before)-16):]) && !operatorAfter.MatchString(after) {
		if measured := s[at[0] : at[1]+len(unitAfter.FindString(after))]; len(measured) > at[1]-at[0] && !strings.HasPrefix(after, " in ") && latex.HasUnit(measured) {
			return measured
		}
		return s[at[0]:at[1]]
	}
	from, to := 0, len(s)
	// Words that follow each other share a space, so the search resumes on it.
	for i := 0; i < len(s); {
		word := proseWord.FindStringIndex(s[i:])
		if word == nil {
			break
		}
		start, end := i+word[0], i+word[1]
		if i = end - 1; end == len(s) {
			i = end
		}
		// These two can join the parts of a list or a range.
		if word := strings.TrimSpace(s[start:end]); word == "and" && strings.Contains(s[from:end], ",") || word == "to" && (start == at[1] || end == at[0] && from < start && isNumeral(s[start-1:start])) {
			continue
		}
		if end > at[0] {
			to = max(start, at[1])
			break
		}
		from = end
	}
	return trim(s[from:to])
}
