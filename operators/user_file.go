package operators

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"flowcanvas/executor"
	"flowcanvas/internal/rundir"
)

const (
	fileVersion    = 1
	maxFileBytes   = 1 << 20
	maxNameChars   = 32
	maxDescription = 120 // characters, which a designer reads in every episode
	maxUserTokens  = 1 << 17
	// maxOffered bounds a library, since the legal actions grow as its cube.
	maxOffered = 32
)

// placeholder is a template's slot, as other tools have them.
var placeholder = regexp.MustCompile(`(?:^|[^\pL{])(\{\{? ?(?:problem|question|task|input|solution|solutions|candidates|critique) ?\}\}?)`)

// Set says which operators are on offer. The zero value is the built-in ones.
type Set struct {
	Defined []Definition `json:"defined,omitempty"`
	Only    []string     `json:"only,omitempty"` // if not empty, no others are offered
}

// Library checks the set and builds it. validName says what a workflow can call an operator.
func (s Set) Library(validName func(string) bool) (Library, error) {
	library := Builtin()
	for _, d := range s.Defined {
		if _, err := d.check(library, validName); err != nil {
			return nil, fmt.Errorf("operator %q: %w", d.Name, err)
		}
		library = append(library, d.operator())
	}
	for _, name := range s.Only {
		if _, ok := library.Find(name); !ok {
			return nil, &UnknownError{name, library}
		}
	}
	if len(s.Only) > 0 {
		library = slices.DeleteFunc(library, func(op Operator) bool { return !slices.Contains(s.Only, op.Name) })
	}
	if len(library) > maxOffered {
		return nil, fmt.Errorf("%d operators are on offer, and the limit is %d; choose some with --operators", len(library), maxOffered)
	}
	return library, nil
}

// UnknownError reports a name in [Set.Only] that no operator has.
type UnknownError struct {
	Name  string
	Among Library
}

func (e *UnknownError) Error() string { return fmt.Sprintf("no operator %q", e.Name) }

// check returns the first field that is wrong, and why.
func (d Definition) check(taken Library, validName func(string) bool) (field string, err error) {
	_, isTaken := taken.Find(d.Name)
	_, isRole := userRoles[d.Role]
	switch slot := placeholder.FindStringSubmatch(d.Prompt); {
	case !validName(d.Name) || len(d.Name) > maxNameChars:
		return "name", fmt.Errorf("it needs a name of up to %d letters, digits and _, which starts with a letter and is no keyword such as add or done", maxNameChars)
	case isTaken:
		return "name", errors.New("another operator has that name")
	case !isRole:
		return "role", fmt.Errorf("the role %q is none of planner, solver, checker, reviser, merger and formatter", d.Role)
	case d.Description == "" || utf8.RuneCountInString(d.Description) > maxDescription || strings.ContainsFunc(d.Description, unicode.IsControl):
		return "description", fmt.Errorf("it needs a description of up to %d characters, which tells the designer what it is for", maxDescription)
	case d.Prompt == "":
		return "prompt", errors.New("it needs a prompt")
	case slot != nil:
		return "prompt", fmt.Errorf("take %s out of the prompt: it is no template, and the task and the operator's input follow it by themselves", slot[1])
	case d.MaxTokens < 0 || d.MaxTokens > maxUserTokens:
		return "max_tokens", fmt.Errorf("max_tokens must be from 1 to %d", maxUserTokens)
	case d.Executor != "":
		return "executor", executor.CheckSpec(d.Executor)
	}
	return "", nil
}

// ReadFile adds the operators in a YAML file. An error names the file and the line.
func (s *Set) ReadFile(path string, validName func(string) bool) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxFileBytes+1))
	if err != nil {
		return err
	}
	if len(data) > maxFileBytes {
		return fmt.Errorf("%s: an operator file may have up to %d MiB", path, maxFileBytes>>20)
	}
	line, err := s.read(data, validName)
	if err != nil && line > 0 {
		return fmt.Errorf("%s:%d: %w", path, line, err)
	} else if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// read returns the line of an error, or 0 if the error states it.
