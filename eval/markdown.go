package eval

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

const (
	maxMarkdownClasses = 40
	notMeasured        = "not measured"
)

// markup is all that could start a tag, link, emphasis, formula, mention or table cell.
var markup = strings.NewReplacer(
	"&", "&amp;", "<", "&lt;", `\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "|", `\|`,
	"~", `\~`, "$", `\$`, "#", `\#`, "@", `\@`, "://", `\://`, "www.", `www\.`,
)

// inert makes text that Markdown shows as it is.
func inert(text string) string { return markup.Replace(printable(text)) }

// WriteMarkdown writes the scores and the ten rows of the [Details].
func (r Report) WriteMarkdown(w io.Writer) error {
	var out strings.Builder
	fmt.Fprintf(&out, "# Evaluation\n\nScores are out of 100. Costs are means per task with an empty cache. "+
		"Each interval is 95%% on its own, with no allowance for how many there are. "+
		"The run took %.0f seconds of wall time and paid for %d executor tokens.\n", r.Seconds, r.Paid)
	if remarks := r.remarks(); len(remarks) > 0 {
		out.WriteString("\n")
		for _, line := range remarks {
			fmt.Fprintf(&out, "- Note: %s\n", inert(line))
		}
	}
	tables := r.tables(maxMarkdownClasses)
	rows, err := r.reportRows()
	if err != nil {
		return err
	}
	for _, t := range withContent(append(append(tables, r.dataTable()), rows...)...) {
		fmt.Fprintf(&out, "\n## %s\n\n", inert(cmp.Or(t.title, "Scores")))
		for i, row := range t.rows {
			for _, cell := range row {
				text, indented := strings.CutPrefix(inert(cell), "  ")
				if indented {
					text = "&emsp;" + text
				}
				out.WriteString("| " + text + " ")
			}
			if out.WriteString("|\n"); i == 0 {
				out.WriteString(strings.Repeat("|---", len(row)) + "|\n")
			}
		}
	}
	_, err = io.WriteString(w, out.String())
	return err
}

func (r Report) dataTable() *table {
	t := newTable("Data", "set", "tasks", "only a sample", "hash")
	for _, d := range r.Data {
		t.add(d.Name, fmt.Sprint(d.Tasks), map[bool]string{true: "yes", false: "no"}[d.Sample], d.Hash)
	}
	return t
}

// reportRows gives each of the ten rows a table, with a column for each candidate.
func (r Report) reportRows() ([]*table, error) {
	heading := []string{""}
	for _, result := range r.Results {
		heading = append(heading, result.Name)
	}
	var tables []*table
	for _, row := range []struct {
		title string
		of    func(*Details) any
	}{
		{"Representation", func(d *Details) any { return d.Representation }},
		{"Structural setting", func(d *Details) any { return d.Structure }},
		{"Configuration", func(d *Details) any { return d.Configuration }},
		{"Offline cost", func(d *Details) any { return d.Offline }},
		{"Online cost", func(d *Details) any { return d.Online }},
		{"Trace statistics", func(d *Details) any { return d.Traces }},
		{"Graph metrics", func(d *Details) any { return d.Graphs }},
		{"Robustness", robustnessCells},
		{"Randomness", func(d *Details) any { return d.Randomness }},
	} {
		t := newTable(row.title, heading...)
		for column, result := range r.Results {
			data, err := json.Marshal(row.of(result.Details))
			if err != nil {
				return nil, err
			}
			line := 0
			for name, value := range gjson.ParseBytes(data).ForEach {
				if line++; column == 0 {
					t.add(words(name.Str))
				}
				t.rows[line] = append(t.rows[line], show(value))
			}
		}
		tables = append(tables, t)
	}
	return append(tables, r.failureTable()), nil
}

func robustnessCells(d *Details) any {
	cells := map[Condition]any{"api_drift": nil, "unseen_apis": nil} // which nothing here measures
	for condition, s := range d.Robustness {
		if cells[condition] = nil; s != nil {
			cells[condition] = fmt.Sprintf("%+.1f (%s), %s", 100*s.Difference.Difference, interval("%+.1f", s.CI), s.Verdict)
		}
	}
	return cells
}

// show puts a JSON value in words.
func show(value gjson.Result) string {
	switch {
	case value.Type == gjson.Null:
		return notMeasured
	case value.Type == gjson.Number && strings.ContainsAny(value.Raw, ".e"):
		rounded, _ := strconv.ParseFloat(fmt.Sprintf("%.4g", value.Num), 64)
		return strconv.FormatFloat(rounded, 'f', -1, 64)
	case value.Type != gjson.JSON:
		return value.String()
	case value.Get("count").Type == gjson.Number && value.Get("text").Exists():
		return fmt.Sprintf("%s (%s)", value.Get("text"), value.Get("count"))
	}
	var items []string
	for name, item := range value.ForEach {
		if value.IsObject() {
			items = append(items, name.Str+": "+show(item))
		} else {
			items = append(items, show(item))
		}
	}
	return cmp.Or(strings.Join(items, ", "), "none")
}

func (r Report) failureTable() *table {
	t := newTable("Failure analysis", "", "cause", "count", "examples in "+TracesFile+": task id, and what was said")
	for _, result := range r.Results {
		if len(result.Failures) == 0 {
			t.add(result.Name, "none", "0", "")
		}
		for _, f := range result.Failures {
			var examples []string
			for _, x := range f.Examples {
				examples = append(examples, fmt.Sprintf("%s: “%s”", x.TaskID, x.Said))
			}
			t.add(result.Name, f.Cause, fmt.Sprint(f.Count), strings.Join(examples, "; "))
		}
	}
	return t
}
