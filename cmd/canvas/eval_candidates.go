package main

import (
	"github.com/urfave/cli/v2"

	"flowcanvas/canvas"
	"flowcanvas/eval"
)

// checkCandidates lets mistakes show before any download. It returns the workflows and
// baselines, other than self-consistency.
func (o *options) checkCandidates(c *cli.Context) (fixed []eval.Entry, err error) {
	for _, spec := range c.StringSlice("policy") {
		if err := o.checkPolicy(c, spec); err != nil {
			return nil, err
		}
	}
	for _, given := range c.StringSlice("workflow") {
		entry, err := o.workflowEntry(c, given)
		if err != nil {
			return nil, err
		}
		fixed = append(fixed, entry)
	}
	for _, name := range c.StringSlice("baseline") {
		if err := eval.CheckBaseline(name); err != nil {
			return nil, asUsage(err)
		} else if name != eval.SelfConsistency {
			fixed = append(fixed, eval.BaselineEntry(name))
		}
	}
	if !c.IsSet("data") || !c.IsSet("policy") && !c.IsSet("workflow") && !c.IsSet("baseline") {
		return nil, usagef("eval needs --data, and at least one --policy, --workflow or --baseline")
	}
	return fixed, nil
}

// workflowEntry reads a --workflow, and keeps the operators of its file from the other
// candidates. It goes by its DSL, unless the file says more than that does.
func (o *options) workflowEntry(c *cli.Context, given string) (eval.Entry, error) {
	own := *o
	graph, err := own.readWorkflow(c, given)
	if err != nil {
		return eval.Entry{}, err
	}
	name := graph.String()
	if len(own.library) > len(o.library) || !graph.Plain() {
		name = given
	}
	entry := eval.GraphEntry(name, graph)
	entry.Library, entry.Workflow = own.library, canvas.NewFile(graph, own.card.Operators.Defined)
	o.otherExecutors = append(o.otherExecutors, own.library.Executors()...)
	return entry, nil
}