func (s *Set) read(data []byte, validName func(string) bool) (line int, err error) {
	var document, more yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
		return 1, errors.New("the file is empty")
	} else if err != nil {
		return 0, err
	}
	if err := decoder.Decode(&more); !errors.Is(err, io.EOF) && (err != nil || more.Content[0].ShortTag() != "!!null") {
		return more.Line, errors.New(`put all operators in one list, with no "---" between them`)
	}
	list := document.Content[0]
	if list.Kind == yaml.MappingNode {
		var top struct{ Version, Operators yaml.Node }
		if err := list.Decode(&top); err != nil {
			return 0, err
		}
		if version := 0; !top.Version.IsZero() {
			if top.Version.Decode(&version) != nil {
				return top.Version.Line, errors.New("the version must be a whole number")
			} else if err := rundir.CheckVersion(version, fileVersion); err != nil {
				return top.Version.Line, err
			}
		}
		if _, line, err := fields(list, "version", "operators"); err != nil {
			return line, err
		}
		list = &top.Operators
	}
	if list.Kind != yaml.SequenceNode || len(list.Content) == 0 {
		return max(list.Line, 1), errors.New(`it needs "operators:" and a list under it, each item starting with "- name:"`)
	}
	taken := Builtin()
	for _, d := range s.Defined {
		taken = append(taken, Operator{Name: d.Name})
	}
	for _, item := range list.Content {
		d, line, err := ReadDefinition(item, taken, validName)
		if err != nil {
			return line, err
		}
		s.Defined, taken = append(s.Defined, d), append(taken, Operator{Name: d.Name})
	}
	return 0, nil
}

// ReadDefinition reads and checks one item of a list of operators. line is that of an error, or 0 if the error states it.
func ReadDefinition(item *yaml.Node, taken Library, validName func(string) bool) (d Definition, line int, err error) {
	given, line, err := fields(item, "name", "role", "description", "prompt", "executor", "max_tokens")
	if err != nil {
		return d, line, err
	}
	into := map[string]any{"name": &d.Name, "role": &d.Role, "description": &d.Description, "prompt": &d.Prompt, "executor": &d.Executor, "max_tokens": &d.MaxTokens}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if node := given[name]; node.Decode(into[name]) == nil {
			continue
		} else if name == "max_tokens" {
			return d, node.Line, errors.New("max_tokens must be a whole number")
		} else {
			return d, node.Line, fmt.Errorf("%s must be text; put it in quotes", name)
		}
	}
	d.Role = Role(strings.ToLower(string(d.Role)))
	d.Description, d.Prompt = strings.Join(strings.Fields(d.Description), " "), strings.TrimSpace(d.Prompt)
	if field, err := d.check(taken, validName); err != nil {
		return d, max(given[field].Line, item.Line), fmt.Errorf("operator %q: %w", d.Name, err)
	}
	return d, 0, nil
}

// fields reads a mapping that has no keys but those known.
func fields(node *yaml.Node, known ...string) (given map[string]yaml.Node, line int, err error) {
	all := strings.Join(known, ", ")
	if node.Kind != yaml.MappingNode {
		return nil, node.Line, fmt.Errorf("want the fields %s", all)
	}
	if err := node.Decode(&given); err != nil {
		return nil, 0, err
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if !slices.Contains(known, name) {
			return nil, given[name].Line, fmt.Errorf("no field %q here; there are %s", name, all)
		}
	}
	return given, 0, nil
}

// WriteFile saves the set's definitions in the form that ReadFile takes.
func (s Set) WriteFile(path string) error {
	data, err := yaml.Marshal(struct {
		Version   int
		Operators []Definition
	}{fileVersion, s.Defined})
	if err != nil {
		return err
	}
	return rundir.Write(path, data)
}
