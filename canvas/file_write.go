package canvas

import (
	"bytes"
	"encoding/json"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"flowcanvas/operators"
)

// YAML returns the file as [ParseFile] reads it. Ids are left out.
func (f File) YAML() ([]byte, error) {
	data, err := f.JSON()
	if err != nil {
		return nil, err
	}
	var root yaml.Node
	if err := yaml.Unmarshal([]byte(jsonAsYAML(string(data))), &root); err != nil {
		return nil, err
	}
	restyle(&root)
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := encoder.Encode(&root); err != nil {
		return nil, err
	}
	return fitting(out.Bytes())
}

// restyle turns JSON's brackets and quotes into YAML's blocks. Text keeps its quotes
// where a block would hide or lose some of it.
func restyle(n *yaml.Node) {
	unusual := func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }
	if n.Value == strings.TrimLeft(n.Value, " \n") && !strings.ContainsFunc(n.Value, unusual) {
		n.Style = 0
	}
	for _, child := range n.Content {
		restyle(child)
	}
}

// JSON is [File.YAML] in JSON.
func (f File) JSON() ([]byte, error) {
	stages := make([]any, len(f.Graph.Stages))
	for i, stage := range f.Graph.Stages {
		stages[i] = stage.written()
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(struct {
		Version     int                    `json:"version"`
		Description string                 `json:"description,omitempty"`
		Workflow    []any                  `json:"workflow"`
		Operators   []operators.Definition `json:"operators,omitempty"`
	}{fileVersion, f.Description, stages, f.Operators}); err != nil {
		return nil, err
	}
	return fitting(out.Bytes())
}

// fitting refuses a file that could not be read back.
func fitting(data []byte) ([]byte, error) {
	if len(data) > MaxFileBytes {
		return nil, errTooLarge
	}
	return data, nil
}

// written is a checked stage as a file has it.
func (s Stage) written() any {
	nodes := make([]any, len(s.Nodes))
	for i, n := range s.Nodes {
		nodes[i] = n.written()
	}
	var out struct {
		Parallel []any `json:"parallel,omitempty"`
		Loop     []any `json:"loop,omitempty"`
		Times    int   `json:"times,omitempty"`
		Check    any   `json:"check,omitempty"`
		OnFail   any   `json:"on_fail,omitempty"`
		OnPass   any   `json:"on_pass,omitempty"`
	}
	switch s.Kind {
	case Parallel:
		out.Parallel = nodes
	case Loop:
		out.Loop, out.Times = nodes, s.Count
	case Conditional:
		nodes = append(nodes, nil)
		out.Check, out.OnFail, out.OnPass = nodes[0], nodes[1], nodes[2]
	default:
		return nodes[0]
	}
	return out
}

func (n Node) written() any {
	if n.plain() {
		return n.Operator
	}
	return struct {
		Operator string              `json:"operator"`
		Prompt   string              `json:"prompt,omitempty"`
		Examples []operators.Example `json:"examples,omitempty"`
	}{n.Operator, n.Prompt, n.Examples}
}
