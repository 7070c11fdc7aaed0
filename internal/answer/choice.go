package answer

import (
	"regexp"
	"slices"
	"strings"

	"flowcanvas/internal/answer/latex"
)

const maxChoiceText = 4 << 10 // bytes searched for an unmarked letter, from the end of a reply

var (
	// A lower-case letter counts only when it stands alone, as "a" is also a word.
	leadingLetter = regexp.MustCompile(`^(?i:(?:the )?(?:option|choice|letter) )?\W*(?:([A-Za-z])(?: ?[).:,*}\]]| [-–]| \(|\n|$)|([B-HJ])\s|([b-h]) [\d$]|(A) (?:is|because|since)\b)`)
	namedLetter   = regexp.MustCompile(`(?i:option|choice|answer|ans)(?: is)?[ :.*-]+\(? ?(?:([A-HJ]|[b-h])\b|([aI])(?: ?[).,"]|\n|$))|\B\( ?([A-Ja-j]) ?\)|` +
		`\b(?:is|choose|pick|select) \**(?:([A-HJ])\b|([a-h])(?: ?\)|\.?$))|\*\*([A-J])\b|\b([A-HJ]) is (?:the )?(?:correct|right|best|answer)`)
	hedge       = regexp.MustCompile(`^\W*[A-Ja-j]\W*(?:\b(?:or|and)\b|[,/])\W*(?:[B-HJb-h]\b|[Aa]\W*$)`)
	rejection   = regexp.MustCompile(`^\W*(?:is|are|would be|seems)(?: not|n't| wrong| incorrect| false| too)\b`)
	optionLabel = regexp.MustCompile(`(?:^|\s)\(?([A-Za-z]) ?[).:]\s`)
)

// Choice returns the option letter that reply finally picks, in upper case, or "".
func Choice(reply string) string { return Option(reply, "") }

// Option is [Choice] for a problem that lists its options. A reply may then give an
// option's text or value in place of its letter, and other letters do not count.
func Option(reply, problem string) string {
	text := strings.TrimSpace(visible(reply))
	options := optionsOf(problem)
	read := func(s string) (letter string, decided bool) {
		if hedge.MatchString(s) {
			return "", true
		}
		letter = letterIn(s)
		if quoted := options.quoted(s); quoted != "" && (letter == "" || len(s) > len("(a)")) {
			return quoted, true
		}
		if letter == "" || options != nil && int(letter[0]-'A') >= len(options) {
			return "", false
		}
		return letter, true
	}
	for m := range marks(text) {
		if letter, decided := read(strings.TrimSpace(plain(m.span))); decided {
			return letter
		}
	}
	if letter, decided := read(text); decided || options == nil {
		return letter
	}
	return options.worth(Stated(text))
}

func letterIn(s string) string {
	leading := leadingLetter.FindStringSubmatch(s[:min(len(s), 64)])
	first, rest, _ := strings.Cut(s, "\n")
	rest = rest[max(0, len(rest)-maxChoiceText):]
	if leading != nil && rejection.MatchString(first[min(len(first), len(strings.TrimSuffix(leading[0], " is"))):]) {
		leading = nil
	}
	// Several lines that open with a letter go through the options.
	if leading != nil && (rest == "" || len(strings.Trim(first, " *().")) == 1) {
		return letterOf(leading)
	}
	tail := s[max(0, len(s)-maxChoiceText):]
	for _, at := range slices.Backward(namedLetter.FindAllStringIndex(tail, -1)) {
		if !rejection.MatchString(tail[at[1]:]) && !negation.MatchString(tail[max(0, at[0]-32):at[0]]) {
			return letterOf(namedLetter.FindStringSubmatch(tail[at[0]:at[1]]))
		}
	}
	var opening [][]string
	for line := range strings.Lines(rest) {
		if m := leadingLetter.FindStringSubmatch(line); m != nil {
			opening = append(opening, m)
		}
	}
	switch {
	case len(opening) == 0:
		return letterOf(leading)
	case len(opening) == 1 && leading == nil:
		return letterOf(opening[0])
	}
	return ""
}

// letterOf returns the one group that a match captured, in upper case.
func letterOf(match []string) string {
	if match == nil {
		return ""
	}
	return strings.ToUpper(strings.Join(match[1:], ""))
}

// options are the texts of options A, B, C and so on.
type options []string

// optionsOf returns the last run of options that problem lists, or nil.
func optionsOf(problem string) (found options) {
	problem = problem[max(0, len(problem)-4*maxChoiceText):]
	var run [][]int
	flush := func() {
		if len(run) < 2 {
			return
		}
		found = make(options, len(run))
		for i, at := range run {
			text := problem[at[1]:]
			if i+1 < len(run) {
				text = problem[at[1]:run[i+1][0]]
			}
			text, _, _ = strings.Cut(text, "\n")
			found[i] = trim(strings.TrimRight(text, " ,\r"))
		}
	}
	for _, at := range optionLabel.FindAllStringSubmatchIndex(problem, -1) {
		switch int(problem[at[2]] | ' ' - 'a') {
		case 0:
			flush()
			run = [][]int{at}
		case len(run):
			run = append(run, at)
		}
	}
	flush()
	return found
}

// only returns the letter of the one option that matches, or "".
func (o options) only(matches func(option string) bool) string {
	i := slices.IndexFunc(o, matches)
	if i < 0 || slices.ContainsFunc(o[i+1:], matches) {
		return ""
	}
	return string(rune('A' + i))
}

// quoted returns the letter of the option whose text s is.
func (o options) quoted(s string) string {
	s = trim(s)
	return o.only(func(option string) bool { return s != "" && strings.EqualFold(option, s) })
}

// worth returns the letter of the option that has the value stated.
func (o options) worth(stated string) string {
	return o.only(func(option string) bool {
		return stated != "" && (SameMath(stated, option) || latex.Equal(stated, Math(option)))
	})
}
