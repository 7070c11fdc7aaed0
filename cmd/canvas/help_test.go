package main

import (
	"slices"
	"testing"
)

// A command's Description has examples, one to a line, and they use only flags that it has.
func TestEveryCommandHasExamples(t *testing.T) {
	for _, command := range commands() {
		examples := commandLines(command.Description)
		if !slices.ContainsFunc(examples, func(args []string) bool { return args[0] == command.Name }) {
			t.Errorf("the help of %s has no example", command.Name)
		}
		for _, args := range examples {
			if err := parses(args, true); err != nil {
				t.Errorf("the help of %s: %q: %v", command.Name, args, err)
			}
		}
	}
}
