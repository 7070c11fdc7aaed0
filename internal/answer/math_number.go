package answer

import (
	"regexp"
	"strings"

	"flowcanvas/internal/answer/latex"
)

const (
	digits  = "0123456789"
	decimal = `(?:\d{1,3}(?:(?:,|\{,\}|,\\!|\\,|[ \x{2009}\x{202f}])\d{3})+\b(?:\.\d+)?|\d+(?:\.\d+)?|\B\.\d+)(?:[eE][-+]?\d+)?`
	scale   = `(?: ?(?:%|percent\b|hundred\b|thousand\b|million\b|billion\b|trillion\b))?`
	numeric = `(?:\d+ \d+/\d+|` + decimal + `(?: ?/ ?` + decimal + `)?)` + scale
)

var (
	number    = regexp.MustCompile(`(?:\B-)?` + numeric)
	onlyValue = regexp.MustCompile(`^-?` + numeric + `$`)
	// quantity is a number, with any variable before it and any unit after it.
	quantity = regexp.MustCompile(`^(?:[^=,]*= ?)?(-?` + numeric + `)(?: ?°[CF]?| ?\^\{?\\circ\}?|(?: +[A-Za-z]{2,}| [mgshL])(?:[ /-]*[A-Za-z]+)*(?:\^\{?[23]\}?|[²³])?)?\.?$`)
	markup   = strings.NewReplacer(`\$`, "", "$", "", "€", "", "£", "", "¥", "", "₹", "", "**", "", "`", "", `\%`, "%", "−", "-", "–", "-",
		`\ `, " ", "\u00a0", " ", `\(`, "", `\)`, "", `\[`, "", `\]`, "", "½", " 1/2", "¼", " 1/4", "¾", " 3/4")
	separators = strings.NewReplacer("{,}", "", `,\!`, "", `\,`, "", ",", "", "\u2009", "", "\u202f", "")
	rewrites   = []struct {
		needs string // a cheap test that saves running re
		re    *regexp.Regexp
		to    string
	}{
		{`\`, regexp.MustCompile(`(?:\\[,;] ?)?\\(?:text|textbf|mathrm|mathbf|mbox) ?\{ ?([^{}]*)\}`), " $1"},
		{"frac", regexp.MustCompile(`(\d) ?(\\[dt]?frac)`), "$1 $2"},
		{"frac", regexp.MustCompile(`\\[dt]?frac ?(?:\{(-?[\d.]+)\}|(\d)) ?(?:\{([\d.]+)\}|(\d))`), "$1$2/$3$4"},
		{"<", regexp.MustCompile(`<<[^<>]*>>|</?[a-z]+>`), ""},
	}
	spacedThousands = regexp.MustCompile(`(\d) (\d{3})\b`)
	pythonPower     = regexp.MustCompile(`\b(?: \*\* |\*\*)(\d)`) // which is not emphasis
)

// isNumeral reports whether s is only digits, which most answers are.
func isNumeral(s string) bool { return s != "" && strings.Trim(s, digits) == "" }

// IsNumber reports whether s, as returned by [Math], is a single number.
func IsNumber(s string) bool { return isNumeral(s) || len(s) <= maxSpan && onlyValue.MatchString(s) }

// Bare reduces what [Stated] returns to its number, if it is no more than that.
func Bare(stated string) string {
	if isNumeral(stated) || len(stated) > maxSpan {
		return stated
	}
	m := quantity.FindStringSubmatch(strings.TrimSpace(plain(stated)))
	if m == nil {
		return stated
	}
	bare := separators.Replace(m[1])
	if !strings.Contains(bare, "/") && strings.Contains(bare, " ") {
		bare = spacedThousands.ReplaceAllString(spacedThousands.ReplaceAllString(bare, "$1$2"), "$1$2")
	}
	if bare != stated && !latex.Equal(bare, stated) {
		return stated
	}
	return bare
}

// unwrap removes the emphasis and math delimiters around a formula.
func unwrap(s string) string {
	for {
		inner := strings.TrimRight(strings.TrimLeft(trim(s), "$"), " ")
		if !strings.HasSuffix(inner, `\$`) {
			inner = strings.TrimSuffix(inner, "$")
		}
		for _, pair := range [][2]string{{`\(`, `\)`}, {`\[`, `\]`}} {
			if strings.HasPrefix(inner, pair[0]) && strings.HasSuffix(inner, pair[1]) && strings.Count(inner, pair[0]) == 1 {
				inner = inner[2 : len(inner)-2]
			}
		}
		if inner == s {
			return s
		}
		s = inner
	}
}

// plain removes currency signs, Markdown and the LaTeX that only dresses a number.
func plain(s string) string {
	if strings.Contains(s, "**") {
		s = pythonPower.ReplaceAllString(s, "^$1")
	}
	s = markup.Replace(s)
	for _, r := range rewrites {
		if strings.Contains(s, r.needs) {
			s = r.re.ReplaceAllString(s, r.to)
		}
	}
	return s
}
