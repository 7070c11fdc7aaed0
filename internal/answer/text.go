package answer

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

var (
	word = regexp.MustCompile(`[\pL\pN]+`)
	// A lower-case letter counts only when it stands alone, as "a" is also a word.
	leadingLetter = regexp.MustCompile(`^(?i:option |choice )?\W*(?:([A-Za-z])(?: ?[).:,*}\]]| -|\n|$)|([B-HJ])\s|(A) (?:is|because|since)\b)`)
	namedLetter   = regexp.MustCompile(`(?i:option|choice) \(?([A-Z])\b|\(([A-Ja-j])\)|\b(?:is|choose|pick) \**([A-HJ])\b|\*\*([A-J])\b`)
)

// Short returns the phrase that reply finally gives as its answer: the last
// marked one, or else the whole reply.
func Short(reply string) string {
	if span, ok := Marked(reply); ok {
		return trim(strings.NewReplacer(`\text{`, "", "}", "").Replace(span))
	}
	return trim(visible(reply))
}

// Choice returns the option letter that reply finally picks, in upper case, or "".
func Choice(reply string) string {
	text := strings.TrimSpace(visible(reply))
	for span := range marked(text) {
		if letter := letterIn(plain(span)); letter != "" {
			return letter
		}
	}
	return letterIn(text)
}

func letterIn(s string) string {
	s = strings.TrimSpace(s)
	m := leadingLetter.FindStringSubmatch(s)
	// Several lines that open with a letter may be going through the options.
	if m == nil || strings.Contains(s, "\n") {
		if all := namedLetter.FindAllStringSubmatch(s, -1); all != nil {
			m = all[len(all)-1]
		}
	}
	if m == nil {
		return ""
	}
	return strings.ToUpper(strings.Join(m[1:], ""))
}

// Normalize applies SQuAD's official normalisation: lower case, no ASCII
// punctuation, no articles, single spaces.
func Normalize(s string) string {
	s = strings.Map(func(r rune) rune {
		if r <= unicode.MaxASCII && (unicode.IsPunct(r) || unicode.IsSymbol(r)) {
			return -1
		}
		return unicode.ToLower(r)
	}, s)
	s = word.ReplaceAllStringFunc(s, func(w string) string {
		if w == "a" || w == "an" || w == "the" {
			return " "
		}
		return w
	})
	return strings.Join(strings.Fields(s), " ")
}

// F1 is SQuAD's token F1 between two phrases. If either has no tokens it is 1 when
// both have none.
func F1(got, want string) float64 {
	a, b := strings.Fields(Normalize(got)), strings.Fields(Normalize(want))
	if slices.Equal(a, b) {
		return 1
	}
	unmatched := map[string]int{}
	for _, token := range b {
		unmatched[token]++
	}
	shared := 0
	for _, token := range a {
		if unmatched[token] > 0 {
			unmatched[token]--
			shared++
		}
	}
	return 2 * float64(shared) / float64(len(a)+len(b))
}
