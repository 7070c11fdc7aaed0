package canvas

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"flowcanvas/actions"
	"flowcanvas/datasets"
	"flowcanvas/internal/rundir"
	"flowcanvas/operators"
)

// The fields of each part of a file. A test holds the schema to them.
var (
	fileFields        = []string{"version", "description", "workflow", "operators", "$schema"}
	nodeFields        = []string{"operator", "prompt", "examples"}
	parallelFields    = []string{"parallel"}
	conditionalFields = []string{"check", "on_fail", "on_pass"}
	loopFields        = []string{"loop", "times"}
	exampleFields     = []string{"kind", "problem", "reply"}
)

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// jsonAsYAML respells valid JSON, line for line, for a YAML parser, which knows no
// surrogate pairs and forbids some characters and tabs that JSON allows.
func jsonAsYAML(text string) string {
	return jsonString.ReplaceAllStringFunc(strings.ReplaceAll(text, "\t", " "), func(s string) string {
		_ = json.Unmarshal([]byte(s), &s) // it is valid
		return strconv.Quote(s)
	})
}

// readDocument reads YAML, or JSON as YAML, which keeps the line of each value.
func readDocument(text string, library operators.Library) (File, error) {
	if json.Valid([]byte(text)) {
		text = jsonAsYAML(text)
	}
	var root, more yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(text))
	if err := decoder.Decode(&root); errors.Is(err, io.EOF) {
		return File{}, nil
	} else if err != nil && strings.ContainsAny(text, "\t\u00a0") {
		return File{}, fmt.Errorf("%w; the file has tabs or no-break spaces, where YAML wants plain spaces", err)
	} else if err != nil {
		return File{}, err
	}
	r := fileReader{library: library, file: File{Lines: map[int]int{}}}
	if err := decoder.Decode(&more); err == nil && !absent(more.Content[0]) {
		r.fail(&more, `a file holds one workflow, with no "---" inside it`)
	} else if err != nil && !errors.Is(err, io.EOF) {
		return File{}, err
	}
	r.read(root.Content[0])
	return r.file, r.err
}

// fileReader keeps its first error, after which every part reads as empty.
type fileReader struct {
	library operators.Library
	file    File
	bytes   int // of text so far
	err     error
}

func (r *fileReader) fail(at *yaml.Node, format string, args ...any) {
	if r.err == nil {
		r.err = &actions.Error{Line: at.Line, Column: at.Column, Message: fmt.Sprintf(format, args...)}
	}
}

func (r *fileReader) check(at *yaml.Node, err error) {
	if err != nil {
		r.fail(at, "%v", err)
	}
}

func (r *fileReader) read(root *yaml.Node) {
	if version := field(root, "version"); !absent(version) { // first, since a later version may have other fields
		r.check(version, rundir.CheckVersion(r.number(version, "version"), fileVersion))
	}
	r.fields(root, fileFields, "workflow")
	r.file.Description = r.text(root, "description")
	for _, item := range r.list(root, "operators") {
		r.definition(item)
	}
	if dsl := field(root, "workflow"); r.err == nil && dsl.Kind == yaml.ScalarNode {
		var err error
		if r.file.Graph, err = Parse(dsl.Value, r.library); err != nil {
			r.fail(dsl, "in the DSL, at %v", err)
		}
		return
	}
	g := &r.file.Graph
	for _, item := range r.list(root, "workflow") {
		if g.Stages = append(g.Stages, r.stage(item)); r.err != nil {
			return
		}
		r.check(item, g.Check(r.library))
	}
}

func (r *fileReader) definition(item *yaml.Node) {
	if len(r.file.Operators) == MaxOperators {
		r.fail(item, "over %d operators are defined", MaxOperators)
	}
	if r.err != nil {
		return
	}
	d, line, err := operators.ReadDefinition(item, r.file.Library(operators.Builtin()), ValidName)
	r.check(&yaml.Node{Line: max(line, item.Line), Column: item.Column}, err)
	if r.count(item, d.Prompt); r.err == nil {
		r.file.Operators = append(r.file.Operators, d)
		r.library = File{Operators: []operators.Definition{d}}.Library(r.library)
	}
}

func (r *fileReader) stage(item *yaml.Node) (s Stage) {
	var nodes []*yaml.Node
	has := func(name string) bool { return field(item, name) != nil }
	switch {
	case slices.ContainsFunc(parallelFields, has):
		r.fields(item, parallelFields)
		s.Kind, nodes = Parallel, r.list(item, "parallel")
	case slices.ContainsFunc(loopFields, has):
		r.fields(item, loopFields, loopFields...)
		s.Kind, s.Count, nodes = Loop, r.number(field(item, "times"), "times"), r.list(item, "loop")
	case slices.ContainsFunc(conditionalFields, has):
		r.fields(item, conditionalFields, "check", "on_fail")
		s.Kind, nodes = Conditional, []*yaml.Node{field(item, "check"), field(item, "on_fail")}
		if passed := field(item, "on_pass"); !absent(passed) && passed.Value != actions.Done {
			nodes = append(nodes, passed)
		}
	default:
		if item.Kind == yaml.MappingNode && !has("operator") { // so that a misspelt structure gets a hint
			r.fields(item, slices.Concat(nodeFields, parallelFields, loopFields, conditionalFields))
		}
		s.Kind, nodes = Single, []*yaml.Node{item}
	}
	if len(nodes) > MaxWidth {
		r.fail(item, "a %s stage may hold up to %d operators", s.Kind, MaxWidth)
	}
	for _, node := range nodes {
		if r.err == nil {
			s.Nodes = append(s.Nodes, r.node(node))
		}
	}
	return s
}

