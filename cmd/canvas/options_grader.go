package main

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"time"

	"github.com/urfave/cli/v2"

	"flowcanvas/internal/sandbox"
	"flowcanvas/reward"
)

const grading = "Grader"

// graderOptions say how answers are scored.
type graderOptions struct {
	graderLine, graderDir string
	graderSeconds         float64
	graderJobs            int
}

func (o *graderOptions) graderFlags() []cli.Flag {
	o.graderSeconds = 60
	return []cli.Flag{
		&cli.StringFlag{
			Category: grading, Name: "grader", Destination: &o.graderLine, Action: o.settleGrader,
			Usage: "a shell `COMMAND` that reads a task and a reply as JSON and prints a score from 0 to 1",
		},
		stringFlag(grading, &o.graderDir, "grader-dir", "`DIR` to run it in (default: the current one, which a run remembers)"),
		floatFlag(grading, &o.graderSeconds, "grader-timeout", "`SECONDS` that it may take for one reply"),
		intFlag(grading, &o.graderJobs, "grader-jobs", "copies of it at once; 0 for one on each core"),
	}
}

// settleGrader checks the command's settings, wherever they came from. It makes the
// folder absolute, so that a run resumed from elsewhere finds the same files.
func (o *graderOptions) settleGrader(*cli.Context, string) (err error) {
	switch {
	case o.graderLine == "":
		return nil
	case strings.TrimSpace(o.graderLine) == "":
		return usagef("grader is blank")
	case !(o.graderSeconds > 0 && o.graderSeconds <= 1e6):
		return usagef("grader-timeout must be above 0 and at most 1000000 seconds")
	case o.graderJobs < 0:
		return usagef("grader-jobs cannot be negative")
	}
	if o.graderDir, err = filepath.Abs(o.graderDir); err != nil {
		return err
	}
	if info, err := os.Stat(o.graderDir); err != nil || !info.IsDir() {
		return usagef("grader-dir: %s is not a folder", o.graderDir)
	}
	return nil
}

// gradersAtOnce is how many replies are worth grading at the same time.
func (o *graderOptions) gradersAtOnce() int {
	if o.graderLine != "" && o.graderJobs > 0 {
		return o.graderJobs
	}
	return runtime.GOMAXPROCS(0)
}

// grader returns what scores answers. Unless it is the user's own, code runs in box.
// log is [reward.Command.Log].
func (o *graderOptions) grader(box sandbox.Runner, log func(error)) reward.Grader {
	if o.graderLine != "" {
		timeout := time.Duration(o.graderSeconds * float64(time.Second))
		return reward.Command{Line: o.graderLine, Dir: o.graderDir, Timeout: timeout, Jobs: o.gradersAtOnce(), Log: log}.Grader()
	}
	return reward.Builtin(box)
}

// sayFirst returns a log that prints its first n errors.
func sayFirst(n int64) func(error) {
	var said atomic.Int64
	return func(err error) {
		if said.Add(1) <= n {
			sayf("%v", err)
		}
	}
}
