package answer

import (
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	decimal   = `(?:\d{1,3}(?:,\d{3})+\b(?:\.\d+)?|\d+(?:\.\d+)?|\B\.\d+)(?:[eE][-+]?\d+)?`
	maxNumber = 128 // bytes of a number that is compared by value
)

var (
	// The groups of number are a sign, the three parts of a mixed number, a value, its divisor and a scale.
	number = regexp.MustCompile(`(\B-)?(?:(\d+) (\d+)/(\d+)|(` + decimal + `)(?: ?/ ?(` + decimal + `))?)` +
		`(?: ?(%|percent\b|thousand\b|million\b|billion\b))?`)
	markup = strings.NewReplacer(`\$`, "", "$", "", "€", "", "£", "", "¥", "", "₹", "", "**", "", "`", "",
		`\%`, "%", "−", "-", "–", "-", "{,}", ",", `,\!`, ",", `\!`, "", `\,`, "", `\ `, " ", "\u00a0", " ", "\u202f", "", "\u2009", "",
		`\(`, "", `\)`, "", `\[`, "", `\]`, "", `\left`, "", `\right`, "", `^\circ`, "", `^{\circ}`, "", `\approx`, "=", "≈", "=",
		"½", " 1/2", "¼", " 1/4", "¾", " 3/4")
	rewrites = []struct {
		needs string // a cheap test that saves running re
		re    *regexp.Regexp
		to    string
	}{
		{`\`, regexp.MustCompile(`\\(?:text|textbf|mathrm|mathbf|mbox) ?\{([^{}]*)\}`), " $1"},
		{`\`, regexp.MustCompile(`(\d) ?(\\[dt]?frac)`), "$1 $2"},
		{`\`, regexp.MustCompile(`\\[dt]?frac ?(?:\{(-?[\d.]+)\}|(\d)) ?(?:\{([\d.]+)\}|(\d))`), "$1$2/$3$4"},
		{`\`, regexp.MustCompile(`\\[dt]frac`), `\frac`},
		{"^", regexp.MustCompile(`\b([ck]?m|ft|in)\^\{?[23]\}?`), "$1"},
		{" ", regexp.MustCompile(`\b(\d{1,3}) (\d{3})(?: (\d{3}))?\b($|[^-/])`), "$1$2$3$4"},
		{"<", regexp.MustCompile(`<<[^<>]*>>|</?[a-z]+>`), ""},
	}
	// A number is part of a larger expression if one of these surrounds it.
	operatorBefore = regexp.MustCompile(`(?:[\d)a-z] ?[+*/^×÷] ?\(?|\d ?[-x] ?|\b[a-z] ?- ?|\d[,:]|[{√]|sqrt\(|\\[a-z]+ ?\(?)$`)
	operatorAfter  = regexp.MustCompile(`^(?:\)? ?(?:[-+*/^×÷,x]|or) ?[-(]?[\d\\]|:\d| ?[-+*^] ?[a-z]\b|\^| ?(?:\\[a-z]|[π√])|[xyzi]\b)`)
	aside          = regexp.MustCompile(`([\w%])(?:\. | \(|, [a-z]| because | since )`)
	bold           = regexp.MustCompile(`\*\*([^*]*\d[^*]*)\*\*`)
	power          = regexp.MustCompile(`\b(?: \*\* |\*\*)(\d)`) // Python's exponent sign, which is not emphasis
	numberWords    = strings.Fields("zero one two three four five six seven eight nine ten eleven twelve")
	scales         = map[string]*big.Rat{
		"%": big.NewRat(1, 100), "percent": big.NewRat(1, 100),
		"thousand": big.NewRat(1e3, 1), "million": big.NewRat(1e6, 1), "billion": big.NewRat(1e9, 1),
	}
)

// Math returns the answer that reply finally gives to a math problem: the last
// marked one, or else the last number. It comes without currency or markup, and
// is empty if there is none.
func Math(reply string) string {
	text := visible(reply)
	words := ""
	for span := range marked(text) {
		if got, ok := spanValue(span); ok {
			return got
		} else if words == "" {
			words = got
		}
		if strings.Contains(text, "{"+span+"}") { // a boxed answer need not be a number
			return words
		}
	}
	for _, line := range slices.Backward(strings.Split(text, "\n")) {
		if !strings.ContainsAny(line, "0123456789") {
			continue
		}
		line = line[max(0, len(line)-maxSpan):]
		if stressed := bold.FindAllStringSubmatch(line, 2); len(stressed) == 1 && !strings.Contains(line, ":") && !power.MatchString(line) {
			line = stressed[0][1]
		}
		line = plain(line)
		if all := number.FindAllStringIndex(line, -1); all != nil {
			return numberAt(line, all[len(all)-1])
		}
	}
	if words == "" && len(text) <= maxSpan {
		if got, ok := spanValue(trim(text)); ok || !strings.Contains(got, " ") {
			return got
		}
	}
	return words
}

// spanValue reads a span known to be an answer, and reports whether it has a number.
func spanValue(span string) (string, bool) {
	span = plain(span)
	if digit := strings.IndexAny(span, "0123456789"); digit >= 0 {
		if at := aside.FindStringSubmatchIndex(span[digit:]); at != nil && !strings.Contains(span, `\`) {
			span = span[:digit+at[3]]
		}
	}
	span = trim(span[strings.LastIndexByte(span, '=')+1:])
	if at := number.FindStringIndex(span); at != nil {
		return numberAt(span, at), true
	}
	first, _, _ := strings.Cut(strings.ToLower(span), " ")
	if n := slices.Index(numberWords, first); n >= 0 {
		return strconv.Itoa(n), true
	}
	return span, false
}

// numberAt returns the number at s[at[0]:at[1]], or all of s if that is only an operand.
func numberAt(s string, at []int) string {
	if operatorBefore.MatchString(s[max(0, at[0]-16):at[0]]) || operatorAfter.MatchString(s[at[1]:]) {
		return trim(s)
	}
	return strings.ReplaceAll(s[at[0]:at[1]], ",", "")
}

// plain removes currency signs, Markdown and the LaTeX that only dresses a number.
func plain(s string) string {
	s = markup.Replace(power.ReplaceAllString(s, "^$1"))
	for _, r := range rewrites {
		if strings.Contains(s, r.needs) {
			s = r.re.ReplaceAllString(s, r.to)
		}
	}
	return s
}

// IsNumber reports whether s, as returned by [Math], is a single number.
func IsNumber(s string) bool { return readings(s) != nil }

// SameMath reports whether got, as returned by [Math], equals the reference want.
// Numbers are compared by value; "50%" equals both 50 and 0.5. Anything else is
// compared as text, ignoring case and spaces.
func SameMath(got, want string) bool {
	if _, ok := Marked(want); ok {
		want = Math(want)
	} else {
		want, _ = spanValue(want[:min(len(want), maxSpan)])
	}
	a, b := readings(got), readings(want)
	if a == nil || b == nil {
		return got != "" && strings.EqualFold(strings.ReplaceAll(got, " ", ""), strings.ReplaceAll(want, " ", ""))
	}
	if len(a) > 1 && len(b) > 1 { // both state a scale, so both mean it
		return near(a[1], b[1])
	}
	return near(a[0], b[len(b)-1]) || near(a[len(a)-1], b[0]) || near(a[0], b[0])
}

// readings returns the value of s and, if it has a scale such as "%", its scaled
// value too. It returns nil unless s is one number of reasonable size.
func readings(s string) []*big.Rat {
	if len(s) > maxNumber {
		return nil
	}
	m := number.FindStringSubmatch(s)
	if m == nil || m[0] != s {
		return nil
	}
	whole, value, divisor := rational(m[2], 0), rational(m[3]+m[5], 0), rational(m[4]+m[6], 1)
	if whole == nil || value == nil || divisor == nil || divisor.Sign() == 0 {
		return nil
	}
	value.Add(whole, value.Quo(value, divisor))
	if m[1] != "" {
		value.Neg(value)
	}
	if scale, ok := scales[m[7]]; ok {
		return []*big.Rat{value, new(big.Rat).Mul(value, scale)}
	}
	return []*big.Rat{value}
}

// rational parses a decimal, or returns nil if its exponent is too long to expand.
func rational(s string, ifEmpty int64) *big.Rat {
	if s == "" {
		return big.NewRat(ifEmpty, 1)
	}
	if e := strings.IndexAny(s, "eE"); e >= 0 && len(s)-e > len("e+308") {
		return nil
	}
	r, _ := new(big.Rat).SetString(s)
	return r
}

// near allows for floating-point noise, and for rounding a reference that no
// decimal can state exactly to four significant digits.
func near(got, want *big.Rat) bool {
	if got.IsInt() && want.IsInt() {
		return got.Cmp(want) == 0
	}
	tolerance := big.NewRat(1, 1e12)
	if _, exact := want.FloatPrec(); !exact && !got.IsInt() {
		tolerance = big.NewRat(5, 1e4)
	}
	gap := new(big.Rat).Sub(got, want)
	return gap.Abs(gap).Cmp(tolerance.Abs(tolerance.Mul(tolerance, want))) <= 0
}
