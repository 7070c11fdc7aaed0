package main

import (
	"errors"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"flowcanvas/canvas"
	"flowcanvas/operators"
)

// readWorkflow returns the checked DSL that an argument is, or names the file of.
func readWorkflow(given string, library operators.Library) (string, error) {
	graph, err := canvas.Parse(given, library)
	if err != nil {
		data, readErr := os.ReadFile(given)
		if readErr != nil && strings.ContainsAny(given, "./") {
			return "", readErr
		} else if readErr == nil {
			text, _, _ := transform.String(unicode.BOMOverride(unicode.UTF8.NewDecoder()), string(data)) // these decoders never fail
			graph, err = canvas.Parse(text, library)
		}
	}
	if err == nil && graph.Size() == 0 {
		err = errors.New("the workflow is empty")
	}
	return graph.String(), err
}
