package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/urfave/cli/v2"

	"flowcanvas/internal/rundir"
)

// newRunFolder names an unused folder by the time.
func newRunFolder() string {
	dated := filepath.Join("runs", time.Now().Format("20060102-150405"))
	out := dated
	for n := 2; n < 100 && rundir.CheckUnused(out) != nil; n++ { // another run began in this second
		out = fmt.Sprint(dated, "-", n)
	}
	return out
}

func openRun(dir string, resumed bool) (*rundir.Dir, error) {
	if resumed {
		return rundir.Open(dir)
	}
	return rundir.Create(dir)
}

// writeSettings saves what restoreRun reads: the settings, and a copy of the user's own operators.
func (o *options) writeSettings(dir *rundir.Dir, settings map[string]any) error {
	if len(o.card.Operators.Defined) > 0 {
		if err := o.card.Operators.WriteFile(dir.Path(operatorsFile)); err != nil {
			return err
		}
		settings["operator-file"] = []string{absolute(dir.Path(operatorsFile))}
	}
	return rundir.WriteJSON(dir.Path(rundir.Config), settings)
}

// restoreRun sets the flags as they were for the run or search in dir. Only those of this
// machine, those of spending and mayChange can be given anew.
func restoreRun(c *cli.Context, dir, what string, mayChange ...string) error {
	if err := checkResume(c, what, slices.Concat(localFlags, spendingFlagNames, mayChange)); err != nil {
		return err
	}
	if kept := filepath.Join(dir, operatorsFile); exists(kept) { // the folder may have moved
		if err := c.Set("operator-file", kept); err != nil {
			return err
		}
	}
	if err := applyFile(c, filepath.Join(dir, rundir.Config)); err != nil {
		return fmt.Errorf("%s is not a %s that can be resumed: %w", dir, what, err)
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
