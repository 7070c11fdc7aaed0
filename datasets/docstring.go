package datasets

import (
	"regexp"
	"strings"
)

var (
	// literalToken is one piece of a Python literal. Docstrings also write true and false.
	literalToken = regexp.MustCompile(`^\s*(?:"[^"\n]*"|'[^'\n]*'|-?\d+(?:\.\d+)?|(?:True|False|true|false|None)\b|[][(){},:])`)
	// yields is what stands between a call and its result: a doctest's line break, an arrow or words.
	yields = regexp.MustCompile(`^ *(?:\n|#? *(?:=*>|->|➞|==?|(?:should )?returns?))`)
	// exampleEnd is what may follow a result. Anything else makes it part of a calculation.
	exampleEnd = regexp.MustCompile(`^[ .,]*(?:\n|#|$)`)
)

// maxDocExamples bounds the work, since each call may be read to the end of the text.
const maxDocExamples = 32

// docExamples turns the calls in a docstring that show a literal result for literal
// arguments into assertions. It leaves out whatever it is not sure of.
func docExamples(prompt, entry string) []string {
	_, doc, _ := strings.Cut(prompt, "def "+entry)
	var examples []string
	for _, at := range regexp.MustCompile(`[\s*]`+regexp.QuoteMeta(entry)+`\(`).FindAllStringIndex(doc, maxDocExamples) {
		arguments, rest := literal(doc[at[1]-1:])
		sign := yields.FindString(rest)
		result, rest := literal(rest[len(sign):])
		if arguments != "" && sign != "" && result != "" && exampleEnd.MatchString(rest) {
			examples = append(examples, "assert "+entry+arguments+" == "+result)
		}
	}
	return examples
}

// literal cuts the Python literal that opens s, on one line. It is empty if there is none.
func literal(s string) (value, rest string) {
	var text strings.Builder
	for depth := 0; ; {
		raw := literalToken.FindString(s)
		token := strings.TrimSpace(raw)
		s = s[len(raw):]
		switch token {
		case "(", "[", "{":
			depth++
		case ")", "]", "}":
			depth--
		case "true", "false":
			token = strings.ToUpper(token[:1]) + token[1:]
		case ",", ":":
			if token += " "; depth == 0 {
				return "", s
			}
		}
		if text.WriteString(token); token == "" || depth < 0 || token == `""` && strings.HasPrefix(s, `"`) {
			return "", s
		}
		if depth == 0 {
			return text.String(), s
		}
	}
}
