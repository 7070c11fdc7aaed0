package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/urfave/cli/v2"

	"flowcanvas/internal/memo"
)

// prunable are the folders of the cache that hold entries. The third, datasets, is only measured,
// since its files cannot be told from a user's own.
var prunable = []string{"replies", "programs"}

// upkeep is the state of canvas cache.
type upkeep struct {
	*options
	unusedDays, keepMB float64
	all                bool
}

func cacheCommand() *cli.Command {
	u := &upkeep{options: newOptions()}
	return &cli.Command{
		Name:      "cache",
		Usage:     "show or prune the cache of executor replies and program runs",
		ArgsUsage: "[prune]",
		Description: `canvas cache
canvas cache prune --unused-days 30 --dry-run
canvas cache prune --keep-mb 200`,
		HideHelpCommand: true,
		OnUsageError:    onUsageError,
		Flags: append(only(u.flags(), "cache-dir", "config", "json", "seed"),
			&cli.Float64Flag{Name: "unused-days", Usage: "prune what has not been used for `N` days", Destination: &u.unusedDays, DefaultText: "no limit"},
			&cli.Float64Flag{Name: "keep-mb", Usage: "prune all but the most recently used `N` megabytes", Destination: &u.keepMB, DefaultText: "no limit"},
			boolFlag(general, &u.all, "all", "prune every reply and program run"),
			boolFlag(general, &u.dryRun, "dry-run", "say what would be pruned"),
		),
		Before: u.configure,
		Action: u.run,
	}
}

func (u *upkeep) configure(c *cli.Context) error {
	if err := configureAfterArgument(c, "word, prune", &u.config); err != nil {
		return err
	}
	chosen := u.all || c.IsSet("unused-days") || c.IsSet("keep-mb")
	switch verb := c.Args().First(); {
	case verb != "" && verb != "prune":
		return usagef("unexpected argument %q; see --help", verb)
	case (verb == "prune") != chosen:
		return usagef("prune goes with --unused-days, --keep-mb or --all")
	case !(u.unusedDays >= 0 && u.keepMB >= 0):
		return usagef("unused-days and keep-mb cannot be negative")
	case u.cacheDir == "":
		return usagef("there is no cache folder; name one with --cache-dir")
	}
	return nil
}

// usage is the size of a part of the cache.
type usage struct {
	Name  string `json:"name"`
	Files int    `json:"files"`
	Bytes int64  `json:"bytes"`
}

func usageOf(name string, entries []memo.Entry) usage {
	u := usage{Name: name, Files: len(entries)}
	for _, entry := range entries {
		u.Bytes += entry.Bytes
	}
	return u
}

// cacheReport is the result of canvas cache. Parts are as pruning left them.
type cacheReport struct {
	Dir    string  `json:"dir"`
	Parts  []usage `json:"parts"`
	Pruned *usage  `json:"pruned,omitempty"`
	DryRun bool    `json:"dry_run,omitempty"`
}

func (u *upkeep) run(c *cli.Context) (err error) {
	r := cacheReport{Dir: u.cacheDir, DryRun: u.dryRun}
	if c.Args().Present() {
		if r.Pruned, err = u.prune(c); err != nil {
			return err
		}
	}
	if _, r.Parts, err = u.entries(c.Context); err != nil {
		return err
	}
	downloads, err := measure(u.cacheDir, "datasets")
	if r.Parts = append(r.Parts, downloads); err != nil {
		return err
	} else if u.json {
		return printJSON(r)
	}
	return r.print()
}

func (u *upkeep) entries(ctx context.Context) (all []memo.Entry, parts []usage, err error) {
	for _, name := range prunable {
		entries, err := memo.Entries(ctx, filepath.Join(u.cacheDir, name))
		if err != nil {
			return nil, nil, err
		}
		all, parts = slices.Concat(all, entries), append(parts, usageOf(name, entries))
	}
	return all, parts, nil
}

func (u *upkeep) prune(c *cli.Context) (*usage, error) {
	const never, day = 1e5, float64(24 * time.Hour) // more days would overflow a duration
	limit, after := int64(math.MaxInt64), time.Time{}
	if u.all {
		limit = 0
	} else if c.IsSet("keep-mb") {
		limit = int64(min(u.keepMB*1e6, 1<<62))
	}
	if c.IsSet("unused-days") {
		after = time.Now().Add(-time.Duration(min(u.unusedDays, never) * day))
	}
	entries, _, err := u.entries(c.Context)
	surplus := memo.Surplus(entries, limit, after)
	for i := 0; i < len(surplus) && err == nil && !u.dryRun; i++ {
		err = cmp.Or(surplus[i].Remove(), c.Err())
	}
	return new(usageOf("pruned", surplus)), err
}

// measure sums the files in one of dir's folders, which need not exist.
func measure(dir, name string) (usage, error) {
	u := usage{Name: name}
	err := filepath.Walk(filepath.Join(dir, name), func(_ string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().IsRegular() {
			u.Files, u.Bytes = u.Files+1, u.Bytes+info.Size()
		} else if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
	return u, err
}

func (r cacheReport) print() error {
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	if r.Pruned != nil {
		did := "Pruned"
		if r.DryRun {
			did = "Would prune"
		}
		fmt.Fprintf(out, "%s %d files, %.1f MB.\n", did, r.Pruned.Files, float64(r.Pruned.Bytes)/1e6)
	}
	fmt.Fprintf(out, "%s\n\tfiles\tMB\n", r.Dir)
	for _, part := range r.Parts {
		fmt.Fprintf(out, "%s\t%d\t%.1f\n", part.Name, part.Files, float64(part.Bytes)/1e6)
	}
	fmt.Fprintln(out, "Models are in the Hugging Face cache, which other programs share.")
	return out.Flush()
}
