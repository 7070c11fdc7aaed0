package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/urfave/cli/v2"

	"flowcanvas/executor"
)

// checkResume fails if a flag is given that may not change when the run or evaluation is resumed.
func checkResume(c *cli.Context, what string, mayChange []string) error {
	for _, name := range c.LocalFlagNames() {
		if name == "out" || name == "config" || !slices.Contains(mayChange, name) {
			return usagef("--%s cannot be used with --resume, which keeps the %s's settings", name, what)
		}
	}
	return nil
}

// howToContinue adds the command that resumes the work in dir to the error that stopped it.
func howToContinue(c *cli.Context, dir string, err error) error {
	args := []string{c.Command.Name, "--resume", dir}
	if full, ok := errors.AsType[*executor.CapError](err); ok {
		err, args = full, append(args, "--token-cap", fmt.Sprint(2*max(full.Cap, full.Spent+full.Needed)))
	}
	if full, ok := errors.AsType[*executor.DollarCapError](err); ok {
		err, args = full, append(args, "--dollar-cap", fmt.Sprintf("%.2g", 2*max(full.Cap, full.Spent+full.Needed)))
	}
	for _, spec := range c.StringSlice("allow-executor") {
		args = append(args, "--allow-executor", spec)
	}
	return fmt.Errorf("%w\nThe work so far is saved. To continue: %s", plainly(err), commandLine(c, args, "data-dir", "cache-dir"))
}

// returnTo makes dir current, unless it is gone, so that saved paths mean the same
// files. The paths given now keep their meaning too.
func returnTo(dir string, given ...*string) (err error) {
	if _, gone := os.Stat(dir); gone != nil || absolute(".") == dir {
		return nil
	}
	for _, path := range given {
		if *path == "" {
			continue
		}
		if *path, err = filepath.Abs(*path); err != nil {
			return err
		}
	}
	return os.Chdir(dir)
}
