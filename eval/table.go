package eval

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"unicode"
)

// maxPrintedClasses is the widest confusion table that a terminal gets.
const maxPrintedClasses = 12

// table is plain text in rows, of which the first is the heading. The terminal and Markdown share them.
type table struct {
	title string
	rows  [][]string
}

func newTable(title string, heading ...string) *table { return &table{title, [][]string{heading}} }

func (t *table) add(cells ...string) { t.rows = append(t.rows, cells) }

// withContent drops the tables that have only a heading.
func withContent(tables ...*table) []*table {
	return slices.DeleteFunc(tables, func(t *table) bool { return len(t.rows) < 2 })
}

// WriteTable prints a row for each result and each of its parts, then whatever further
// measures they have, and the causes of any errors.
func WriteTable(w io.Writer, results []Result) error { return Report{Results: results}.WriteText(w) }

// WriteText prints the report for a terminal.
func (r Report) WriteText(w io.Writer) error {
	var out strings.Builder
	for _, t := range r.tables(maxPrintedClasses) {
		if t.title != "" {
			fmt.Fprintf(&out, "\n%s\n", printable(t.title))
		}
		columns := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
		for _, row := range t.rows {
			for i := range row {
				row[i] = printable(row[i])
			}
			fmt.Fprintln(columns, strings.Join(row, "\t"))
		}
		if err := columns.Flush(); err != nil {
			return err
		}
	}
	for i, line := range r.remarks() {
		if i == 0 {
			out.WriteString("\n")
		}
		fmt.Fprintln(&out, printable(line))
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// printable keeps outside text on its line, and away from the terminal's controls.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return ' '
	}, text)
}

// remarks are the sentences that follow the tables.
func (r Report) remarks() (lines []string) {
	if slices.ContainsFunc(r.Comparisons, func(c Comparison) bool { return c.Verdict == Inconclusive }) {
		lines = append(lines, "An inconclusive difference could be chance or outages. It does not show that the two are equal; more tasks may settle it.")
	}
	for _, result := range r.Results {
		if unit := "tasks"; result.Errors > 0 {
			if result.Episodes > result.Tasks {
				unit = "samples"
			}
			lines = append(lines, fmt.Sprintf("%s: %d of %d %s could not run, for example: %s", result.Name, result.Errors, result.Episodes, unit, result.ErrorCauses[0].Text))
		}
	}
	return append(lines, r.Notes...)
}

func (r Report) tables(maxClasses int) []*table {
	tables := []*table{scoreTable(r.Results), comparisonTable(r.Comparisons)}
	tables = append(tables, measureTables(r.Results, maxClasses)...)
	return withContent(append(tables, stressTable(r.Results))...)
}

const setMeanName = "  mean of sets"

func scoreTable(results []Result) *table {
	t := newTable("", "", "tasks", "score", "95% interval", "gate", "calls", "tokens", "errors")
	row := func(indent string, r Result) {
		score, spread, gate := points(r.Score), interval("%.1f", r.ScoreCI), "-"
		if r.Errors > 0 && r.Errors == r.Episodes || r.Abstention != nil && r.Abstention.Unanswerable == r.Tasks {
			score, spread = "-", "-"
		}
		if r.GateRate != nil {
			gate = percent(r.GateRate)
		}
		t.add(indent+r.Name, fmt.Sprint(r.Tasks), score, spread, gate, fmt.Sprintf("%.1f", r.Calls), fmt.Sprintf("%.0f", r.Tokens), fmt.Sprint(r.Errors))
	}
	for _, r := range results {
		row("", r)
		for _, part := range r.Parts {
			row("  ", part)
		}
		if r.SetMean != nil {
			t.add(setMeanName, "", points(r.SetMean.Score), interval("%.1f", r.SetMean.ScoreCI), "", "", "", "")
		}
	}
	return t
}

func comparisonTable(comparisons []Comparison) *table {
	t := newTable("Paired differences", append([]string{"", "against"}, differenceHeading...)...)
	for _, c := range comparisons {
		t.add(c.cells(c.Name, c.Against)...)
		for _, part := range c.Parts {
			t.add(part.cells("  "+part.Name, "")...)
		}
		if c.SetMean != nil {
			t.add(c.SetMean.cells(setMeanName, "")...)
		}
	}
	return t
}

