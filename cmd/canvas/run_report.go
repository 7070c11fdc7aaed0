package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/urfave/cli/v2"

	"flowcanvas/canvas"
	"flowcanvas/internal/job"
)

// runReport is the result of canvas run.
type runReport struct {
	Status      string        `json:"status"` // answered, failed, paused, stopped or replayed
	*job.Answer               // of a single problem
	Answers     []job.Answer  `json:"answers,omitzero"` // of a batch
	Tasks       int           `json:"tasks"`
	Answered    int           `json:"answered"`
	Cost        canvas.Cost   `json:"cost"`        // of the answers, with an empty cache
	PaidTokens  int64         `json:"tokens_paid"` // for all the run's work, answered or not
	PaidDollars float64       `json:"dollars_paid,omitempty"`
	Waiting     []job.Pause   `json:"waiting,omitempty"`
	Errors      []job.Failure `json:"errors,omitempty"`
	Out         string        `json:"out,omitempty"`
}

func newRunReport(j *job.Job, batch bool) runReport {
	answers := j.Answers()
	r := runReport{Status: "answered", Tasks: j.Tasks(), Answered: len(answers), Waiting: j.Waiting(), Errors: j.Failures()}
	for _, a := range answers {
		r.Cost.Add(a.Cost)
	}
	if batch {
		r.Answers = append([]job.Answer{}, answers...)
	} else if answers != nil {
		r.Answer = &answers[0]
	}
	return r
}

// report prints what there is, and fails unless that is everything.
func (a *answering) report(c *cli.Context, stopped error) error {
	r := newRunReport(a.job, c.IsSet("data") || a.job.Tasks() != 1)
	spent, err := a.spent()
	r.PaidTokens, r.PaidDollars, r.Out = spent.Tokens, spent.Dollars, a.out
	unfinished := stopped
	switch {
	case stopped != nil:
		r.Status = "stopped"
	case r.Errors != nil:
		r.Status, unfinished = "failed", fmt.Errorf("%d of %d tasks met an outage; the first: %s", len(r.Errors), r.Tasks, r.Errors[0].Error)
	case r.Waiting != nil:
		r.Status, unfinished = "paused", errors.New("waiting for approval")
	case r.Answer != nil && r.Failure != "":
		r.Status, err = "failed", errors.Join(err, fmt.Errorf("the workflow gave no answer: %s", r.Failure))
	}
	err = errors.Join(err, a.job.WriteAnswers(), r.print(a.json))
	if r.Answers != nil && a.out != "" {
		sayf("the answers are in %s", filepath.Join(a.out, job.AnswersFile))
	}
	if unfinished != nil && a.out != "" {
		if unfinished = howToContinue(c, a.out, unfinished); r.Waiting != nil {
			unfinished = fmt.Errorf("%w\nIt asks about each pause if it has a terminal. Or add %s, or --accept all", unfinished, decisionFlags(r.Waiting[0]))
		}
	}
	return visibly(errors.Join(unfinished, err))
}

func (r runReport) print(asJSON bool) error {
	if asJSON {
		return printJSON(r)
	}
	out := bufio.NewWriter(os.Stdout)
	if a := r.Answer; a != nil {
		if a.Text != "" {
			fmt.Fprintf(out, "%s\n\n", visible(strings.TrimSpace(a.Text)))
		}
		if a.Answer != "" && a.Answer != a.Text && !strings.Contains(a.Answer, "\n") {
			fmt.Fprintf(out, "answer:   %s\n", visible(a.Answer))
		}
		fmt.Fprintf(out, "workflow: %s\ncost:     %s\n", visible(a.Workflow), r.costs())
	}
	if len(r.Answers) > 0 {
		r.printBatch(out)
	}
	for _, p := range r.Waiting {
		showPause(out, p)
	}
	return out.Flush()
}

func (r runReport) printBatch(out io.Writer) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "task\tid\tworkflow\ttokens\tanswer")
	empty := 0
	for _, a := range r.Answers {
		if a.Failure != "" {
			a.Answer, empty = "(none: "+a.Failure+")", empty+1
		}
		fmt.Fprintf(table, "%d\t%s\t%s\t%d\t%s\n", a.Task, oneLine(a.ID), oneLine(a.Workflow), a.Cost.Tokens, oneLine(cmp.Or(a.Answer, a.Text)))
	}
	table.Flush() // out reports any error when it is flushed
	fmt.Fprintf(out, "\n%d of %d tasks are done", r.Answered, r.Tasks)
	if empty > 0 {
		fmt.Fprintf(out, ", %d with no answer", empty)
	}
	fmt.Fprintf(out, ": %s\n", r.costs())
}

func (r runReport) costs() string {
	text := fmt.Sprintf("calls %d, programs %d, tokens %d (%d paid for)", r.Cost.Calls, r.Cost.Programs, r.Cost.Tokens, r.PaidTokens)
	if r.Cost.Dollars > 0 {
		text += fmt.Sprintf(", %s (%s paid)", dollars(&r.Cost.Dollars), dollars(&r.PaidDollars))
	}
	return text
}

// visible spells out the characters with which a model's text could move a terminal's
// cursor, reorder a line or otherwise hide part of itself.
func visible(text string) string {
	var b strings.Builder
	for _, r := range text {
		if r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp) && !unicode.Is(unicode.Join_Control, r) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// visibly is [visible] for an error, which may quote a model or its server.
func visibly(err error) error {
	if err == nil {
		return nil
	}
	return errors.New(visible(plainly(err).Error()))
}

var lineBreaks = strings.NewReplacer("\n", `\n`, "\t", `\t`)

func oneLine(text string) string { return lineBreaks.Replace(visible(text)) }
