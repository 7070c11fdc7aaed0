package canvas

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"flowcanvas/actions"
	"flowcanvas/operators"
)

// String returns the graph in the DSL, which omits ids and prompts:
//
//	Plan -> [Custom, Programmer] -> ScEnsemble -> Verify ? Revise : done -> (Test -> Revise) * 2
func (g Graph) String() string {
	return g.format(func(n Node) string { return n.Operator })
}

// Numbered is [Graph.String] with each node's id before its name.
func (g Graph) Numbered() string {
	return g.format(func(n Node) string { return strconv.Itoa(n.ID) + " " + n.Operator })
}

func (g Graph) format(label func(Node) string) string {
	stages := make([]string, len(g.Stages))
	for i, stage := range g.Stages {
		var names []string
		for _, node := range stage.Nodes {
			names = append(names, label(node))
		}
		switch {
		case stage.Kind == Parallel:
			stages[i] = "[" + strings.Join(names, ", ") + "]"
		case stage.Kind == Loop:
			stages[i] = "(" + strings.Join(names, " -> ") + ") * " + strconv.Itoa(stage.Count)
		case stage.Kind == Conditional && len(names) >= 2:
			names = append(names, actions.Done)
			stages[i] = names[0] + " ? " + names[1] + " : " + names[2]
		default:
			stages[i] = strings.Join(names, " ")
		}
	}
	return strings.Join(stages, " -> ")
}

// Parse reads the DSL and checks the graph. Nodes are numbered from 1, and a
// conditional may leave out ": done".
func Parse(dsl string, library operators.Library) (Graph, error) {
	if len(dsl) > actions.MaxBytes {
		return Graph{}, fmt.Errorf("the workflow is over %d bytes", actions.MaxBytes)
	}
	p := dslParser{text: dsl, names: Names(library)}
	p.advance()
	var g Graph
	for more := p.token != ""; more; more = p.accept("->") {
		start := p.at
		kind, names, count := p.stage()
		if p.err != nil {
			return Graph{}, p.err
		}
		g.insert(len(g.Stages), kind, names, count)
		if err := g.Check(library); err != nil {
			return Graph{}, actions.ErrorAt(dsl, start, "%v", err)
		}
	}
	if p.token != "" {
		p.fail(`"->"`)
		return Graph{}, p.err
	}
	return g, nil
}

var (
	dslToken = regexp.MustCompile(`[\pL\pN_]+|->|\S`)
	dslName  = regexp.MustCompile(`^\pL[\pL\pN_]*$`)
)

// ValidName reports whether the DSL and the actions can spell an operator's name.
func ValidName(name string) bool { return dslName.MatchString(name) && !actions.Reserved(name) }

// dslParser looks one token ahead and keeps its first error.
type dslParser struct {
	text  string
	names []string
	token string // empty at the end
	at    int
	err   error
}

func (p *dslParser) advance() {
	from := p.at + len(p.token)
	p.token, p.at = "", len(p.text)
	if match := dslToken.FindStringIndex(p.text[from:]); match != nil {
		p.token, p.at = p.text[from+match[0]:from+match[1]], from+match[0]
	}
}

func (p *dslParser) accept(token string) bool {
	if p.err != nil || p.token != token {
		return false
	}
	p.advance()
	return true
}

func (p *dslParser) expect(token string) {
	if !p.accept(token) {
		p.fail(strconv.Quote(token))
	}
}

func (p *dslParser) fail(want string) {
	if p.err == nil {
		p.err = actions.ErrorAt(p.text, p.at, "want %s, found %s", want, actions.Quote(p.token))
	}
}

func (p *dslParser) stage() (kind StageKind, names []string, count int) {
	switch {
	case p.accept("["):
		return Parallel, p.list(",", "]"), 0
	case p.accept("("):
		names = p.list("->", ")")
		p.expect("*")
		count, err := strconv.Atoi(p.token)
		if err != nil {
			p.fail("a count")
		}
		p.advance()
		return Loop, names, count
	}
	names = []string{p.operator()}
	if !p.accept("?") {
		return Single, names, 0
	}
	names = append(names, p.operator())
	if p.accept(":") && !p.accept(actions.Done) {
		names = append(names, p.operator())
	}
	return Conditional, names, 0
}

func (p *dslParser) list(separator, end string) []string {
	names := []string{p.operator()}
	for p.accept(separator) {
		names = append(names, p.operator())
	}
	p.expect(end)
	return names
}

func (p *dslParser) operator() string {
	name := p.token
	switch {
	case p.err != nil:
	case slices.Contains(p.names, name):
		p.advance()
	case name == "[" || name == "(":
		p.fail("an operator (structures do not nest)")
	case ValidName(name):
		p.err = actions.ErrorAt(p.text, p.at, "%s", actions.Unknown("operator", name, p.names))
	default:
		p.fail("an operator")
	}
	return name
}
