package latex

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind uint8

const (
	symbol  tokenKind = iota // punctuation, or a command with its backslash
	numeral                  // digits, perhaps with a point and an exponent
	letters                  // a run of letters: variables, or a word
	word                     // a run of letters inside \text
)

type token struct {
	kind   tokenKind
	spaced bool // white space comes before it
	text   string
}

var (
	// unicodeMath spells in ASCII what models write in Unicode.
	unicodeMath = strings.NewReplacer("−", "-", "–", "-", "×", "*", "·", "*", "⋅", "*", "÷", "/", "⁄", "/", "π", `\pi `, "θ", `\theta `,
		"α", `\alpha `, "β", `\beta `, "∞", `\infty `, "√", `\surd `, "∛", `\cbrt `, "±", `\pm `, "≤", `\le `, "≥", `\ge `, "≠", `\ne `,
		"≈", `\approx `, "∈", `\in `, "∪", `\cup `, "∅", `\emptyset `, "ℝ", `\mathbb{R}`, "°", `\circ `, "º", `\circ `, "⟨", "(", "⟩", ")",
		"，", ",", "（", "(", "）", ")", "％", "%", "½", `\frac12 `, "⅓", `\frac13 `, "⅔", `\frac23 `, "¼", `\frac14 `, "¾", `\frac34 `,
		"€", "", "£", "", "¥", "", "₹", "", "\u2009", `\,`, "\u202f", `\,`)
	superscript  = regexp.MustCompile(`⁻?[⁰¹²³⁴-⁹]+`)
	lowered      = strings.NewReplacer("⁻", "-", "⁰", "0", "¹", "1", "²", "2", "³", "3", "⁴", "4", "⁵", "5", "⁶", "6", "⁷", "7", "⁸", "8", "⁹", "9")
	phantom      = regexp.MustCompile(`\\[hv]?phantom ?(?:\{[^{}]*\}|.)|\\hspace\{[^{}]*\}`)
	meridiem     = regexp.MustCompile(`(?i)([ap])\. ?(m)\b`)
	scientific   = regexp.MustCompile(`^[eE][-+]?\d+`)
	separators   = []string{`,\! `, `,\!`, "{,}", `\,`, `\ `}
	synonyms     = pairs(`\dfrac \frac \tfrac \frac \cfrac \frac \dbinom \binom \tbinom \binom \cdot * \times * \ast * \div / ** ^ \% % \leq \le \leqslant \le <= \le \geq \ge \geqslant \ge >= \ge \lt < \gt > \neq \ne \lbrace \{ \rbrace \} \lbrack [ \rbrack ] \langle ( \rangle ) \lvert | \rvert | \vert | \mid | \colon : \varnothing \emptyset \degree \circ \varphi \phi \lor or \vee or \land and \bigcup \cup \equiv = ; ,`)
	spelledOut   = pairs(`pi \pi sqrt \surd cbrt \cbrt inf \infty infty \infty infinity \infty oo \infty percent % abs \abs sin \sin cos \cos tan \tan cot \cot sec \sec csc \csc arcsin \arcsin arccos \arccos arctan \arctan ln \ln log \log exp \exp`)
	ignored      = set(`$ \$ \( \) \[ \] \! \left \right \big \Big \bigg \Bigg \bigl \bigr \Bigl \Bigr \displaystyle \textstyle \rm \bf \limits \angle \triangle`)
	spaces       = set(`~ \, \; \: \quad \qquad`)
	textCommands = set(`\text \textbf \textit \textrm \textnormal \textsf \texttt \mbox \hbox \emph`)
	fontCommands = set(`\mathrm \mathbf \mathit \mathsf \boldsymbol \bm \operatorname \boxed \fbox \underline \vec`)
)

func set(members string) map[string]bool {
	m := map[string]bool{}
	for member := range strings.FieldsSeq(members) {
		m[member] = true
	}
	return m
}

// pairs reads keys and values in turn.
func pairs(list string) map[string]string {
	m, fields := map[string]string{}, strings.Fields(list)
	for i := 0; i < len(fields); i += 2 {
		m[fields[i]] = fields[i+1]
	}
	return m
}

