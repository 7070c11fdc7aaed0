package eval

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
)

// WriteTable prints a row for each result and each of its parts, and then the
// causes of any errors.
func WriteTable(w io.Writer, results []Result) error {
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\ttasks\tscore\t95% interval\tgate\tcalls\ttokens\terrors")
	row := func(indent string, r Result) {
		gate := "-"
		if r.GateRate != nil {
			gate = fmt.Sprintf("%.0f%%", 100**r.GateRate)
		}
		fmt.Fprintf(table, "%s%s\t%d\t%.1f\t%.1f to %.1f\t%s\t%.1f\t%.0f\t%d\n",
			indent, r.Name, r.Tasks, 100*r.Score, 100*r.ScoreCI[0], 100*r.ScoreCI[1], gate, r.Calls, r.Tokens, r.Errors)
	}
	for _, r := range results {
		row("", r)
		for _, part := range r.Parts {
			row("  ", part)
		}
	}
	if err := table.Flush(); err != nil {
		return err
	}
	for _, r := range results {
		if r.Errors > 0 {
			fmt.Fprintf(&out, "%s: %d of %d tasks could not run, for example: %s\n", r.Name, r.Errors, r.Tasks, r.ErrorCauses[0].Text)
		}
	}
	_, err := io.WriteString(w, out.String())
	return err
}
