package datasets

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
)

// FileOptions say how to read a user's file. The zero value goes by the usual column
// names and by what the answers look like.
type FileOptions struct {
	ProblemColumns []string // joined, in this order
	AnswerColumn   string
	PassageColumn  string
	OptionsColumn  string
	Kind           Kind     // of every row
	Labels         []string // the classes if Kind is Label; none means those in the file
	Instruction    string   // goes before every problem
	Encoding       string   // of text without a byte-order mark, by its web name; empty means UTF-8
	// Ungraded reads problems that are only to be answered. Rows need no answer or tests,
	// and no task keeps any. Where no answer suggests a kind, each problem's wording does.
	Ungraded bool
}

// Validate reports a setting that no file could be read with.
func (o FileOptions) Validate() error {
	if n := len(newLabelSet(o.Labels).names); n == 1 || n > maxLabels {
		return fmt.Errorf("classification needs 2 to %d different labels, not %d", maxLabels, n)
	}
	_, err := o.reader()
	return err
}

func (o FileOptions) parser() parser {
	p := parser{ungraded: o.Ungraded, kind: o.Kind, passage: columnName(o.PassageColumn), options: columnName(o.OptionsColumn)}
	for _, name := range o.ProblemColumns {
		p.problem = append(p.problem, columnName(name))
	}
	if o.AnswerColumn != "" {
		p.answer = []string{columnName(o.AnswerColumn)}
	}
	return p
}

func (o FileOptions) reader() (rr rowReader, err error) {
	rr = rowReader{limits: userLimits, heading: o.parser().problem}
	if rr.heading == nil {
		rr.heading = problemColumns
	}
	if o.Encoding != "" && !strings.EqualFold(strings.ReplaceAll(o.Encoding, "-", ""), "utf8") { // that decoder would hide bad bytes
		if rr.encoding, err = htmlindex.Get(o.Encoding); err != nil {
			return rr, fmt.Errorf("no encoding is called %q; try windows-1252, macintosh or shift_jis", o.Encoding)
		}
	}
	return rr, nil
}

// readDrafts appends a draft for each task in a file.
func readDrafts(drafts []*draft, path string, rr rowReader, p parser, forgive func(error) error) ([]*draft, error) {
	use := func(r row, at place) error {
		for _, r := range questions(r) {
			d, err := p.parse(r)
			if err != nil {
				if err = forgive(err); err != nil {
					return err
				}
				continue
			}
			if len(drafts) == maxTasks {
				return fmt.Errorf("there are more than %d tasks", maxTasks)
			}
			d.at, drafts = at, append(drafts, d)
		}
		return nil
	}
	var err error
	if filepath.Base(path) == appsQuestion {
		err = appsFolder(filepath.Dir(path), use)
	} else {
		err = rr.read(path, use)
	}
	return drafts, err
}

// loadFile fills in set with one split of the file that it names, or all of it.
func loadFile(set *Set, opt FileOptions) error {
	if info, err := os.Stat(set.Name); err == nil && info.IsDir() {
		return fmt.Errorf("%s is a folder; name a file in it, or give it as --data-dir", set.Name)
	}
	rr, err := opt.reader()
	if err != nil {
		return err
	}
	drafts, err := readDrafts(nil, set.Name, rr, opt.parser(), func(err error) error { return err })
	if err != nil {
		return err
	}
	all := len(drafts)
	if drafts = slices.DeleteFunc(drafts, func(d *draft) bool { return !opt.Ungraded && unansweredSQuAD(d) }); len(drafts) < all {
		set.note("%d unanswerable SQuAD questions are left out", all-len(drafts))
	}
	if len(drafts) == 0 {
		return nil
	}
	h := survey(drafts)
	if len(opt.Labels) > 0 {
		h.labels = newLabelSet(opt.Labels)
	} else if h.labels.names == nil {
		h.labels = labelsIn(slices.DeleteFunc(slices.Clone(drafts), func(d *draft) bool { return d.Problem.Kind != Label }))
	}
	if h.ungraded = opt.Ungraded; h.ungraded {
		guessKinds(drafts, h)
	}
	set.Reading = reading(drafts, h)
	for _, d := range drafts {
		if len(opt.Labels) > 0 {
			d.Problem.Labels = nil
		}
		if err := d.settle(h); err != nil {
			return d.at.name(err)
		}
		d.Source = cmp.Or(d.Source, filepath.Base(set.Name))
	}
	nameTasks(drafts)
	if set.Split != "" {
		findPassages(drafts)
		set.note("the split is derived by hash, with about %d%% of the file's %d tasks", 10+70*count(set.Split == Train), len(drafts))
	}
	all = len(drafts)
	if drafts = slices.DeleteFunc(drafts, func(d *draft) bool { return set.Split != "" && fileShares.of(d) != set.Split }); len(drafts) == 0 {
		return fmt.Errorf("none of the %d tasks in %s falls in its %s split; it needs more problems, or more passages", all, set.Name, set.Split)
	}
	set.Tasks = make([]Task, len(drafts))
	for i, d := range drafts {
		d.Problem.instruct(opt.Instruction)
		set.Tasks[i] = d.Task
	}
	return nil
}