// scan splits s into tokens, dropping what only affects its looks. If literal is
// set, a bare comma never separates thousands.
func scan(s string, literal bool) []token {
	s = respell(s)
	tokens := make([]token, 0, min(len(s), 16))
	var groups []string // for each open brace, the font or text command that it belongs to
	inText, brackets, spaced := 0, 0, false
	for s != "" {
		var t token
		t, s = next(s, !literal && brackets == 0)
		switch {
		case t.kind == letters && inText > 0:
			t.kind = word
		case t.kind != symbol:
		case strings.TrimSpace(strings.TrimPrefix(t.text, `\`)) == "" || spaces[t.text]:
			spaced = true
			continue
		case ignored[t.text]:
			continue
		case textCommands[t.text] || fontCommands[t.text]:
			if rest, ok := strings.CutPrefix(strings.TrimLeft(s, " "), "{"); ok {
				if s, groups = rest, append(groups, t.text); textCommands[t.text] {
					inText++
				}
			}
			spaced = true
			continue
		case t.text == "{":
			groups = append(groups, "")
		case t.text == "}" && len(groups) > 0:
			owner := groups[len(groups)-1]
			if groups = groups[:len(groups)-1]; textCommands[owner] {
				inText--
			}
			if owner != "" {
				continue
			}
		case t.text == "(" || t.text == "[" || t.text == `\{`:
			brackets++
		case t.text == ")" || t.text == "]" || t.text == `\}`:
			brackets--
		}
		t.spaced, spaced = spaced, false
		tokens = append(tokens, t)
	}
	for n := len(tokens); n > 0 && (tokens[n-1].text == "." || tokens[n-1].text == ","); n-- {
		tokens = tokens[:n-1]
	}
	return tokens
}

// respell rewrites what is easier to handle before s is split.
func respell(s string) string {
	if strings.ContainsFunc(s, func(r rune) bool { return r > unicode.MaxASCII }) {
		s = superscript.ReplaceAllStringFunc(unicodeMath.Replace(s), func(s string) string { return "^{" + lowered.Replace(s) + "}" })
	}
	if strings.Contains(s, "phantom") || strings.Contains(s, `\hspace`) {
		s = phantom.ReplaceAllString(s, " ")
	}
	if strings.Contains(s, ":") {
		s = meridiem.ReplaceAllString(s, "$1$2")
	}
	return s
}

// next cuts the first token from s.
func next(s string, commas bool) (token, string) {
	r, size := utf8.DecodeRuneInString(s)
	switch {
	case digits(s) > 0 || r == '.' && digits(s[1:]) > 0:
		return nextNumeral(s, commas)
	case unicode.IsLetter(r):
		rest := strings.TrimLeftFunc(s, unicode.IsLetter)
		run := s[:len(s)-len(rest)]
		if command, ok := spelledOut[run]; ok && (run != "sec" || strings.HasPrefix(rest, "(")) {
			return token{text: command}, rest
		}
		return token{kind: letters, text: run}, rest
	case r == '\\':
		rest := strings.TrimLeftFunc(s[1:], func(r rune) bool { return r <= unicode.MaxASCII && unicode.IsLetter(r) })
		size = max(len(s)-len(rest), min(2, len(s)))
	case len(s) > 1 && synonyms[s[:2]] != "":
		size = 2
	}
	if same, ok := synonyms[s[:size]]; ok {
		return token{text: same}, s[size:]
	}
	return token{text: s[:size]}, s[size:]
}

// nextNumeral cuts a number from s, and drops its thousands separators.
func nextNumeral(s string, commas bool) (token, string) {
	n := digits(s)
	text, s := s[:n], s[n:]
	for grouped := n > 0 && n <= 3 && text[0] != '0'; grouped; {
		width := 0
		if strings.HasPrefix(s, " ") || commas && strings.HasPrefix(s, ",") {
			width = 1
		}
		for _, separator := range separators {
			if strings.HasPrefix(s, separator) {
				width = len(separator)
				break
			}
		}
		if grouped = width > 0 && digits(s[width:]) == 3 && (s[0] != ' ' || !strings.HasPrefix(s[4:], "/")); grouped {
			text, s = text+s[width:width+3], s[width+3:]
		}
	}
	if strings.HasPrefix(s, ".") && (digits(s[1:]) > 0 || strings.HasPrefix(s[1:], `\overline`) || strings.HasPrefix(s[1:], `\bar`)) {
		n = 1 + digits(s[1:])
		text, s = text+s[:n], s[n:]
	}
	if s != "" && s[0]|' ' == 'e' {
		exponent := scientific.FindString(s)
		text, s = text+exponent, s[len(exponent):]
	}
	return token{kind: numeral, text: text}, s
}

// digits counts those that s opens with.
func digits(s string) (n int) {
	for n < len(s) && '0' <= s[n] && s[n] <= '9' {
		n++
	}
	return n
}
