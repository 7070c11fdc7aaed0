package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"flowcanvas/canvas"
	"flowcanvas/operators"
)

// readWorkflow returns the checked graph, prompts and all, that a --workflow is the DSL of or
// names the file of. The operators that the file defines join o's, so call it before [options.open].
// A file may come from anyone, so like a saved policy it cannot choose an executor by itself.
func (o *options) readWorkflow(c *cli.Context, given string) (canvas.Graph, error) {
	file, err := findWorkflow(given, o.library)
	if err != nil {
		return canvas.Graph{}, usagef("--workflow %w", err)
	}
	if err := o.adopt(c, canvas.NewFile(file.Graph, file.Operators)); err != nil {
		return canvas.Graph{}, usagef("--workflow %s: %w", given, err)
	}
	return file.Graph, nil
}

// findWorkflow reads an argument as DSL or, failing that, as a path. An error starts with the argument.
func findWorkflow(given string, library operators.Library) (canvas.File, error) {
	graph, err := canvas.Parse(given, library)
	if err == nil && graph.Size() == 0 {
		err = errors.New("the workflow is empty")
	}
	if err == nil {
		return canvas.File{Graph: graph}, nil
	} else if _, noFile := os.Stat(given); noFile == nil || strings.ContainsAny(given, "./") {
		return canvas.ReadFile(given, library)
	}
	return canvas.File{}, fmt.Errorf("%q: %w", given, err)
}

// adopt adds a file's operators to those on offer. The user's own of the same name stay.
func (o *options) adopt(c *cli.Context, file canvas.File) error {
	allowed, err := o.savedOperators(c, operators.Set{Defined: file.Operators})
	if err != nil {
		return err
	}
	set := &o.card.Operators
	for _, d := range allowed.Defined {
		if !slices.Contains(set.Defined, d) {
			set.Defined = append(slices.Clip(set.Defined), d)
		}
	}
	if o.library, err = set.Library(canvas.ValidName); err != nil {
		return err
	}
	if err := file.Graph.Check(o.library); err != nil {
		return fmt.Errorf("with these operators: %w", err)
	}
	return nil
}
