package canvas

import (
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"flowcanvas/actions"
	"flowcanvas/datasets"
	"flowcanvas/operators"
)

const (
	fileVersion = 1
	// MaxFileBytes bounds a workflow file, and its text once YAML aliases are written out.
	MaxFileBytes = 1 << 20
)

// Schema is the JSON Schema of a workflow file.
//
//go:embed workflow.schema.json
var Schema string

// TaskKinds are the kinds of task that an example may be for.
var TaskKinds = []datasets.Kind{datasets.Math, datasets.QA, datasets.Code, datasets.Choice, datasets.Label}

var errTooLarge = fmt.Errorf("a workflow file may have up to %d MiB", MaxFileBytes>>20)

// File is a workflow as people write and deploy it. docs/workflows.md describes the format.
type File struct {
	Description string // for people; no model sees it
	Graph       Graph
	Operators   []operators.Definition // the user's own that the graph needs
	Lines       map[int]int            // where each node stood, by id, if it was read from a list of stages
}

// NewFile returns a graph's file, with the first definition of each operator that it uses.
func NewFile(g Graph, defined []operators.Definition) File {
	f := File{Graph: g}
	for node := range g.Nodes() {
		i := slices.IndexFunc(defined, func(d operators.Definition) bool { return d.Name == node.Operator })
		if i >= 0 && !slices.Contains(f.Operators, defined[i]) {
			f.Operators = append(f.Operators, defined[i])
		}
	}
	return f
}

// Library returns the given operators and, after them, the file's own, which must be valid.
func (f File) Library(given operators.Library) operators.Library {
	for _, d := range f.Operators {
		own, _ := operators.Set{Defined: []operators.Definition{d}, Only: []string{d.Name}}.Library(ValidName)
		given = slices.Concat(given, own)
	}
	return given
}

// ReadFile is [ParseFile] of a path. An error starts with the path and, where it has one, the line.
func ReadFile(path string, library operators.Library) (File, error) {
	var data []byte
	r, err := os.Open(path)
	if err == nil {
		defer r.Close()
		data, err = io.ReadAll(io.LimitReader(r, MaxFileBytes+1))
	}
	if err != nil {
		return File{}, fmt.Errorf("%s: %w", path, errors.Unwrap(err)) // the cause within an [os.PathError]
	}
	f, err := ParseFile(data, library)
	if errors.As(err, new(*actions.Error)) {
		return f, fmt.Errorf("%s:%w", path, err)
	} else if err != nil {
		return f, fmt.Errorf("%s: %w", path, err)
	}
	return f, nil
}

// document matches the start of YAML or JSON, and no DSL.
var document = regexp.MustCompile(`^\s*(?:[-{#%"']|\w+\s*:)`)

// ParseFile reads a workflow in YAML, JSON or the bare DSL, numbers its nodes from 1 and
// checks it. It may use the library's operators and those that it defines. Where both
// have a name, the library's counts.
func ParseFile(data []byte, library operators.Library) (f File, err error) {
	if len(data) > MaxFileBytes {
		return f, errTooLarge
	}
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(data))
	switch {
	case err != nil || !utf8.ValidString(text) || strings.ContainsRune(text, 0):
		return f, errors.New("the file is not UTF-8 text; save it as UTF-8")
	case strings.HasPrefix(strings.TrimSpace(text), "```"):
		return f, errors.New("the file starts with a Markdown fence; take out the lines with ```")
	case strings.HasPrefix(strings.TrimSpace(text), "/"):
		return f, errors.New("a comment starts with #, and not with /")
	case document.MatchString(text):
		f, err = readDocument(text, library)
	default:
		f.Graph, err = Parse(text, library)
	}
	if err == nil && f.Graph.Size() == 0 {
		err = errors.New("the workflow is empty")
	}
	return f, err
}
