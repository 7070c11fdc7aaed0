package answer

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	fence      = regexp.MustCompile("^( *)```+ *([\\w+-]*)\\s*$")
	definition = regexp.MustCompile(`^(?:(?:async )?def \w+ ?\(|class \w+[(:]|import [\w.]+(?:,| as |[ \t]*$)|from [\w.]+ import |@\w)`)
	// prose is an unindented line that opens with words, as no Python statement does
	// unless one of them is a keyword.
	prose       = regexp.MustCompile(`^(?:\*\*)?[A-Z][a-z]*(?:[:*]+$|,? [a-z` + "`" + `]+[ :])`)
	assignment  = regexp.MustCompile(`^\w+(?:, ?\w+)* *=`)
	opensAsCode = regexp.MustCompile(`^(?:[\s#"']|[\w.]+(?:, ?\w+|: \S+)*(?: *=|[(\[])|(?:try|if|for|while|with|return|raise)\b)`)
	localImport = regexp.MustCompile(`(?m)^[ \t]+((?:import [\w.]+|from [\w.]+ import [\w, ]+)\n)`)
	future      = regexp.MustCompile(`(?m)^from __future__ import .*\n`)
	decorators  = regexp.MustCompile(`(?:(?m:^)@.*\n)+$`)
)

// Code returns the Python in reply. Of several fenced blocks it takes the last that
// defines entry, with any that only add helpers, or else the first. Without fences
// it takes the reply, less the prose around it. The entry point may be empty.
func Code(reply, entry string) string {
	text := visible(reply)
	blocks := fenced(text)
	if len(blocks) == 0 {
		return unfenced(text)
	}
	defines := func(code string) bool { return definitionOf(entry, code) >= 0 || classWith(entry, code) >= 0 }
	for i, block := range slices.Backward(blocks) {
		if !defines(block) {
			continue
		}
		var parts []string
		for j, other := range blocks {
			// Blocks that mention the entry point are drafts, or show it in use.
			if j == i || opensWithDefinition(other) && !strings.Contains(other, entry+"(") {
				parts = append(parts, other)
			}
		}
		return strings.Join(parts, "\n\n")
	}
	// The fences may hold only a demonstration, or close a block that the prompt opened.
	if before, _, _ := strings.Cut(text, "```"); defines(before) || strings.HasPrefix(before, "  ") && strings.Count(text, "```") == 1 {
		return unfenced(before)
	}
	return blocks[0]
}

// fenced returns the Python blocks of Markdown text. The last need not be closed.
func fenced(text string) (blocks []string) {
	var open []string // the opening fence's indentation and language
	var block strings.Builder
	flush := func() {
		language := strings.ToLower(open[2])
		if code := tidy(block.String()); code != "" && (language == "" || strings.HasPrefix(language, "py")) {
			blocks = append(blocks, code)
		}
		open = nil
		block.Reset()
	}
	for line := range strings.Lines(text) {
		if open == nil {
			if i := strings.Index(line, "```"); i >= 0 {
				if open = fence.FindStringSubmatch(line); open == nil && strings.Count(line, "```") == 1 {
					open = fence.FindStringSubmatch(line[i:]) // it opens at the end of a sentence
				}
			}
			continue
		}
		code, closed := strings.CutSuffix(strings.TrimRight(line, " \t\n"), "```")
		if !closed {
			code = line
		}
		block.WriteString(strings.TrimPrefix(code, open[1]))
		if closed {
			flush()
		}
	}
	if open != nil {
		flush()
	}
	return blocks
}

func unfenced(text string) string {
	text, _, _ = strings.Cut(text, "\n```")
	if at := matchingLines(definition, text, 1); at != nil && !opensAsCode.MatchString(tidy(text[:at[0]])) {
		text = text[at[0]:]
	}
	return withoutProse(text)
}

// withoutProse drops the explanation that follows code, and a line that introduces it.
func withoutProse(text string) string {
	if first, rest, _ := strings.Cut(tidy(text), "\n"); prose.MatchString(first) && !opensAsCode.MatchString(first) && opensAsCode.MatchString(tidy(rest)) {
		text = rest
	}
	for _, at := range matchingLines(prose, text, maxMarkers) {
		before := text[:at]
		if at > 0 && !assignment.MatchString(text[at:]) && strings.Count(before, `"""`)%2 == 0 && strings.Count(before, "'''")%2 == 0 {
			return tidy(before)
		}
	}
	return tidy(text)
}

