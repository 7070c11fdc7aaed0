package main

import (
	"regexp"
	"slices"
	"testing"

	"github.com/urfave/cli/v2"
)

// A command's Description has examples, one to a line, and they use only flags that it has.
func TestEveryCommandHasExamples(t *testing.T) {
	for _, command := range commands() {
		examples := regexp.MustCompile(`(?m)(?:^|[|(] ?)canvas `+command.Name+`\b[^|\n]*`).FindAllString(command.Description, -1)
		if examples == nil {
			t.Errorf("the help of %s has no example", command.Name)
		}
		for _, example := range examples {
			for _, used := range regexp.MustCompile(` --([\w-]+)`).FindAllStringSubmatch(example, -1) {
				if !slices.ContainsFunc(command.Flags, func(f cli.Flag) bool { return f.Names()[0] == used[1] }) {
					t.Errorf("%q uses --%s, which %s lacks", example, used[1], command.Name)
				}
			}
		}
	}
}
