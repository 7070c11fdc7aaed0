// Package latex decides whether two mathematical answers, in LaTeX or plain text,
// have the same value.
//
// There is no symbolic algebra. The parser evaluates as it reads: exactly, in
// rationals, where it can, and otherwise in complex floating point with an error
// bound. Variables take a few fixed values, and expressions are equal if they agree
// at all of them. Limits on length, nesting and the size of numbers bound time and
// memory; what lies past a limit or outside the grammar is compared as text.
package latex

import (
	"slices"
	"strings"
)

// MaxBytes is the length of the longest answer that is parsed.
const MaxBytes = 1024

// Equal reports whether the answer got has the value of the reference want.
func Equal(got, want string) bool {
	if got == want || len(got) > MaxBytes || len(want) > MaxBytes {
		return got == want && got != ""
	}
	gotTokens, wantTokens := scan(got, false), scan(want, false)
	a, aOK := parse(gotTokens, false)
	b, bOK := parse(wantTokens, false)
	if !aOK || !bOK {
		return len(gotTokens) > 0 && strings.EqualFold(spelling(gotTokens), spelling(wantTokens))
	}
	if equal(a, b) {
		return true
	}
	// "30,150" may be a list and "2 m" a product, if that is what the other side is.
	if a.kind == b.kind && a.constant() == b.constant() {
		return false
	}
	a, aOK = parse(scan(got, true), true)
	b, bOK = parse(scan(want, true), true)
	return aOK && bOK && equal(a, b)
}

// IsMath reports whether all of s is one mathematical answer, rather than words.
func IsMath(s string) bool {
	v, ok := read(s)
	isWords := func(v value) bool { return v.kind == words }
	return ok && !isWords(v) && !slices.ContainsFunc(v.items, isWords)
}

// HasUnit reports whether s is a quantity in a unit that [Equal] knows.
func HasUnit(s string) bool {
	v, ok := read(s)
	return ok && v.unit.size != nil
}

func read(s string) (value, bool) {
	if len(s) > MaxBytes {
		return value{}, false
	}
	return parse(scan(s, false), false)
}

// spelling is an answer without its spacing, fonts, braces and full stops.
func spelling(tokens []token) string {
	var b strings.Builder
	for i, t := range tokens {
		if t.kind == numeral && i > 0 && tokens[i-1].kind == numeral {
			b.WriteByte(' ')
		}
		// Braces matter only around several tokens.
		lone := t.text == "{" && i+2 < len(tokens) && tokens[i+2].text == "}" || t.text == "}" && i >= 2 && tokens[i-2].text == "{"
		if !lone {
			b.WriteString(t.text)
		}
	}
	return b.String()
}
