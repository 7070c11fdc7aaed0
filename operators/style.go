package operators

import (
	"regexp"
	"strings"

	"flowcanvas/datasets"
)

// Styles are the kinds of task, and these parts of kinds that need prompts of their own.
const (
	latex      datasets.Kind = "latex"   // math whose answer may be an expression
	reading    datasets.Kind = "reading" // a question about a passage
	abstaining datasets.Kind = "abstaining"
	stdin      datasets.Kind = "stdin"
	snippet    datasets.Kind = "snippet"
)

// typeset matches a LaTeX command, or math between dollar signs as opposed to two prices.
var typeset = regexp.MustCompile(`\\(?:[a-zA-Z]{2}|[(\[$])|(?:^|[^\d$])\$[^\s$](?:[^\s$]| [^\s$a-z]| [a-z]\b)*\$(?:\D|$)`)

// isTypeset spares most problems the slow search.
func isTypeset(text string) bool {
	return (strings.Contains(text, `\`) || strings.Count(text, "$") > 1) && typeset.MatchString(text)
}

func styleOf(p datasets.Problem) datasets.Kind {
	switch {
	case p.Symbolic || p.Kind == datasets.Math && isTypeset(p.Text):
		return latex
	case p.MayAbstain:
		return abstaining
	case p.Form == datasets.Script:
		return stdin
	case p.Form == datasets.Snippet:
		return snippet
	}
	if _, ok := passageOf(p); ok {
		return reading
	}
	return p.Kind
}

// byKind holds a prompt for each style of task. QA's stands in for any that is missing.
type byKind map[datasets.Kind]prompt

func (b byKind) of(p datasets.Problem) prompt {
	if found, ok := b[styleOf(p)]; ok {
		return found
	}
	return b[datasets.QA]
}
