package answer

import (
	"regexp"
	"slices"
	"strings"

	"flowcanvas/internal/answer/latex"
)

const maxChoiceText = 4 << 10 // bytes searched for an unmarked letter, from the end of a reply

// loneLetter is an option's letter. As "a" and "I" are also words, more must follow those.
const loneLetter = `\(? ?(?:([A-HJb-h])\b|([aI])(?: ?[).,*]|\n|$))`

var (
	leadingLetter = regexp.MustCompile(`^(?i:(?:the )?(?:option|choice|letter) )?\W*(?:([A-Za-z])(?: ?[).:,*}\]]| [-–]| \(|\n|$)|([B-HJ])\s|([b-h]) [\d$]|(A) (?:is|because|since)\b)`)
	// chosenLetter picks a letter outright, and namedLetter only names one.
	chosenLetter = regexp.MustCompile(`\b(?i:ans(?:wer)?|(?:correct|right|best) (?:option|choice)|choose|pick|select|go with)(?: is| (?:should|would|must) be)?(?i: option| choice)?[ :.*-]+` + loneLetter +
		`|\b([A-HJa-h])[ )*]+is (?:the )?(?:correct|right|best|answer)`)
	namedLetter = regexp.MustCompile(`(?i:option|choice|letter)(?: is)?[ :.*'-]+` + loneLetter + `|\B\(([A-Ja-j])\)|\*\*([A-J])\b|` +
		`\b(?:is|be|(?i:hence|so|thus|therefore)),? \**(?:([A-HJ])\b|([a-h])(?: ?\)|[ .]*$))`)
	hedge       = regexp.MustCompile(`^\W*[A-Ja-j]\W*(?:\b(?:or|and)\b|[,/])\W*(?:` + perhaps + `\W+)?(?:[B-HJb-h]\b|[Aa]\W*$)|^\(?[A-J]\) [^\n.]{1,60} or \(?[A-J]\)`)
	rejection   = regexp.MustCompile(`^\W*(?:is|are|would be|seems)(?: not|n't| wrong| incorrect| false| too)\b`)
	optionLabel = regexp.MustCompile(`(?:^|\s)\(?([A-Za-z]) ?[).:]\s`)
)

// Choice returns the option letter that reply finally picks, in upper case, or "".
func Choice(reply string) string { return Option(reply, "") }

// Option is [Choice] for a problem that lists its options. A reply may then give an
// option's text or value in place of its letter, and other letters do not count.
func Option(reply, problem string) string {
	text := strings.Trim(visible(reply), " \t\n\"")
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
		if m.kind == box && hedge.MatchString(plain(boxes(text, m))) {
			return ""
		}
		if letter, decided := read(strings.TrimSpace(plain(m.span))); decided {
			return letter
		}
		if options != nil && (m.kind == box || !proseWord.MatchString(m.span)) {
			if letter := options.worth(formulaValue(m.span)); letter != "" {
				return letter
			}
		}
	}
	if letter, decided := read(text); decided || options == nil {
		return letter
	}
	return options.worth(Stated(text, problem))
}

func letterIn(s string) string {
	tail := s[max(0, len(s)-maxChoiceText):]
	if letter := lastLetter(chosenLetter, tail); letter != "" {
		return letter
	}
	leading := leadingLetter.FindStringSubmatch(s[:min(len(s), 64)])
	first, rest, _ := strings.Cut(s, "\n")
	rest = rest[max(0, len(rest)-maxChoiceText):]
	if leading != nil && rejection.MatchString(first[min(len(first), len(strings.TrimSuffix(leading[0], " is"))):]) {
		leading = nil
	}
	var opening [][]string // several lines that open with a letter go through the options
	for line := range strings.Lines(rest) {
		if m := leadingLetter.FindStringSubmatch(line); m != nil && !strings.Contains(line, "=") {
			opening = append(opening, m)
		}
	}
	if leading != nil && (opening == nil || len(strings.Trim(first, " *().")) == 1) {
		return letterOf(leading)
	}
	if letter := lastLetter(namedLetter, tail); letter != "" || leading != nil || len(opening) != 1 {
		return letter
	}
	return letterOf(opening[0])
}

// lastLetter returns the last letter that re finds in s, of those that s does not reject.
func lastLetter(re *regexp.Regexp, s string) string {
	for _, at := range slices.Backward(re.FindAllStringIndex(s, -1)) {
		if !rejection.MatchString(s[at[1]:]) && !negation.MatchString(s[max(0, at[0]-32):at[0]]) {
			return letterOf(re.FindStringSubmatch(s[at[0]:at[1]]))
		}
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
