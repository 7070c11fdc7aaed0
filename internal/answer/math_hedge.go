package answer

import (
	"regexp"
	"slices"
	"strings"
)

// perhaps is a word that offers another answer without choosing it.
const perhaps = `(?:maybe|perhaps|possibly)`

var (
	orElse   = regexp.MustCompile(`^[ ,.;(]*(?:or|` + perhaps + `)(?: (?:` + perhaps + `|else|it|is|might|could|may|be))* +$`)
	nextItem = regexp.MustCompile(`^,? +(?:and +)?$`)
	// offered comes before a candidate, and not before the 5 of "twice 5, or 10".
	offered = regexp.MustCompile(`(?:^|\b(?:is|are|be|it's|either|` + perhaps + `)|[:#]) *$`)
	bullets = regexp.MustCompile(`(?:^|\n)((?:[-*•] \$?\d[\d.]*(?:\n|$)){2,})$`)
	unboxed = strings.NewReplacer(`\boxed{`, "", "}", "")
)

// orCandidates returns got, unless it is one of several numbers that line ends by
// offering. It then returns them all as a list, which equals none of them. A
// restatement in another unit or form, as in "120 minutes, or 2 hours", offers nothing.
func orCandidates(got, line string) string {
	if !strings.ContainsAny(strings.Replace(line, got, "", 1), digits) {
		return got
	}
	line = strings.ToLower(unboxed.Replace(plain(line)))
	all := numeral.FindAllStringIndex(line, -1)
	if len(all) < 2 {
		return got
	}
	first := len(all) - 1
	last, unit := line[all[first][0]:all[first][1]], strings.TrimRight(line[all[first][1]:], " .!?)\n")
	candidates, hedged := []string{last}, false
	for ; first > 0; first-- {
		before := line[all[first-1][0]:all[first-1][1]]
		between, sameUnit := strings.CutPrefix(line[all[first-1][1]:all[first][0]], unit)
		or := orElse.MatchString(between)
		if !sameUnit || before == last || decimals(before) != decimals(last) || !or && !nextItem.MatchString(between) {
			break
		}
		candidates, hedged = append(candidates, before), hedged || or || len(candidates) > 1
	}
	if !hedged || !offered.MatchString(line[:all[first][0]]) || !slices.ContainsFunc(candidates, func(c string) bool { return SameMath(Bare(got), c) }) {
		return got
	}
	slices.Reverse(candidates)
	return strings.Join(candidates, ", ")
}

func decimals(number string) int {
	_, after, _ := strings.Cut(number, ".")
	return len(after)
}

// lineOf returns the line of text that holds m's answer.
func lineOf(text string, m mark) string {
	at := m.from + max(0, strings.Index(text[m.from:min(len(text), m.from+maxSpan)], m.span))
	before := text[max(0, at-maxSpan):at]
	after, _, _ := strings.Cut(text[at:min(len(text), at+maxSpan)], "\n")
	return before[strings.LastIndexByte(before, '\n')+1:] + after
}

// bulleted returns the numbers, if text ends on a list of several with one to a line.
func bulleted(text string) string {
	if line := text[strings.LastIndexByte(text, '\n')+1:]; strings.TrimLeft(line, "-*•") == line {
		return ""
	}
	m := bullets.FindStringSubmatch(text[max(0, len(text)-maxSpan):])
	if m == nil {
		return ""
	}
	return strings.Join(slices.Compact(numeral.FindAllString(m[1], -1)), ", ")
}
