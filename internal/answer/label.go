package answer

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

const maxLabelText = 4 << 10 // bytes searched for labels, from the end of a reply

var (
	labelMarker = regexp.MustCompile(`\b(?:label|category|class|classification|intent|sentiment|topic)\b[*" ]*(?:[:=]|(?:is|would be|should be)\b)|` +
		`\b(?:classif|categori[sz]|label)\w*(?: \w+){0,3} as\b`)
	negation    = regexp.MustCompile(`(?:\bnot|n['’]t|\bneither|\bnor|\bnon|\bthan|\binstead of)(?: (?:a|an|the|about|really|be|as|related to))*[ *"'“‘` + "`" + `]*$`)
	listing     = regexp.MustCompile(`^[ *"'“”‘’` + "`" + `]*(?:,|/|\||,? ?\(?or(?: ` + perhaps + `)?|,? ?and)[ *"'“”‘’` + "`" + `]*$`)
	sentenceEnd = regexp.MustCompile(`[.!?] |\n`)
)

// Label returns the one of labels that reply finally gives, as labels spells it.
// It is empty if the reply gives none, or several without choosing.
func Label(reply string, labels []string) string {
	text := strings.TrimSpace(visible(reply))
	if slices.Contains(labels, text) {
		return text
	}
	classes := make(classes, len(labels))
	for i, label := range labels {
		classes[i] = class{label, fold(label)}
	}
	for m := range marks(text) {
		if label, mentioned := classes.first(m.span); mentioned {
			return label
		}
		if m.kind != sentence && m.kind != hashes && len(strings.Fields(m.span)) <= 3 && !strings.HasSuffix(m.span, ":") { // it names some other class
			return ""
		}
	}
	opening, _, _ := strings.Cut(text, "\n")
	text = fold(text[max(0, len(text)-maxLabelText):])
	for _, at := range slices.Backward(labelMarker.FindAllStringIndex(text, -1)) {
		line, _, _ := strings.Cut(strings.TrimLeft(text[at[1]:], " \n*"), "\n")
		if label, mentioned := classes.first(line); mentioned {
			return label
		}
	}
	if classes.listedLast(text) {
		return ""
	}
	// A label that stands alone at either end is the answer, and the rest is its reason.
	opening = opening[:min(len(opening), maxSpan)]
	clause, _, _ := strings.Cut(strings.NewReplacer(". ", "\n", " - ", "\n", " (", "\n", " because ", "\n").Replace(opening), "\n")
	for _, part := range []string{text[strings.LastIndexByte(text, '\n')+1:], opening, clause} {
		if label := classes.exactly(part); label != "" {
			return label
		}
	}
	for _, part := range slices.Backward(sentenceEnd.Split(text, -1)) {
		if found := classes.mentions(part); found != nil {
			if slices.ContainsFunc(found, func(m mention) bool { return m.label != found[0].label }) {
				return ""
			}
			return found[0].label
		}
	}
	return ""
}

type (
	class   struct{ label, folded string }
	classes []class
	mention struct {
		label    string
		from, to int
	}
)

// fold removes the differences of case and word separator between spellings of a label.
func fold(s string) string {
	runes := []rune(strings.ToLower(norm.NFC.String(strings.TrimSpace(s))))
	for i, r := range runes {
		if r == '_' || r == '-' && i > 0 && inWord(runes[i-1]) || r != '\n' && unicode.IsSpace(r) {
			runes[i] = ' '
		}
	}
	return string(slices.CompactFunc(runes, func(a, b rune) bool { return a == ' ' && b == ' ' }))
}

// inWord reports whether r belongs to a word of a script that puts spaces between words.
func inWord(r rune) bool {
	return unicode.IsDigit(r) || unicode.IsLetter(r) && !unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
}

// exactly returns the label that s is, or "".
func (cs classes) exactly(s string) string {
	s = trim(s)
	if slices.ContainsFunc(cs, func(c class) bool { return c.label == s }) {
		return s
	}
	s = fold(s)
	for _, c := range cs {
		if s != "" && trim(c.folded) == s {
			return c.label
		}
	}
	return ""
}

// listedLast reports whether each of text's last two lines is a label of its own, as when a reply lists them.
func (cs classes) listedLast(text string) bool {
	lines := strings.Split(text, "\n")
	if len(lines) < 2 {
		return false
	}
	item := func(back int) string { return cs.exactly(strings.TrimLeft(lines[len(lines)-back], "-•")) }
	return item(1) != "" && item(2) != "" && item(1) != item(2)
}

// first returns the label that a marked span opens with, or "" if it only lists
// several, and reports whether it mentions any.
func (cs classes) first(span string) (label string, mentioned bool) {
	if label := cs.exactly(span); label != "" {
		return label, true
	}
	span = fold(span)
	found := cs.mentions(span)
	if found == nil {
		return "", false
	}
	if len(found) > 1 && found[0].label != found[1].label && listing.MatchString(span[found[0].to:found[1].from]) {
		return "", true
	}
	return found[0].label, true
}

// mentions finds the labels that folded text names without denying them. Where
// several start at one place, the longest counts.
func (cs classes) mentions(text string) (found []mention) {
	for i := 0; i < len(text); i++ {
		before, _ := utf8.DecodeLastRuneInString(text[:i])
		if inWord(before) {
			continue
		}
		best := mention{from: i, to: i}
		for _, c := range cs {
			if end := i + len(c.folded); end > best.to && strings.HasPrefix(text[i:], c.folded) {
				after, _ := utf8.DecodeRuneInString(text[end:])
				article := (c.folded == "a" || c.folded == "i") && after == ' '
				if !inWord(after) && !article {
					best.label, best.to = c.label, end
				}
			}
		}
		if best.to > i {
			if !negation.MatchString(text[max(0, i-32):i]) {
				found = append(found, best)
			}
			i = best.to - 1
		}
	}
	return found
}
