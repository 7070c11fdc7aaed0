package tokenizer

import (
	"errors"
	"fmt"
	"regexp"
	"runtime"

	"github.com/ardanlabs/jinja"
)

// Limits on a chat template, which is a program that comes with a model.
const (
	maxTemplateBytes = 128 << 10
	maxSteps         = 1 << 20 // loop iterations and macro calls in one rendering
	maxRange         = 100_000 // as in Jinja's own sandbox
	maxFrames        = 2000    // of the stack, which some hundreds of nested macro calls fill
)

const stepFunction = "canvas_step"

// tag matches a comment, an expression or a statement. Its groups are the first word of a
// statement and the mark that closes it.
var tag = regexp.MustCompile(`(?s)\{#.*?#\}|\{\{` + inTag + `\}\}|\{%[-+]?\s*(\w*)` + inTag + `([-+]?%\})`)

const inTag = `(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[^"'])*?`

// template is a Jinja template that cannot loop or recurse for ever.
type template struct{ *jinja.Template }

// compileTemplate makes each loop's and each macro's body begin by counting a step, since
// the library has no limits of its own.
func compileTemplate(source string) (t template, err error) {
	if len(source) > maxTemplateBytes {
		return t, fmt.Errorf("it is over %d bytes", maxTemplateBytes)
	}
	defer survive(&err)
	t.Template, err = jinja.Compile(tag.ReplaceAllStringFunc(source, func(found string) string {
		if parts := tag.FindStringSubmatch(found); parts[1] == "for" || parts[1] == "macro" || parts[1] == "call" {
			return found + "{% set canvas_stepped = " + stepFunction + "() " + parts[2]
		}
		return found
	}))
	return t, err
}

// render adds its own functions to the variables.
func (t template) render(variables map[string]jinja.Value) (_ string, err error) {
	defer survive(&err)
	steps := 0
	variables["range"] = jinja.NewCallable("range", boundedRange)
	variables[stepFunction] = jinja.NewCallable(stepFunction, func([]jinja.Value, map[string]jinja.Value) (jinja.Value, error) {
		if steps++; steps > maxSteps {
			return jinja.None(), fmt.Errorf("it takes over %d steps", maxSteps)
		} else if steps%64 == 0 && runtime.Callers(maxFrames, make([]uintptr, 1)) > 0 {
			return jinja.None(), errors.New("its macros nest too deeply")
		}
		return jinja.None(), nil
	})
	return t.RenderValues(variables)
}

// survive turns the library's panic on a strange template into an error.
func survive(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("it cannot be run: %v", cause)
	}
}

func boundedRange(args []jinja.Value, _ map[string]jinja.Value) (jinja.Value, error) {
	bounds := [3]int64{0, 0, 1}
	for i, arg := range args {
		if i >= len(bounds) || !arg.IsInt() {
			return jinja.None(), errors.New("range takes up to three integers")
		}
		bounds[i] = arg.AsInt()
	}
	start, stop, step := bounds[0], bounds[1], bounds[2]
	if len(args) == 1 {
		start, stop = 0, start
	}
	var items []jinja.Value
	for i := start; step >= 0 && i < stop || step < 0 && i > stop; i += step {
		if items = append(items, jinja.NewInt(i)); len(items) > maxRange {
			return jinja.None(), fmt.Errorf("a range has over %d items", maxRange)
		}
	}
	return jinja.NewList(items), nil
}
