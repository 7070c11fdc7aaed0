package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"flowcanvas/canvas"
	"flowcanvas/datasets"
	"flowcanvas/operators"
)

func checkCommand() *cli.Command {
	o := newOptions()
	return &cli.Command{
		Name:      "check",
		Usage:     "check a workflow without running it",
		ArgsUsage: "FILE_OR_DSL",
		Description: `It reports unreachable nodes, unmerged branches and the most calls, and exits 1 if it finds a fault.

canvas check workflow.yaml
canvas check "[Custom, Programmer] -> ScEnsemble -> Format"`,
		HideHelpCommand: true,
		OnUsageError:    onUsageError,
		Flags:           only(o.flags(), "operator-file", "json", "config", "seed"),
		Before:          func(c *cli.Context) error { return configureWithArgument(c, "FILE or DSL", &o.config) },
		Action:          o.check,
	}
}

// checkReport is the result of canvas check.
type checkReport struct {
	Workflow     string                `json:"workflow"`
	Findings     []placedFinding       `json:"findings"`
	MaxCalls     int                   `json:"max_calls"`
	CallsByKind  map[datasets.Kind]int `json:"max_calls_by_kind"`
	Executors    []string              `json:"executors"` // those that its operators name
	NeedsSandbox bool                  `json:"needs_sandbox"`
}

type placedFinding struct {
	canvas.Finding
	Line int `json:"line,omitempty"`
}

func (o *options) check(c *cli.Context) error {
	if err := o.checkOperators(c); err != nil {
		return asUsage(err)
	}
	given := c.Args().First()
	file, err := findWorkflow(given, o.library)
	if err != nil {
		return err
	}
	r := newCheckReport(file, file.Library(o.library))
	if o.json {
		err = printJSON(r)
	} else {
		_, err = fmt.Print(r.text(given))
	}
	if len(r.Findings) > 0 {
		return cmp.Or(err, fmt.Errorf("faults found: %d", len(r.Findings)))
	}
	return err
}

func newCheckReport(file canvas.File, library operators.Library) checkReport {
	g := file.Graph
	r := checkReport{Workflow: g.String(), Findings: []placedFinding{}, CallsByKind: map[datasets.Kind]int{}}
	for _, finding := range g.Findings(library) {
		r.Findings = append(r.Findings, placedFinding{finding, file.Lines[finding.Node]})
	}
	for _, kind := range canvas.TaskKinds {
		r.CallsByKind[kind] = g.MaxCalls(library, kind)
		r.MaxCalls = max(r.MaxCalls, r.CallsByKind[kind])
	}
	var used operators.Library
	for node := range g.Nodes() {
		op, _ := library.Find(node.Operator)
		used, r.NeedsSandbox = append(used, op), r.NeedsSandbox || op.NeedsSandbox
	}
	r.Executors = append([]string{}, used.Executors()...)
	return r
}

func (r checkReport) text(path string) string {
	var out strings.Builder
	var calls []string
	for _, kind := range canvas.TaskKinds {
		calls = append(calls, fmt.Sprint(kind, " ", r.CallsByKind[kind]))
	}
	fmt.Fprintf(&out, "%s\nMost executor calls for a task: %d (%s)\n", r.Workflow, r.MaxCalls, strings.Join(calls, ", "))
	if r.NeedsSandbox {
		out.WriteString("It runs code, so it needs python3 and the sandbox.\n")
	}
	for _, spec := range r.Executors {
		fmt.Fprintf(&out, "It calls the executor %q.\n", spec)
	}
	for _, f := range r.Findings {
		place := fmt.Sprint("node ", f.Node)
		if f.Line > 0 {
			place = fmt.Sprint(path, ":", f.Line)
		}
		fmt.Fprintf(&out, "%s: %s: %s\n", place, f.Fault, f.Message)
	}
	if len(r.Findings) == 0 {
		out.WriteString("No faults found.\n")
	}
	return out.String()
}
