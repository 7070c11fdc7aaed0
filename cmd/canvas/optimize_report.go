package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"text/tabwriter"

	"github.com/urfave/cli/v2"

	"flowcanvas/optimize"
	"flowcanvas/policy"
)

func (o *optimization) sayStep(s optimize.Step) {
	var line string
	switch s.Kind {
	case optimize.Validated:
		line = fmt.Sprintf("candidate %d  reward %.3f  score %.1f  %.0f tokens  %s", s.Candidate, s.Reward, 100*s.Score, s.Cost, s.Name)
		if s.Change != "" {
			line += " (" + optimize.Clip(strings.ReplaceAll(s.Change, "\n", "; "), 80) + ")"
		}
		if s.Accepted {
			line += "  best so far"
		}
	case optimize.Skipped:
		line = "skipped: " + s.Text
	case optimize.Noted:
		line = s.Text
	default:
		line = s.Failure
	}
	if line != "" {
		sayf("%3.0f%%  %s", 100*float64(s.Spent)/o.budget, oneLine(line))
	}
}

// withMore is the command that continues the search with twice its budget.
func (o *optimization) withMore(c *cli.Context) string {
	return commandLine(c, []string{"optimize", "--resume", o.out, "--budget", fmt.Sprint(2 * int(o.budget))}, "data-dir", "cache-dir")
}

var stops = map[optimize.Stop]string{
	optimize.Spent:    "the budget allows no further step",
	optimize.Finished: "the method has nothing left to try",
	optimize.Stalled:  "too many proposals in a row were malformed or not new",
}

// conclude compares the best with the starting point, and says how to test it.
func (o *optimization) conclude(c *cli.Context, r optimize.Result, data searchData) error {
	if data.tests == nil {
		data.tests = []string{"YOUR_TEST_TASKS.jsonl"}
	}
	next := o.evalCommandLine(c, []string{"--policy", o.out, "--baseline", "self-consistency"}, data.tests)
	if o.json {
		return printJSON(struct {
			optimize.Result
			Out  string `json:"out"`
			Next string `json:"next"`
		}{r, o.out, next})
	}
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(out, "On %d validation tasks\treward\tscore\ttokens a task\t\n", r.ValidationTasks)
	row := func(label string, c optimize.Outcome) {
		fmt.Fprintf(out, "%s\t%.3f\t%.1f\t%.0f\t%s\n", label, c.Reward, 100*c.Score, c.Cost, c.Name)
	}
	if row("starting point", r.Start); r.Best.Candidate > 1 {
		row(fmt.Sprintf("best of %d", r.Candidates), r.Best)
	}
	if conclude := o.methods[o.method].conclude; conclude != nil {
		if err := conclude(out); err != nil {
			return err
		}
	}
	fmt.Fprintf(out, "\nIt used %d of %d tokens, and stopped because %s.\n", r.Tokens+r.Abandoned, r.Budget, stops[r.Stop])
	if !r.Improved {
		fmt.Fprintln(out, "Nothing beat the starting point.")
	}
	if r.Stop == optimize.Spent {
		fmt.Fprintf(out, "To search on: %s\n", o.withMore(c))
	}
	where := "policy is in " + o.out
	if path := filepath.Join(o.out, policy.WorkflowFile); exists(path) {
		where = "workflow is " + path
	}
	fmt.Fprintf(out, "\nThe %s. The validation tasks chose it, so test it on others:\n  %s\n", where, next)
	return out.Flush()
}
