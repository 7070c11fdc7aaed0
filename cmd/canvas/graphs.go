package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"text/tabwriter"

	"github.com/urfave/cli/v2"

	"flowcanvas/guide"
	"flowcanvas/internal/rundir"
	"flowcanvas/optimize"
)

// graphHistory is the state of canvas graphs.
type graphHistory struct {
	dir, rollback, labelled, config string
	json                            bool
}

func graphsCommand() *cli.Command {
	h := &graphHistory{}
	return &cli.Command{
		Name:  "graphs",
		Usage: "list the versions of a procedural graph, and roll back to one",
		Description: `canvas graphs --policy runs/procedural
canvas graphs --policy runs/procedural --rollback 3f9a`,
		HideHelpCommand: true,
		OnUsageError:    onUsageError,
		Flags: []cli.Flag{
			stringFlag(general, &h.dir, "policy", "the `DIR` of a search with --method procedural"),
			stringFlag(general, &h.rollback, "rollback", "move the head to the graph whose `HASH` starts so"),
			stringFlag(general, &h.labelled, "labelled", "measure the head's localisation on a `FILE` of labelled steps"),
			stringFlag(general, &h.config, "config", "read settings from a YAML `FILE`; flags win"),
			boolFlag(general, &h.json, "json", "print the result as JSON"),
			&cli.Uint64Flag{Name: "seed", Usage: "has no effect"},
		},
		Action: h.run,
	}
}

func (h *graphHistory) run(c *cli.Context) error {
	if h.config != "" {
		if err := applyFile(c, h.config); err != nil {
			return asUsage(err)
		}
	}
	if h.dir == "" || c.Args().Present() {
		return usagef("name the search's folder with --policy")
	}
	store := guide.Store(h.dir)
	head, graph, err := store.Head()
	if errors.Is(err, fs.ErrNotExist) || err == nil && graph == nil {
		return fmt.Errorf("%s holds no procedural graph", h.dir)
	}
	if err == nil && h.rollback != "" {
		if err = h.moveHead(store); err == nil {
			head, graph, err = store.Head()
		}
	}
	if err != nil {
		return err
	}
	result := struct {
		Head     string              `json:"head"`
		History  []guide.Entry       `json:"history"`
		Labelled *guide.Localisation `json:"labelled,omitempty"`
	}{Head: head.Graph}
	if result.History, err = store.History(); err != nil {
		return err
	}
	if result.Labelled, err = h.localise(*graph); err != nil {
		return err
	}
	if h.json {
		return printJSON(result)
	}
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	printHistory(out, result.History)
	fmt.Fprintf(out, "\nThe head is %s.\n", store.GraphPath(head.Graph))
	if result.Labelled != nil {
		fmt.Fprintf(out, "In %s, %s.\n", h.labelled, result.Labelled)
	}
	return out.Flush()
}

func (h *graphHistory) moveHead(store guide.Store) error {
	dir, err := rundir.Open(h.dir)
	if err != nil {
		return err
	}
	_, err = store.Rollback(h.rollback)
	return errors.Join(err, dir.Close())
}

func (h *graphHistory) localise(graph guide.Graph) (*guide.Localisation, error) {
	if h.labelled == "" {
		return nil, nil
	}
	f, err := os.Open(h.labelled)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	l, err := graph.Localise(f)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", h.labelled, err)
	}
	return &l, nil
}

func printHistory(out io.Writer, history []guide.Entry) {
	fmt.Fprintln(out, "round\tverdict\tgraph\treward\ttokens\t")
	for _, e := range history {
		reward, what := "", e.Edits.String()
		if e.Reward != nil {
			reward = fmt.Sprintf("%.3f", *e.Reward)
		} else {
			what = e.Reason
		}
		fmt.Fprintln(out, fmt.Sprintf("%d\t%s\t%s\t%s\t%d\t", e.Round, oneLine(string(e.Verdict)), oneLine(e.Graph), reward, e.Cost.Total())+oneLine(optimize.Clip(what, 100)))
	}
}
