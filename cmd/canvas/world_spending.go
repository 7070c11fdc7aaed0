package main

import (
	"fmt"
	"os"
	"text/tabwriter"

	"flowcanvas/executor"
)

// account records the tokens paid from now on in a run's or evaluation's folder, and
// counts those that it has recorded before against the cap. A dry run only reads it.
func (w *world) account(dir string) error {
	if w.dryRun {
		return w.spending.Load(dir)
	}
	return w.spending.Record(dir)
}

// dryRunReport is the result of a command under --dry-run.
type dryRunReport struct {
	DryRun       bool                `json:"dry_run"`
	Executors    []executor.Estimate `json:"executors"`
	Tokens       int                 `json:"tokens"`
	Dollars      *float64            `json:"dollars"`        // nil if an executor that bills has no price
	TokenCapLeft *int64              `json:"token_cap_left"` // nil if no cap applies
	OverCap      bool                `json:"over_cap"`
	Assumptions  []string            `json:"assumptions"`
}

// estimate prints what the work done in a dry run's world would cost, as a table or
// as JSON. A command passes the assumptions that are its own.
func (w *world) estimate(assumptions ...string) error {
	r := dryRunReport{DryRun: true, Executors: w.pool.Estimate(), Dollars: new(0.0), Assumptions: append([]string{
		"Replies already in the cache are used, and cost nothing.",
		"Prompts are the real ones, counted at four bytes a token.",
		"Every other reply is taken to run to its token limit and to fail its checks, so a real run usually costs less.",
	}, assumptions...)}
	for spec := range w.policies {
		if executor.IsRemote(spec) {
			r.Assumptions = append(r.Assumptions, "A remote designer is taken to build random legal workflows.")
			break
		}
	}
	var capped int64
	for _, e := range r.Executors {
		tokens := e.PromptTokens + e.OutputTokens
		r.Tokens += tokens
		if left, applies := w.spending.Left(e.Executor); applies {
			r.TokenCapLeft, capped = &left, capped+int64(tokens)
			r.OverCap = capped > left
		}
		if e.Dollars != nil && r.Dollars != nil {
			*r.Dollars = executor.AddDollars(*r.Dollars, *e.Dollars)
		} else if executor.IsBilled(e.Executor) && e.Calls > 0 {
			r.Dollars = nil
		}
	}
	if w.json {
		return printJSON(r)
	}
	return r.print()
}

func (r dryRunReport) print() error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "executor\tcalls\tprompt tokens\toutput tokens, at most\tdollars")
	for _, e := range r.Executors {
		fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%s\n", e.Executor, e.Calls, e.PromptTokens, e.OutputTokens, dollars(e.Dollars))
	}
	fmt.Fprintf(table, "\nA high estimate: %d tokens", r.Tokens)
	if r.Dollars == nil {
		fmt.Fprintln(table, ". For dollars, give --price. No model was called.")
	} else {
		fmt.Fprintf(table, " and %s. No model was called.\n", dollars(r.Dollars))
	}
	if r.OverCap {
		fmt.Fprintf(table, "The token cap leaves %d tokens, so the run may stop early; see --token-cap.\n", *r.TokenCapLeft)
	}
	for _, line := range r.Assumptions {
		fmt.Fprintln(table, "-", line)
	}
	return table.Flush()
}

func dollars(amount *float64) string {
	switch {
	case amount == nil:
		return "no price"
	case *amount > 0 && *amount < 0.1:
		return fmt.Sprintf("$%.4f", *amount)
	}
	return fmt.Sprintf("$%.2f", *amount)
}
