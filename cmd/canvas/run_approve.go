package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"flowcanvas/actions"
	"flowcanvas/canvas"
	"flowcanvas/internal/job"
	"flowcanvas/operators"
)

const approval = "Approval" // a heading of --help

func approvalFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringSliceFlag{Category: approval, Name: "approve", Usage: "pause before these `OPERATORS` act; Programmer or Test covers all code, whichever operator runs it"},
		&cli.StringSliceFlag{Category: approval, Name: "accept", Usage: "with --resume: approve these pauses' `NUMBERS`, or all the others that wait"},
		&cli.StringSliceFlag{Category: approval, Name: "edit", Usage: "with --resume: approve a file's text in place of a pause's, as `NUMBER=FILE`"},
		&cli.StringSliceFlag{Category: approval, Name: "reject", Usage: "with --resume: reject these pauses' `NUMBERS`, or all the others that wait"},
	}
}

// listed returns a flag's values, which may be separated by commas.
func listed(c *cli.Context, flag string) []string {
	return strings.Fields(strings.ReplaceAll(strings.Join(c.StringSlice(flag), " "), ",", " "))
}

// checkApproval reads --approve, and finds the terminal to ask at.
func (a *answering) checkApproval(c *cli.Context) (err error) {
	a.approve = listed(c, "approve")
	switch {
	case a.resume == "" && slices.ContainsFunc([]string{"accept", "edit", "reject"}, c.IsSet):
		return usagef("--accept, --edit and --reject decide on a paused run, so they need --resume")
	case !c.IsSet("approve"):
		return nil
	case len(a.approve) == 0:
		return usagef("--approve names no operator")
	case a.listen != "":
		return usagef("--approve cannot be used with --listen, whose clients wait for no one")
	}
	known := canvas.Names(operators.Builtin())
	for _, d := range slices.Concat(a.card.Operators.Defined, a.policies[a.policy].Operators.Defined) {
		known = append(known, d.Name)
	}
	for _, name := range a.approve {
		if !slices.Contains(known, name) {
			return usagef("--approve: %s", actions.Unknown("operator", name, known))
		}
		if a.neverPauses(name) {
			sayf("the workflow has no %s, so nothing waits for it", name)
		}
	}
	if term.IsTerminal(int(os.Stdin.Fd())) {
		if tty, err := os.OpenFile("/dev/tty", os.O_RDWR, 0); err == nil { // standard error may be a log
			a.terminal = newTerminal(tty, tty)
		}
	}
	if a.terminal == nil && a.noStore {
		return usagef("with --no-store a run cannot wait, so --approve needs a terminal")
	}
	return nil
}

// neverPauses reports an operator that a fixed workflow lacks, and that stands for no other.
func (a *answering) neverPauses(name string) bool {
	has := slices.ContainsFunc(slices.Collect(a.entry.Workflow.Graph.Nodes()), func(n canvas.Node) bool { return n.Operator == name })
	return a.workflow != "" && !has && !job.GuardsAllCode([]string{name})
}

// givenDecisions reads those on the command line. rest is the verdict, if any, on all other pauses.
func givenDecisions(c *cli.Context) (decisions []job.Decision, rest job.Verdict, _ error) {
	for _, given := range c.StringSlice("edit") {
		number, path, _ := strings.Cut(given, "=")
		n, err := strconv.Atoi(number)
		if err != nil || path == "" {
			return nil, "", usagef("--edit takes NUMBER=FILE, not %q", given)
		}
		text, err := readText(path)
		if err != nil {
			return nil, "", err
		}
		decisions = append(decisions, job.Decision{Pause: n, Verdict: job.Edit, Text: text})
	}
	for flag, verdict := range map[string]job.Verdict{"accept": job.Approve, "reject": job.Reject} {
		for _, given := range listed(c, flag) {
			if n, err := strconv.Atoi(given); err == nil {
				decisions = append(decisions, job.Decision{Pause: n, Verdict: verdict})
			} else if given != "all" || rest != "" {
				return nil, "", usagef("--accept and --reject take pauses' numbers, and one of them may take all")
			} else {
				rest = verdict
			}
		}
	}
	return decisions, rest, nil
}

// decide records the decisions on the command line.
func decide(c *cli.Context, j *job.Job) error {
	decisions, rest, err := givenDecisions(c)
	if err != nil {
		return err
	}
	named := slices.Clip(decisions)
	for _, p := range j.Waiting() {
		if rest != "" && !slices.ContainsFunc(named, func(d job.Decision) bool { return d.Pause == p.Number }) {
			decisions = append(decisions, job.Decision{Pause: p.Number, Verdict: rest})
		}
	}
	return j.Decide(decisions...)
}

// relay decides for the process that has the folder, or lists its pauses. With neither to do, it returns inUse.
func (a *answering) relay(c *cli.Context, inUse error) error {
	decisions, rest, err := givenDecisions(c)
	if err != nil {
		return err
	} else if rest != "" {
		return usagef("%w, which may have paused again since you looked, so give the pauses' numbers and not all", inUse)
	}
	waiting, err := job.Relay(a.out, decisions...)
	if err != nil {
		return err
	} else if decisions == nil && waiting == nil {
		return inUse
	}
	if a.json {
		err = printJSON(map[string]any{"status": "running", "decided": len(decisions), "waiting": append([]job.Pause{}, waiting...), "out": a.out})
	} else {
		err = runReport{Waiting: waiting}.print(false)
	}
	if decisions == nil {
		return cmp.Or(err, fmt.Errorf("%w. To decide for it, add %s", inUse, decisionFlags(waiting[0])))
	}
	sayf("decided for the process that is running %s, which prints the answers; if it has just ended, --resume goes on", a.out)
	return err
}

func decisionFlags(p job.Pause) string {
	return fmt.Sprintf("--accept %d, --edit %[1]d=FILE or --reject %[1]d", p.Number)
}

// showPause marks each line of the text, so that none can pass for our own.
func showPause(w io.Writer, p job.Pause) {
	quote := func(text string) {
		for line := range strings.SplitSeq(strings.TrimRight(visible(text), "\n"), "\n") {
			fmt.Fprintln(w, "  |", line)
		}
	}
	what := map[job.Effect]string{job.RunProgram: "run this program", job.SendRequest: "send this to the model"}[p.Effect]
	fmt.Fprintf(w, "\nPause %d, in task %d: %.200s\n%s would %s:\n", p.Number, p.Task, oneLine(p.Problem), p.Operator, what)
	if quote(p.Text); p.Examples != "" {
		fmt.Fprintln(w, "The task's examples may run after it:")
		quote(p.Examples)
	}
}
