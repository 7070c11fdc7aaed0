package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"flowcanvas/actions"
	"flowcanvas/canvas"
	"flowcanvas/internal/job"
	"flowcanvas/internal/rundir"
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
	}
	if term.IsTerminal(int(os.Stdin.Fd())) {
		if tty, err := os.OpenFile("/dev/tty", os.O_RDWR, 0); err == nil { // standard error may be a log
			a.terminal = &terminal{tty: tty, lines: bufio.NewReader(tty)}
		}
	}
	if a.terminal == nil && a.noStore {
		return usagef("with --no-store a run cannot wait, so --approve needs a terminal")
	}
	return nil
}

// decide records the decisions on the command line.
func decide(c *cli.Context, j *job.Job) error {
	var decisions []job.Decision
	for _, given := range c.StringSlice("edit") {
		number, path, _ := strings.Cut(given, "=")
		n, err := strconv.Atoi(number)
		if err != nil || path == "" {
			return usagef("--edit takes NUMBER=FILE, not %q", given)
		}
		text, err := readText(path)
		if err != nil {
			return err
		}
		decisions = append(decisions, job.Decision{Pause: n, Verdict: job.Edit, Text: text})
	}
	var rest job.Verdict
	for flag, verdict := range map[string]job.Verdict{"accept": job.Approve, "reject": job.Reject} {
		for _, given := range listed(c, flag) {
			if n, err := strconv.Atoi(given); err == nil {
				decisions = append(decisions, job.Decision{Pause: n, Verdict: verdict})
			} else if given != "all" || rest != "" {
				return usagef("--accept and --reject take pauses' numbers, and one of them may take all")
			} else {
				rest = verdict
			}
		}
	}
	named := slices.Clip(decisions)
	for _, p := range j.Waiting() {
		if rest != "" && !slices.ContainsFunc(named, func(d job.Decision) bool { return d.Pause == p.Number }) {
			decisions = append(decisions, job.Decision{Pause: p.Number, Verdict: rest})
		}
	}
	return j.Decide(decisions...)
}

// showPause marks each line of the text, so that none can pass for our own.
func showPause(w io.Writer, p job.Pause) {
	what := map[job.Effect]string{job.RunProgram: "run this program", job.SendRequest: "send this to the model"}[p.Effect]
	fmt.Fprintf(w, "\nPause %d, in task %d: %.200s\n%s would %s:\n", p.Number, p.Task, oneLine(p.Problem), p.Operator, what)
	for line := range strings.SplitSeq(strings.TrimRight(visible(p.Text), "\n"), "\n") {
		fmt.Fprintln(w, "  |", line)
	}
}

// terminal asks a person about one pause at a time.
type terminal struct {
	sync.Mutex
	tty   *os.File
	lines *bufio.Reader
	dir   string // for the file that an editor works on; "" if nothing may be stored
}

func (t *terminal) ask(ctx context.Context, p job.Pause) (job.Decision, error) {
	t.Lock()
	defer t.Unlock()
	for ctx.Err() == nil {
		showPause(t.tty, p)
		fmt.Fprint(t.tty, "[a]pprove, [e]dit, [r]eject or decide [l]ater? ")
		reply, err := t.readLine(ctx)
		var d job.Decision
		switch strings.ToLower(strings.TrimSpace(reply)) {
		case "a", "approve":
			return job.Decision{Verdict: job.Approve}, nil
		case "r", "reject":
			return job.Decision{Verdict: job.Reject}, nil
		case "l", "later":
			return d, job.ErrPaused
		case "e", "edit":
			d = job.Decision{Verdict: job.Edit, Text: p.Text}
			if err = d.Check(p); err == nil {
				d.Text, err = t.edit(ctx, p)
			}
			if err = cmp.Or(err, d.Check(p)); err == nil {
				return d, nil
			}
			fmt.Fprintln(t.tty, err)
		default:
			if err != nil && ctx.Err() == nil { // Ctrl-D
				return d, job.ErrPaused
			}
		}
	}
	return job.Decision{}, ctx.Err()
}

// readLine reads only on demand, or it would take an editor's keys.
func (t *terminal) readLine(ctx context.Context) (line string, err error) {
	type result struct {
		line string
		err  error
	}
	read := make(chan result, 1)
	go func() {
		line, err := t.lines.ReadString('\n')
		read <- result{line, err}
	}()
	select {
	case r := <-read:
		return r.line, r.err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// edit opens the person's editor on the text or, failing that, lets them type it anew.
func (t *terminal) edit(ctx context.Context, p job.Pause) (text string, err error) {
	editor := cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"))
	if editor == "" || t.dir == "" {
		fmt.Fprintln(t.tty, "Type the new text, and then a line with only a full stop.")
		for {
			line, err := t.readLine(ctx)
			if err != nil || strings.TrimSpace(line) == "." {
				return text, err
			}
			text += line
		}
	}
	path := filepath.Join(t.dir, map[job.Effect]string{job.RunProgram: "edit.py", job.SendRequest: "edit.txt"}[p.Effect])
	if err := rundir.Write(path, []byte(p.Text)); err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, os.Remove(path)) }()
	cmd := exec.Command("sh", "-c", editor+` "$1"`, "sh", path) // never killed, which would leave the terminal in disorder
	cmd.Stdin, cmd.Stdout, cmd.Stderr = t.tty, t.tty, t.tty
	if err := cmd.Run(); err != nil {
		return "", fmt.Errorf("%s: %w", editor, err)
	}
	return readText(path)
}
