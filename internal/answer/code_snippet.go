package answer

import (
	"regexp"
	"strings"
)

var (
	codeTag     = regexp.MustCompile(`(?m)^[ \t]*<code>\n?`)
	solutionEnd = regexp.MustCompile(`</code>|(?m)^(?:END SOLUTION|# SOLUTION END)`)
	solutionTop = regexp.MustCompile(`(?m)^BEGIN SOLUTION\n`)
	gapMarker   = regexp.MustCompile(`(?m)^(?:[ \t]*#* ?BEGIN SOLUTION|# SOLUTION START)`)
	placeholder = regexp.MustCompile(`(?m)^(\w+(?:, ?\w+)*) = \.\.\. #`)
	topFunction = regexp.MustCompile(`(?m)^def (\w+)\(.*:[ \t]*\n`)
	returns     = regexp.MustCompile(`(?m)^[ \t]*return\b`)
)

// Snippet returns the lines that reply gives for the gap in a problem's code, with their
// indentation. They may stand bare, in DS-1000's <code> tags or in a fenced block. Of
// several blocks it takes the last that sets the problem's result, or else the first.
func Snippet(reply, problem string) string {
	text := visible(reply)
	blocks := fenced(text)
	// A closing fence may end a block that the prompt opened.
	if len(blocks) == 0 || strings.Count(text, "```") == 1 && opensAsCode.MatchString(tidy(text)) {
		blocks = []string{text}
		if at := codeTag.FindStringIndex(text); at != nil && !solutionEnd.MatchString(text[:at[0]]) {
			blocks[0] = text[at[1]:]
		}
		blocks[0], _, _ = strings.Cut(blocks[0], "```")
	}
	code := blocks[0]
	if gap := GapIn(problem); gap.Result != "" || gap.InFunction {
		sets := returns
		if !gap.InFunction {
			name, _, _ := strings.Cut(gap.Result, ",")
			sets = regexp.MustCompile(`(?m)^` + name + `\b[^=\n]*=`)
		}
		for _, block := range blocks {
			if sets.MatchString(block) {
				code = block
			}
		}
	}
	code = solutionTop.ReplaceAllString(codeTag.ReplaceAllString(code, ""), "")
	if at := solutionEnd.FindStringIndex(code); at != nil {
		code = code[:at[0]]
	}
	return withoutProse(code)
}

// Gap is the place for a snippet in a problem's own code.
type Gap struct {
	Setup      string // the code before it
	Result     string // the variables to set, as a Python expression, if the problem names them
	InFunction bool   // whether it is the rest of Setup's last function
}

// GapIn finds the gap in a problem that is laid out as DS-1000's are.
func GapIn(problem string) Gap {
	markers := gapMarker.FindAllStringIndex(problem, -1)
	if markers == nil {
		return Gap{}
	}
	var gap Gap
	setup := strings.ReplaceAll(problem[:markers[len(markers)-1][0]], "\r\n", "\n")
	if i := strings.LastIndex(setup, "<code>\n"); i >= 0 {
		setup = setup[i+len("<code>\n"):]
	}
	setup, after, _ := strings.Cut(setup, "</code>")
	if m := placeholder.FindStringSubmatch(after); m != nil {
		gap.Result = m[1]
	}
	gap.Setup = tidy(setup) + "\n"
	gap.InFunction = indentation(problem[markers[len(markers)-1][0]:]) != "" ||
		topFunction.MatchString(gap.Setup[strings.LastIndexByte(tidy(setup), '\n')+1:])
	return gap
}

// Fit makes a snippet ready to go in the gap. Chat models often write out the whole
// program, whose sample data would replace the test's, so a repeat of the setup is dropped.
func (g Gap) Fit(code string) string {
	code = g.withoutSetup(code)
	if !g.InFunction {
		return dedent(code)
	}
	if functions := topFunction.FindAllStringSubmatch(g.Setup, -1); functions != nil {
		if at := definitionOf(functions[len(functions)-1][1], code); at >= 0 {
			_, body, _ := strings.Cut(code[at:], "\n")
			return indented(definitions(code[:at]) + dedent(leadingBlock(body)))
		}
	}
	if body := leadingBlock(code); !Blank(body) {
		return indented(dedent(body)) + code[len(body):]
	}
	return asBody(code, "")
}

// withoutSetup drops the setup's statements, other than definitions, from code that opens with them all.
func (g Gap) withoutSetup(code string) string {
	matters := func(line string) bool { return isStatement(line) && !importLine.MatchString(line) }
	rest := code
	for line := range strings.Lines(g.Setup) {
		if g.InFunction && topFunction.MatchString(line) {
			break
		}
		for next := ""; matters(line) && strings.TrimSpace(next) != strings.TrimSpace(line); {
			if matters(next) || rest == "" {
				return code
			}
			next, rest, _ = strings.Cut(rest, "\n")
		}
	}
	return definitions(code[:len(code)-len(rest)]) + rest
}

// definitions returns the imports, functions and classes at the top level of code.
func definitions(code string) string {
	var kept strings.Builder
	keeping := false
	for line := range strings.Lines(code) {
		if isStatement(line) && indentation(line) == "" {
			keeping = opensWithDefinition(line)
		}
		if keeping {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

// leadingBlock returns code up to its first statement that is not indented.
func leadingBlock(code string) string {
	end := 0
	for line := range strings.Lines(code) {
		if isStatement(line) && indentation(line) == "" {
			break
		}
		end += len(line)
	}
	return code[:end]
}

// dedent removes the first statement's indentation from every line.
func dedent(code string) string {
	for line := range strings.Lines(code) {
		if isStatement(line) {
			return strings.ReplaceAll("\n"+code, "\n"+indentation(line), "\n")[1:]
		}
	}
	return code
}

func indented(code string) string {
	return "    " + strings.ReplaceAll(strings.TrimRight(code, "\n"), "\n", "\n    ") + "\n"
}
