package answer

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Unanswerable is how a reply says that the passage holds no answer.
const Unanswerable = "unanswerable"

var (
	textCommand = regexp.MustCompile(`\\(?:text|textbf|mathrm) ?\{([^{}]*)\}`)
	// reason opens the explanation that follows a marked phrase.
	reason = regexp.MustCompile(`\*\*|,? because |, (?:as|since) (?:the|it|this|stated)\b`)
	// abstention matches a normalised phrase.
	abstention = regexp.MustCompile(`\bunanswerable\b|^(?:there is )?no ?answer\b|^i (?:dont|do not) know\b|^not (?:answerable|stated|mentioned|specified|given|provided)\b|` +
		`\b(?:cannot|cant|can not|unable to|impossible to) (?:be )?(?:answer|determine)|\b(?:not enough|insufficient) information\b|` +
		`\b(?:passage|context|text|paragraph) (?:does not|doesnt) (?:say|state|mention|specify|provide|contain|give|answer)\b|` +
		`\bnot (?:\w+ )?in (?:\w+ )?(?:passage|context|text|paragraph)\b`)
)

// Short returns the phrase that reply finally gives as its answer: the last
// marked one, or else the whole reply.
func Short(reply string) string {
	span, ok := Marked(reply)
	if !ok {
		return trim(visible(reply))
	}
	if strings.Contains(span, `\`) {
		span = textCommand.ReplaceAllString(span, "$1")
	}
	// The span lost any opening asterisks, so an odd pair closes them.
	if at := reason.FindStringIndex(span); at != nil && (span[at[0]] != '*' || strings.Count(span, "**")%2 == 1 && strings.Contains(reply, "**"+span)) {
		span = span[:at[0]]
	}
	return trim(span)
}

// Abstains reports whether a phrase says that the question has no answer.
func Abstains(phrase string) bool {
	phrase = phrase[max(0, len(phrase)-maxSpan):]
	return abstention.MatchString(Normalize(strings.ReplaceAll(phrase, "’", "")))
}

// Rules are one benchmark's official way to compare phrases. All of them ignore
// case, articles and ASCII punctuation.
type Rules uint8

// The rules, each from its benchmark's evaluation script.
const (
	SQuAD    Rules = iota // punctuation is deleted
	HotpotQA              // and "yes", "no" or "noanswer" on either side earns no partial credit
	TriviaQA              // punctuation, with ‘ ’ and ´, becomes a space
	NQOpen                // as SQuAD, after Unicode decomposition
)

// RulesFor returns a benchmark's rules. Any other name gets SQuAD's.
func RulesFor(benchmark string) Rules {
	switch benchmark {
	case "hotpotqa":
		return HotpotQA
	case "triviaqa":
		return TriviaQA
	case "nq_open":
		return NQOpen
	}
	return SQuAD
}

// tokens normalises a phrase and splits it.
func (r Rules) tokens(s string) []string {
	form, punctuation := norm.NFC, rune(-1)
	switch r {
	case TriviaQA:
		punctuation = ' '
	case NQOpen:
		form = norm.NFD
	}
	s = strings.Map(func(c rune) rune {
		if c <= unicode.MaxASCII && (unicode.IsPunct(c) || unicode.IsSymbol(c)) || r == TriviaQA && strings.ContainsRune("‘’´", c) {
			return punctuation
		}
		return unicode.ToLower(c)
	}, form.String(s))

	// An article ends at any character that is not a letter or a digit, not only at a space.
	var kept strings.Builder
	outsideWord := func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsNumber(c) }
	for s != "" {
		rest := strings.TrimLeftFunc(s, func(c rune) bool { return !outsideWord(c) })
		next := strings.TrimLeftFunc(rest, outsideWord)
		if word := s[:len(s)-len(rest)]; word == "a" || word == "an" || word == "the" {
			kept.WriteByte(' ')
			s = rest
		}
		kept.WriteString(s[:len(s)-len(next)])
		s = next
	}
	return strings.Fields(kept.String())
}

// Score returns a phrase's best token F1 against the aliases, and whether it matches
// one exactly.
func (r Rules) Score(got string, aliases ...string) (f1 float64, exact bool) {
	a := r.tokens(got)
	counts := map[string]int{}
	for _, token := range a {
		counts[token]++
	}
	allEmpty := len(aliases) > 0
	for _, alias := range aliases {
		b := r.tokens(alias)
		allEmpty = allEmpty && len(b) == 0
		switch {
		case len(b) == 0:
			exact = exact || len(a) == 0 && r != SQuAD // whose script drops such aliases
		case slices.Equal(a, b):
			return 1, true
		case r != HotpotQA || !isVerdict(a) && !isVerdict(b):
			used, shared := map[string]int{}, 0
			for _, token := range b {
				if used[token]++; used[token] <= counts[token] {
					shared++
				}
			}
			f1 = max(f1, 2*float64(shared)/float64(len(a)+len(b)))
		}
	}
	if r == SQuAD && allEmpty && len(a) == 0 {
		return 1, true
	}
	return f1, exact
}

func isVerdict(tokens []string) bool {
	return len(tokens) == 1 && (tokens[0] == "yes" || tokens[0] == "no" || tokens[0] == "noanswer")
}

// Normalize applies SQuAD's normalisation: lower case, no ASCII punctuation, no
// articles, single spaces.
func Normalize(s string) string { return strings.Join(SQuAD.tokens(s), " ") }

// F1 is SQuAD's token F1 between two phrases. If either has no tokens it is 1 when
// both have none.
func F1(got, want string) float64 {
	f1, _ := SQuAD.Score(got, want)
	return f1
}