func (r *fileReader) node(item *yaml.Node) Node {
	r.file.Graph.LastID++
	n := Node{ID: r.file.Graph.LastID, Operator: item.Value}
	r.file.Lines[n.ID] = item.Line
	switch {
	case field(item, "parallel") != nil || field(item, "loop") != nil || field(item, "check") != nil:
		r.fail(item, "want an operator; structures do not nest")
	case item.Kind == yaml.SequenceNode:
		r.fail(item, `want an operator; for a list of branches, write "parallel:" before it`)
	case item.Kind == yaml.MappingNode:
		r.fields(item, nodeFields, "operator")
		n.Operator, n.Prompt = r.text(item, "operator"), r.text(item, "prompt")
		for _, example := range r.list(item, "examples") {
			n.Examples = append(n.Examples, r.example(example))
		}
	}
	r.check(item, Stage{Kind: Single, Nodes: []Node{n}}.check(r.library))
	return n
}

func (r *fileReader) example(item *yaml.Node) operators.Example {
	r.fields(item, exampleFields, exampleFields...)
	kind := datasets.Kind(r.text(item, "kind"))
	if r.err == nil && !slices.Contains(TaskKinds, kind) {
		r.fail(field(item, "kind"), "no kind of task %s; use one of %v", actions.Quote(string(kind)), TaskKinds)
	}
	return operators.Example{Kind: kind, Problem: r.verbatim(item, "problem"), Reply: r.verbatim(item, "reply")}
}

// fields checks that a mapping has the required fields, no unknown ones, and none twice.
func (r *fileReader) fields(mapping *yaml.Node, known []string, required ...string) {
	if mapping.Kind != yaml.MappingNode {
		r.fail(mapping, "want the fields %s", strings.Join(required, ", "))
	}
	var seen []string
	for i := 0; i < len(mapping.Content) && r.err == nil; i += 2 {
		switch key := mapping.Content[i]; {
		case !slices.Contains(known, key.Value):
			r.fail(key, "%s", actions.Unknown("field", key.Value, known))
		case slices.Contains(seen, key.Value):
			r.fail(key, "%s is given twice", key.Value)
		default:
			seen = append(seen, key.Value)
		}
	}
	for _, name := range required {
		if r.err == nil && absent(field(mapping, name)) {
			r.fail(mapping, "%s is missing", name)
		}
	}
}

func (r *fileReader) list(mapping *yaml.Node, name string) (items []*yaml.Node) {
	if r.err != nil || absent(field(mapping, name)) {
		return nil
	}
	value := field(mapping, name)
	if value.Kind != yaml.SequenceNode {
		r.fail(value, "%s must be a list", name)
	}
	for _, item := range value.Content {
		items = append(items, unalias(item))
	}
	return items
}

// text is a field's text without the space around it.
func (r *fileReader) text(mapping *yaml.Node, name string) string {
	return strings.TrimSpace(r.verbatim(mapping, name))
}

func (r *fileReader) verbatim(mapping *yaml.Node, name string) string {
	if r.err != nil || absent(field(mapping, name)) {
		return ""
	}
	value := field(mapping, name)
	if value.Kind != yaml.ScalarNode || !strings.HasPrefix(value.ShortTag(), "!!") {
		r.fail(value, "%s must be text; put it in quotes", name)
	}
	r.count(mapping, value.Value)
	return value.Value
}

// count bounds the text that aliases can multiply.
func (r *fileReader) count(at *yaml.Node, text string) {
	if r.bytes += len(text); r.bytes > MaxFileBytes {
		r.check(at, errTooLarge)
	}
}

func (r *fileReader) number(value *yaml.Node, name string) int {
	if absent(value) {
		return 0
	}
	n, err := strconv.ParseFloat(value.Value, 64) // JSON Schema counts 2.0 as whole
	if err != nil || n != float64(int32(n)) {
		r.fail(value, "%s must be a whole number", name)
	}
	return int(n)
}

// field returns a mapping's value for a key, or nil.
func field(mapping *yaml.Node, name string) *yaml.Node {
	for i := 0; mapping.Kind == yaml.MappingNode && i < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == name {
			return unalias(mapping.Content[i+1])
		}
	}
	return nil
}

func unalias(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func absent(n *yaml.Node) bool { return n == nil || n.ShortTag() == "!!null" }
