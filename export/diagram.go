// Package export writes canvas's results in the formats of other tools: workflows as
// Mermaid and Graphviz diagrams, and a run's best episodes as chats to fine-tune on.
//
// Text from users and models stays text: it cannot become a diagram's syntax or a chat's turn.
package export

import (
	"fmt"
	"strings"
	"unicode"

	"flowcanvas/canvas"
	"flowcanvas/operators"
)

// How much of a prompt a diagram shows, in characters.
const (
	promptChars = 200
	lineChars   = 32
)

// diagram is a workflow as boxes and arrows.
type diagram struct {
	boxes  []box
	arrows []arrow
}

type box struct {
	id    string
	shape shape
	lines []string
}

type shape struct{ mermaid, dot string }

var (
	terminal = shape{`(["%s"])`, "oval"}
	step     = shape{`["%s"]`, "box"}
	decision = shape{`{{"%s"}}`, "hexagon"}
)

// arrow has no end yet while it waits for the next stage.
type arrow struct {
	from, to, label string
	back            bool // it starts a loop again
}

func draw(g canvas.Graph, library operators.Library) diagram {
	d := diagram{boxes: []box{{"task", terminal, []string{"task"}}}}
	// add draws a node that the open arrows lead to, and returns the arrow that leaves it.
	add := func(n canvas.Node, open ...arrow) (out arrow, checks bool) {
		op, _ := library.Find(n.Operator)
		b := box{fmt.Sprint("n", n.ID), step, caption(n)}
		if checks = op.Role == operators.Checker; checks {
			b.shape = decision
		}
		d.add(b, open)
		return arrow{from: b.id}, checks
	}
	open := []arrow{{from: "task"}}
	for _, stage := range g.Stages {
		var next []arrow
		switch stage.Kind {
		case canvas.Conditional:
			check, _ := add(stage.Nodes[0], open...)
			failed, _ := add(stage.Nodes[1], arrow{from: check.from, label: "fail"})
			passed := arrow{from: check.from, label: "pass"}
			if len(stage.Nodes) > 2 {
				passed, _ = add(stage.Nodes[2], passed)
			}
			next = []arrow{failed, passed}
		case canvas.Loop:
			first := len(d.boxes)
			for _, node := range stage.Nodes {
				out, checks := add(node, open...)
				if checks {
					next, out.label = append(next, arrow{from: out.from, label: "pass"}), "fail"
				}
				open = []arrow{out}
			}
			if next = append(next, open[0]); stage.Count > 1 {
				d.arrows = append(d.arrows, arrow{open[0].from, d.boxes[first].id, fmt.Sprintf("up to %d times", stage.Count), true})
			}
		default:
			for _, node := range stage.Nodes {
				out, _ := add(node, open...)
				next = append(next, out)
			}
		}
		open = next
	}
	d.add(box{"answer", terminal, []string{"answer"}}, open)
	return d
}

func (d *diagram) add(b box, incoming []arrow) {
	d.boxes = append(d.boxes, b)
	for _, a := range incoming {
		a.to = b.id
		d.arrows = append(d.arrows, a)
	}
}

// caption is a node's operator, then the start of its prompt in short lines of printable text.
func caption(n canvas.Node) []string {
	prompt := fmt.Sprintf("%.*s", promptChars, n.Prompt)
	if prompt != n.Prompt {
		prompt += "…"
	}
	lines := []string{n.Operator}
	for i, word := range strings.FieldsFunc(prompt, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }) {
		if last := &lines[len(lines)-1]; i > 0 && len(*last)+len(word) < lineChars {
			*last += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	if len(n.Examples) > 0 {
		lines = append(lines, fmt.Sprintf("examples: %d", len(n.Examples)))
	}
	return lines
}

// Mermaid draws a checked graph as a Mermaid flowchart.
func Mermaid(g canvas.Graph, library operators.Library) string {
	d := draw(g, library)
	var out strings.Builder
	out.WriteString("flowchart TD\n")
	for _, b := range d.boxes {
		fmt.Fprintf(&out, "  %s"+b.shape.mermaid+"\n", b.id, b.label(mermaidText, "<br/>"))
	}
	for _, a := range d.arrows {
		line := "-->"
		if a.back {
			line = "-.->"
		}
		if a.label != "" {
			line += "|" + a.label + "|"
		}
		fmt.Fprintf(&out, "  %s %s %s\n", a.from, line, a.to)
	}
	return out.String()
}

// mermaidText spells ASCII punctuation as entity codes, since a label may hold HTML, Markdown, KaTeX and icons.
func mermaidText(text string) string {
	var out strings.Builder
	for _, r := range text {
		if r <= unicode.MaxASCII && r != ',' && (unicode.IsPunct(r) || unicode.IsSymbol(r)) {
			fmt.Fprintf(&out, "#%d;", r)
		} else {
			out.WriteRune(r)
		}
	}
	return strings.ReplaceAll(out.String(), "direction ", "direction#32;") // "direction LR" is a statement even in quotes
}

// Dot draws a checked graph in Graphviz's language.
func Dot(g canvas.Graph, library operators.Library) string {
	d := draw(g, library)
	var out strings.Builder
	out.WriteString("digraph workflow {\n")
	for _, b := range d.boxes {
		fmt.Fprintf(&out, "  %s [shape=%s, label=\"%s\"];\n", b.id, b.shape.dot, b.label(dotText.Replace, `\n`))
	}
	for _, a := range d.arrows {
		style := ""
		if a.back {
			style = fmt.Sprintf(" [label=%q, style=dashed]", a.label)
		} else if a.label != "" {
			style = fmt.Sprintf(" [label=%q]", a.label)
		}
		fmt.Fprintf(&out, "  %s -> %s%s;\n", a.from, a.to, style)
	}
	return out.String() + "}\n"
}

// dotText covers a quoted label, in which Graphviz reads escapes such as \N, and HTML entities.
var dotText = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;")

func (b box) label(escape func(string) string, newline string) string {
	lines := make([]string, len(b.lines))
	for i, line := range b.lines {
		lines[i] = escape(line)
	}
	return strings.Join(lines, newline)
}
