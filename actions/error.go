package actions

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// maxQuoted is how many characters of the offending text an error repeats.
const maxQuoted = 24

// Error is a syntax error. Line and Column count from 1, in characters.
type Error struct {
	Line, Column int
	Message      string
}

func (e *Error) Error() string { return fmt.Sprintf("%d:%d: %s", e.Line, e.Column, e.Message) }

// ErrorAt returns an [Error] at a byte offset in text.
func ErrorAt(text string, offset int, format string, args ...any) error {
	before := text[:offset]
	return &Error{
		Line:    1 + strings.Count(before, "\n"),
		Column:  1 + utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]),
		Message: fmt.Sprintf(format, args...),
	}
}

// Unknown says that found is not among the valid names for what, and suggests the
// nearest of them.
func Unknown(what, found string, valid []string) string {
	message := fmt.Sprintf("no %s %s", what, Quote(found))
	if len(valid) == 0 {
		return message
	}
	found = strings.ToLower(fmt.Sprintf("%.*s", maxQuoted, found))
	nearest, least := "", 0
	for i, name := range valid {
		lower := strings.ToLower(name)
		distance := levenshtein.ComputeDistance(found, lower)
		if strings.HasPrefix(lower, found) {
			distance = min(distance, 1) // an abbreviation
		}
		if i == 0 || distance < least {
			nearest, least = name, distance
		}
	}
	return fmt.Sprintf("%s; try %q", message, nearest)
}

// Quote renders a designer's text short and on one line.
func Quote(found string) string {
	if found == "" {
		return "nothing"
	}
	return fmt.Sprintf("%.*q", maxQuoted, found)
}