// unansweredSQuAD reports whether d is one of the questions that SQuAD is scored without.
func unansweredSQuAD(d *draft) bool {
	return sourceName(d.Source) == "squad_v2" && !d.Problem.MayAbstain && (d.Gold.Unanswerable || d.listsNoAnswer())
}

// reading says how a file was understood, judging by its first row. It is empty if the row left no doubt.
func reading(drafts []*draft, h habits) string {
	d := drafts[0]
	kind := cmp.Or(d.Problem.Kind, h.kind)
	if kind == Code || d.Problem.Kind != "" && d.from.answer == "ground_truth" {
		return ""
	}
	kinds := []string{string(kind)}
	for _, other := range drafts {
		if name := string(other.Problem.Kind); h.ungraded && !slices.Contains(kinds, name) {
			kinds = append(kinds, name)
		}
	}
	text := fmt.Sprintf("%s tasks, with the problem in %s", strings.Join(kinds, " and "), strings.Join(d.from.problem, " + "))
	if d.from.passage != "" {
		text += ", its passage in " + d.from.passage
	}
	if !h.ungraded {
		text += " and the answer in " + d.from.answer
	}
	if kind == Label && d.Problem.Labels == nil {
		text += fmt.Sprintf(" (%.200s)", strings.Join(h.labels.names, ", "))
	}
	return text
}

// nameTasks gives each task an id of its own.
func nameTasks(drafts []*draft) {
	taken := make(map[string]bool, len(drafts))
	repeats := map[string]int{}
	for _, d := range drafts {
		if d.ID == "" {
			d.ID = d.Problem.name()
		}
		for id := d.ID; taken[d.ID]; {
			repeats[id]++
			d.ID = fmt.Sprintf("%s#%d", id, repeats[id]+1)
		}
		taken[d.ID] = true
	}
}

// findPassages looks for the passage in each problem that has no column for it. Text
// that every problem shares is a preamble, and no passage.
func findPassages(drafts []*draft) {
	found := make([]string, len(drafts))
	for i, d := range drafts {
		if found[i] = d.passage; d.passage == "" {
			found[i] = embeddedPassage(d.Problem.Text)
		}
	}
	if slices.ContainsFunc(found, func(passage string) bool { return passage != found[0] }) {
		for i, d := range drafts {
			d.passage = found[i]
		}
	}
}

// instruct puts an instruction first, where requests can share its tokens.
func (p *Problem) instruct(instruction string) {
	if instruction = strings.TrimSpace(instruction); instruction == "" {
		return
	}
	if p.EntryPoint != "" && strings.Contains(p.Text, "def "+p.EntryPoint) { // the text is run with the solution
		instruction = "# " + strings.ReplaceAll(instruction, "\n", "\n# ")
	}
	p.Preamble = instruction + "\n\n"
	p.Text = p.Preamble + p.Text
}
