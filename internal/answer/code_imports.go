package answer

import (
	"regexp"
	"slices"
	"strings"
)

var (
	importLine = regexp.MustCompile(`(?m)^[ \t]*(?:import ([\w.]+(?: as \w+)?(?:, ?[\w.]+(?: as \w+)?)*)[ \t\r]*(?:[#;].*)?$|from (\w[\w.]*) import .*)`)
	filler     = regexp.MustCompile(`^(?:pass|\.\.\.)?\s*(?:#.*)?$`)
)

// Imports lists the top-level modules that Python source imports, in order of name.
// Indented imports, which may be optional, count only if nested is set.
func Imports(source string, nested bool) []string {
	if !strings.Contains(source, "import ") {
		return nil
	}
	var modules []string
	for _, m := range importLine.FindAllStringSubmatch(source, -1) {
		for name := range strings.SplitSeq(m[1]+m[2], ",") {
			name, _, _ = strings.Cut(strings.Fields(name)[0], ".")
			if name != "" && (nested || indentation(m[0]) == "") {
				modules = append(modules, name)
			}
		}
	}
	slices.Sort(modules)
	return slices.Compact(modules)
}

// Blank reports whether code holds nothing but comments and placeholders.
func Blank(code string) bool {
	for line := range strings.Lines(code) {
		if !filler.MatchString(strings.TrimSpace(line)) {
			return false
		}
	}
	return true
}

func isStatement(line string) bool {
	line = strings.TrimSpace(line)
	return line != "" && line[0] != '#'
}
