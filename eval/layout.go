package eval

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"
	"time"

	"flowcanvas/datasets"
)

// evaluation is a plan under way.
type evaluation struct {
	Plan
	tasks   []task
	sets    []group
	data    []Data
	rows    []*row
	started time.Time

	mu          sync.Mutex
	shapes      map[shapeKey]*shape
	done, total int
}

// task is one task of one set.
type task struct {
	*datasets.Task
	set     int
	passage string
	cluster uint64 // equal for tasks that share a passage or a text
}

// group is some of the tasks, by index.
type group struct {
	name  string
	tasks []int
}

// row is an entry and all that it has played.
type row struct {
	Entry
	subject bool // it is compared with the rows after it
	voter   bool // it is self-consistency
	matches *row // whose tokens a voter gets, if anyone's
	passes  map[Condition]*pass
}

// pass is one row under one condition.
type pass struct {
	row       *row
	condition Condition
	outcomes  [][]outcome // by task, then sample
	playing   sync.WaitGroup
}

func newEvaluation(p Plan) *evaluation {
	p.Samples, p.InFlight = max(p.Samples, 1), cmp.Or(p.InFlight, DefaultInFlight)
	e := &evaluation{Plan: p, shapes: map[shapeKey]*shape{}, started: time.Now()}
	for s, set := range p.Sets {
		g := group{name: setName(set)}
		for i, passage := range passages(set) {
			shared := set.Tasks[i].Problem
			if passage != "" {
				shared = datasets.Problem{Text: passage}
			}
			g.tasks = append(g.tasks, len(e.tasks))
			e.tasks = append(e.tasks, task{&set.Tasks[i], s, passage, shared.Digest()})
		}
		e.sets, e.data = append(e.sets, g), append(e.data, Data{g.name, len(g.tasks), set.Hash(), set.Sample, set.Note})
	}
	e.addRows()
	for _, r := range e.rows {
		r.passes = map[Condition]*pass{}
		for _, condition := range e.conditions() {
			if condition == Withheld && r.Kind == Alone {
				continue
			}
			outcomes := slices.Collect(slices.Chunk(make([]outcome, len(e.tasks)*e.Samples), e.Samples))
			r.passes[condition] = &pass{row: r, condition: condition, outcomes: outcomes}
			e.total += len(e.tasks) * e.Samples
		}
	}
	return e
}

// passages returns what each task has before "Question:". It is no passage, but an
// instruction, if it is short or if the whole set has the same.
func passages(set datasets.Set) []string {
	const shortest = 120
	found := make([]string, len(set.Tasks))
	for i, t := range set.Tasks {
		text := strings.TrimPrefix(t.Problem.Text, t.Problem.Preamble)
		if end := strings.LastIndex(text, "Question:"); end >= shortest {
			found[i] = strings.TrimSpace(text[:end])
		}
	}
	if !slices.ContainsFunc(found, func(passage string) bool { return passage != found[0] }) {
		clear(found)
	}
	return found
}

func setName(set datasets.Set) string {
	if set.Split == "" {
		return set.Name
	}
	return set.Name + ":" + string(set.Split)
}

// addRows puts the subjects first, then the baselines, then self-consistency.
func (e *evaluation) addRows() {
	add := func(r *row) {
		for name, n := r.Name, 2; e.row(r.Name) != nil; n++ {
			r.Name = fmt.Sprintf("%s (%d)", name, n)
		}
		if r.Library == nil {
			r.Library = e.Config.Engine.Library
		}
		if r.Kind == Alone || r.Library == nil {
			r.Library = baselineLibrary(0)
		}
		e.rows = append(e.rows, r)
	}
	onlyBaselines := !slices.ContainsFunc(e.Entries, func(entry Entry) bool { return entry.Kind != Alone })
	for _, entry := range e.Entries {
		if entry.Kind != Alone || onlyBaselines {
			add(&row{Entry: entry, subject: true})
		}
	}
	subjects := slices.Clone(e.rows)
	for _, entry := range e.Entries {
		if entry.Kind == Alone && !onlyBaselines {
			add(&row{Entry: entry})
		}
	}
	if !e.SelfConsistency {
		return
	}
	if e.SelfConsistencyTokens > 0 || len(subjects) == 0 {
		subjects = []*row{nil}
	}
	for _, subject := range subjects {
		r := &row{Entry: Entry{Name: SelfConsistency, Kind: Alone}, voter: true, matches: subject}
		if len(subjects) > 1 {
			r.Name += " for " + subject.Name
		}
		add(r)
	}
}

func (e *evaluation) row(name string) *row {
	for _, r := range e.rows {
		if r.Name == name {
			return r
		}
	}
	return nil
}

func (e *evaluation) conditions() []Condition {
	if e.Stress {
		return append([]Condition{Plain}, Conditions...)
	}
	return []Condition{Plain}
}

// passes lists every pass after those that it depends on.
func (e *evaluation) passes() (all []*pass) {
	for _, condition := range e.conditions() {
		for _, r := range e.rows {
			if p := r.passes[condition]; p != nil {
				all = append(all, p)
			}
		}
	}
	return all
}

// everything is the group of all tasks.
func (e *evaluation) everything() (all group) {
	for i := range e.tasks {
		all.tasks = append(all.tasks, i)
	}
	return all
}

// where returns the tasks of g that keep accepts.
func (g group) where(keep func(task int) bool) group {
	return group{g.name, slices.DeleteFunc(slices.Clone(g.tasks), func(i int) bool { return !keep(i) })}
}

// each yields the outcomes of g's tasks, with the index of the task.
func (p *pass) each(g group) iter.Seq2[int, *outcome] {
	return func(yield func(int, *outcome) bool) {
		for _, i := range g.tasks {
			for s := range p.outcomes[i] {
				if !yield(i, &p.outcomes[i][s]) {
					return
				}
			}
		}
	}
}

// rate averages a measure over all the episodes of g's tasks.
func (p *pass) rate(g group, measure func(*outcome) float64) float64 {
	sum, n := 0.0, 0.0
	for _, o := range p.each(g) {
		sum, n = sum+measure(o), n+1
	}
	return sum / max(n, 1)
}

// mean averages a measure over the episodes of g's tasks that met no outage.
func (p *pass) mean(g group, measure func(*outcome) float64) float64 {
	sum, n := 0.0, 0.0
	for _, o := range p.each(g) {
		if o.err == "" {
			sum, n = sum+measure(o), n+1
		}
	}
	return sum / max(n, 1)
}

// share counts a truth as 1.
func share(truth bool) float64 {
	if truth {
		return 1
	}
	return 0
}