func stressTable(results []Result) *table {
	t := newTable("Under stress, against the plain score", slices.Concat([]string{"", "score"}, differenceHeading, []string{"errors", "what was done"})...)
	for _, r := range results {
		for _, condition := range Conditions {
			if r.Details != nil && r.Robustness[condition] != nil {
				s := r.Robustness[condition]
				t.add(append(s.cells(r.Name+": "+words(string(condition)), points(s.Score)), fmt.Sprint(s.Errors), s.Detail)...)
			}
		}
	}
	return t
}

var differenceHeading = []string{"difference", "95% interval", "won", "lost", "tokens", "verdict"}

func (d Difference) cells(first ...string) []string {
	ratio := "-"
	if d.TokenRatio != nil {
		ratio = fmt.Sprintf("%.2fx", *d.TokenRatio)
	}
	return append(first, fmt.Sprintf("%+.1f", 100*d.Difference), interval("%+.1f", d.CI), fmt.Sprint(d.Wins), fmt.Sprint(d.Losses), ratio, string(d.Verdict))
}

// measureTables hold what only some kinds of task have, for each set if there are several.
func measureTables(results []Result, maxClasses int) []*table {
	phrases := newTable("Answerable questions", "", "tasks", "F1", "EM")
	abstention := newTable("Abstention", "", "unanswerable", "abstained", "answerable", "abstained")
	passAtK, labels := newTable("Repeated samples", ""), newTable("Classification", "", "macro-F1")
	var confusions []*table
	add := func(name string, r Result) {
		if q := r.Phrases; q != nil {
			phrases.add(name, fmt.Sprint(q.Tasks), points(q.F1), points(q.Exact))
		}
		if a := r.Abstention; a != nil {
			abstention.add(name, fmt.Sprint(a.Unanswerable), percent(a.Rightly), fmt.Sprint(a.Answerable), percent(a.Wrongly))
		}
		if heading, row := []string{""}, []string{name}; r.PassAtK != nil {
			for _, p := range r.PassAtK {
				heading, row = append(heading, fmt.Sprint("pass@", p.K)), append(row, points(p.Rate))
			}
			passAtK.rows[0] = heading
			passAtK.add(row...)
		}
		if l := r.Labels; l != nil {
			if labels.add(name, points(l.MacroF1)); len(l.Classes) <= maxClasses {
				confusions = append(confusions, confusionTable(name, l.Classes))
			} else {
				confusions = append(confusions, mistakeTable(name, l.Classes))
			}
		}
	}
	for _, r := range results {
		if r.SetMean == nil {
			add(r.Name, r)
			continue
		}
		for _, part := range r.Parts {
			add(r.Name+" on "+part.Name, part)
		}
	}
	return append([]*table{phrases, abstention, passAtK, labels}, confusions...)
}

const noLabel = "(none)"

func confusionTable(name string, classes []Class) *table {
	heading := []string{"right \\ given"}
	for _, c := range classes {
		heading = append(heading, c.Label)
	}
	t := newTable("Confusion of "+name, append(heading, noLabel, "F1")...)
	for _, c := range classes {
		row := []string{c.Label}
		for _, given := range classes {
			row = append(row, fmt.Sprint(c.Given[given.Label]))
		}
		t.add(append(row, fmt.Sprint(c.Given[""]), points(c.F1))...)
	}
	return t
}

// mistakeTable stands in for a confusion table that would be too wide.
func mistakeTable(name string, classes []Class) *table {
	t, counts := newTable("Commonest confusions of "+name, "right -> given", "count"), map[string]int{}
	for _, c := range classes {
		for given, n := range c.Given {
			if given != c.Label {
				counts[c.Label+" -> "+cmp.Or(given, noLabel)] = n
			}
		}
	}
	for _, c := range commonest(counts) {
		t.add(c.Text, fmt.Sprint(c.Count))
	}
	return t
}

func points(score float64) string { return fmt.Sprintf("%.1f", 100*score) }

func percent(rate *float64) string {
	if rate == nil {
		return "-"
	}
	return fmt.Sprintf("%.0f%%", 100**rate)
}

func interval(format string, ci [2]float64) string {
	return fmt.Sprintf(format+" to "+format, 100*ci[0], 100*ci[1])
}

// words makes a label of a JSON name.
func words(name string) string { return strings.ReplaceAll(name, "_", " ") }