// matchingLines returns where the first n lines that match an anchored pattern start. A
// search with (?m) would try every byte.
func matchingLines(pattern *regexp.Regexp, text string, n int) (starts []int) {
	at := 0
	for line := range strings.SplitSeq(text, "\n") {
		if pattern.MatchString(line) {
			if starts = append(starts, at); len(starts) == n {
				break
			}
		}
		at += len(line) + 1
	}
	return starts
}

// tidy drops blank lines at both ends and keeps the first line's indentation.
func tidy(code string) string {
	code = strings.TrimRight(code, " \t\n")
	blank := code[:len(code)-len(strings.TrimLeft(code, " \t\n"))]
	return code[strings.LastIndexByte(blank, '\n')+1:]
}

func opensWithDefinition(code string) bool {
	first, _, _ := strings.Cut(code, "\n")
	return definition.MatchString(first)
}

// definitionOf returns where code first defines name at its top level, or -1.
func definitionOf(name, code string) int {
	at := 0
	for line := range strings.Lines(code) {
		if opens(strings.TrimPrefix(line, "async "), "def ", name, "(", " (") || opens(line, "class ", name, "(", ":") || opens(line, "", name, " = ") {
			return at
		}
		at += len(line)
	}
	return -1
}

// opens reports whether line starts with the keyword, the name and one of the endings.
func opens(line, keyword, name string, endings ...string) bool {
	line, hasKeyword := strings.CutPrefix(line, keyword)
	line, hasName := strings.CutPrefix(line, name)
	return hasKeyword && hasName && slices.ContainsFunc(endings, func(ending string) bool { return strings.HasPrefix(line, ending) })
}

// classWith returns where a class named Solution starts, as on LeetCode, if a method
// of this name follows it, or -1.
func classWith(method, code string) int {
	at := definitionOf("Solution", code)
	if at < 0 {
		return -1
	}
	for line := range strings.Lines(code[at:]) {
		if indent := indentation(line); indent != "" && opens(line[len(indent):], "def ", method, "(", " (") {
			return at
		}
	}
	return -1
}

func literal(name string) string { return regexp.QuoteMeta(strings.ToValidUTF8(name, "")) }

// Program makes a module of code that answers prompt. If the prompt holds a stub
// of the entry point, its imports and helpers come first, and code that does not
// define the entry point is taken as the stub's body. A method of a class named
// Solution becomes a function.
func Program(prompt, entry, code string) string {
	stub := Code(prompt, entry)
	at := definitionOf(entry, stub)
	if at < 0 && classWith(entry, stub+"\n"+code) >= 0 {
		return Contest(withMethod(stub, entry, code))
	}
	if at < 0 || code == "" {
		return code + "\n"
	}
	if definitionOf(entry, code) < 0 {
		return stub + "\n" + asBody(code, stub) + "\n"
	}
	head := strings.Join(future.FindAllString(code, -1), "") // these must come first
	head += decorators.ReplaceAllString(stub[:at], "")
	opening, _, _ := strings.Cut(stub[at:], `"""`)
	for _, m := range localImport.FindAllStringSubmatch(opening, -1) {
		head += m[1]
	}
	return head + future.ReplaceAllString(code, "") + "\n"
}

// withMethod makes a function of the entry point, where the stub or code has it in a class.
// The code may be the class, a plain function, the method alone or the method's body.
func withMethod(stub, entry, code string) string {
	header := regexp.MustCompile(`(?m)^[ \t]*def ` + literal(entry) + ` ?\((self\b)?`).FindStringSubmatchIndex(code)
	switch class := classWith(entry, stub); {
	case classWith(entry, code) >= 0:
	case header == nil && class >= 0:
		code = stub[class:] + "\n" + indented(asBody(dedent(code), ""))
	case header != nil && header[2] >= 0:
		code = definitions(code[:header[0]]) + "class Solution:\n" + indented(dedent(code[header[0]:]))
	default:
		return code + "\n"
	}
	return code + "\n" + entry + " = Solution()." + entry + "\n"
}

// asBody indents code to continue the function that stub ends with.
func asBody(code, stub string) string {
	if indentation(code) != "" {
		return code
	}
	indent := indentation(stub[strings.LastIndexByte(stub, '\n')+1:])
	if indent == "" {
		indent = "    "
	}
	// Trimming a reply takes the indentation from its first line only.
	first, rest, _ := strings.Cut(code, "\n")
	depth := len(indentation(tidy(rest)))
	if unclosed := strings.ContainsAny(first[max(0, len(first)-1):], ":([{,"); depth > len(indent) || depth > 0 && !unclosed {
		return indent + code
	}
	return indent + strings.ReplaceAll(code, "\n", "\n"+indent)
}

func indentation(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " \t"))] }

// Quote writes text as a Python string. Go's escapes mean the same there.
func Quote(text string) string { return strconv.Quote(text) }
