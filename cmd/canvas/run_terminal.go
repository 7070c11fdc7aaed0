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
	"strings"

	"flowcanvas/internal/job"
	"flowcanvas/internal/rundir"
)

// terminal asks a person about one pause at a time.
type terminal struct {
	tty     *os.File
	lines   *bufio.Reader
	dir     string         // for the file that an editor works on; "" if nothing may be stored
	turn    chan struct{}  // held while a pause is shown
	reading chan typedLine // of a read that has yet to be used
}

type typedLine struct {
	text string
	err  error
}

func newTerminal(tty *os.File, keys io.Reader) *terminal {
	return &terminal{tty: tty, lines: bufio.NewReader(keys), turn: make(chan struct{}, 1)}
}

func (t *terminal) ask(ctx context.Context, p job.Pause) (job.Decision, error) {
	select {
	case t.turn <- struct{}{}:
		defer func() { <-t.turn }()
	case <-ctx.Done():
	}
	if ctx.Err() == nil && t.reading != nil { // what is being typed was meant for another pause
		fmt.Fprint(t.tty, "Press Enter to see the next pause. ")
		_, _ = t.readLine(ctx) // the next read meets any failure again
	}
	if ctx.Err() != nil {
		return job.Decision{}, ctx.Err()
	}
	d, err := t.converse(ctx, p)
	if errors.Is(context.Cause(ctx), job.ErrDecided) {
		fmt.Fprintf(t.tty, "\nPause %d is over: %v.\n", p.Number, job.ErrDecided)
	}
	return d, err
}

func (t *terminal) converse(ctx context.Context, p job.Pause) (job.Decision, error) {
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
func (t *terminal) readLine(ctx context.Context) (string, error) {
	if t.reading == nil {
		t.reading = make(chan typedLine, 1)
		go func(read chan<- typedLine) {
			text, err := t.lines.ReadString('\n')
			read <- typedLine{text, err}
		}(t.reading)
	}
	select {
	case line := <-t.reading:
		t.reading = nil
		return line.text, line.err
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
