package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/urfave/cli/v2"

	"flowcanvas/internal/job"
)

func (a *answering) runReplay(c *cli.Context) error {
	for _, name := range c.LocalFlagNames() {
		if !slices.Contains([]string{"replay", "json", "seed", "cache-dir", "data-dir", "kernels"}, name) {
			return usagef("--%s cannot be used with --replay, which takes everything from the trace", name)
		}
	}
	if c.Args().Present() {
		return usagef("--replay takes the trace's own problems, and no other")
	}
	path := a.replay
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, job.TraceFile)
	}
	replayed, err := job.Replay(c.Context, path)
	if err != nil {
		return visibly(err)
	}
	r := newRunReport(replayed, replayed.Tasks() > 1)
	if r.Answered == 0 {
		return fmt.Errorf("%s has no answered task to replay", path)
	}
	r.Status, r.Waiting = "replayed", nil
	sayf("no difference in the %d answered of %d tasks", r.Answered, r.Tasks)
	return r.print(a.json)
}
