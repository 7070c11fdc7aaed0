// Command tickets writes a CSV of made-up support tickets, each with the team that it is for:
//
//	go run ./examples/tickets > tickets.csv
//
// Tickets are put together from stock sentences, so they suit trying the tool out and
// say little about how a model does on real ones.
package main

import (
	"encoding/csv"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"regexp"
	"strconv"
	"strings"
)

// maxRows is well below the number of different tickets that there are.
const maxRows = 100_000

func main() {
	rows := flag.Int("rows", 400, "how many tickets")
	seed := flag.Uint64("seed", 0, "the same seed gives the same tickets")
	flag.Parse()
	if *rows < 1 || *rows > maxRows || flag.NArg() > 0 {
		fmt.Fprintf(os.Stderr, "usage: tickets [--rows 1 to %d] [--seed N] > tickets.csv\n", maxRows)
		os.Exit(2)
	}
	if err := write(os.Stdout, *rows, *seed); err != nil {
		fmt.Fprintln(os.Stderr, "tickets:", err)
		os.Exit(1)
	}
}

// write writes that many different tickets.
func write(w io.Writer, rows int, seed uint64) error {
	r := rand.New(rand.NewPCG(seed, 0))
	table := [][]string{{"id", "text", "label"}}
	for seen := map[string]bool{}; len(seen) < rows; {
		if text, label := ticket(r); !seen[text] {
			seen[text] = true
			table = append(table, []string{fmt.Sprintf("T-%04d", len(seen)), text, label})
		}
	}
	return csv.NewWriter(w).WriteAll(table)
}

// ticket draws a request, and sometimes an aside that sounds like another team's.
func ticket(r *rand.Rand) (text, label string) {
	team := teams[r.IntN(len(teams))]
	text = "<||Hi, |Hello team,\n|Good morning. |Urgent: >" + pick(r, team.requests)
	if other := teams[r.IntN(len(teams))]; other.label != team.label && r.IntN(3) == 0 {
		text += " " + other.aside
	}
	text += "<||| Thanks!| Can you help?| Please get back to me today.|\nRegards, {name}>"
	text = alternatives.ReplaceAllStringFunc(text, func(s string) string { return pick(r, strings.Split(s[1:len(s)-1], "|")) })
	return strings.NewReplacer(
		"{name}", pick(r, names), "{item}", pick(r, items), "{page}", pick(r, pages), "{day}", pick(r, days),
		"{order}", "#"+strconv.Itoa(10000+r.IntN(90000)), "{sum}", fmt.Sprintf("%s%d.99", pick(r, currencies), 4+r.IntN(200)),
	).Replace(text), team.label
}

var alternatives = regexp.MustCompile(`<[^<>]*>`)

func pick(r *rand.Rand, from []string) string { return from[r.IntN(len(from))] }
