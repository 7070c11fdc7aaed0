package eval

import (
	"cmp"
	"maps"
	"slices"

	"flowcanvas/datasets"
	"flowcanvas/eval/stats"
	"flowcanvas/reward"
)

// maxParts is where a split by source stops being a summary.
const maxParts = 32

// Result is how a candidate did on some tasks. Rates and costs are means per episode.
type Result struct {
	Name  string `json:"name"`
	Tasks int    `json:"tasks"`
	// Score leaves out the questions that have no answer, since always abstaining would win them.
	Score          float64    `json:"score"`
	ScoreCI        [2]float64 `json:"score_ci"` // 95%
	GateRate       *float64   `json:"gate_rate,omitempty"`
	Errors         int        `json:"errors"` // episodes
	ErrorCauses    []Count    `json:"error_causes,omitempty"`
	Calls          float64    `json:"executor_calls"`
	Tokens         float64    `json:"executor_tokens"`
	DesignerTokens float64    `json:"designer_tokens"`
	Episodes       int        `json:"episodes"` // tasks times samples
	Workflows      []Count    `json:"workflows,omitempty"`

	Phrases    *Phrases    `json:"qa,omitempty"`
	Abstention *Abstention `json:"abstention,omitempty"`
	Labels     *Labels     `json:"labels,omitempty"`
	PassAtK    []PassAtK   `json:"pass_at_k,omitempty"`

	// Parts splits the result by set or, within a lone set, by source and kind of task.
	Parts   []Result `json:"parts,omitempty"`
	SetMean *Score   `json:"set_mean,omitempty"` // of several sets' scores, each weighing the same
	*Details
}

// Score is a mean score and its 95% interval.
type Score struct {
	Tasks   int        `json:"tasks"`
	Score   float64    `json:"score"`
	ScoreCI [2]float64 `json:"score_ci"`
}

// Count is how often a text came up.
type Count struct {
	Text  string `json:"text"`
	Count int    `json:"count"`
}

// Phrases are the scores on the answerable questions whose answer is a phrase.
type Phrases struct {
	Tasks int     `json:"tasks"`
	F1    float64 `json:"f1"`
	Exact float64 `json:"exact_match"`
}

// Abstention is how often a candidate said that there is no answer, where it was allowed to.
type Abstention struct {
	Unanswerable int      `json:"unanswerable"` // tasks
	Rightly      *float64 `json:"abstained_on_unanswerable"`
	Answerable   int      `json:"answerable"`
	Wrongly      *float64 `json:"abstained_on_answerable"`
}

// PassAtK is the chance that at least one of K samples of a task is wholly right.
type PassAtK struct {
	K    int     `json:"k"`
	Rate float64 `json:"rate"`
}

// result describes a row's plain pass.
func (e *evaluation) result(r *row) Result {
	p, all := r.passes[Plain], e.everything()
	all.name = r.Name
	result := e.summarise(p, all)
	for _, part := range e.parts() {
		result.Parts = append(result.Parts, e.summarise(p, part))
	}
	if len(e.sets) > 1 {
		result.SetMean, result.Labels = new(e.score(p, e.sets...)), nil // each set has its own classes
	}
	result.Details = e.details(r, result)
	return result
}

func (e *evaluation) parts() (parts []group) {
	if len(e.sets) > 1 {
		return e.sets
	}
	byName := map[string][]int{}
	for i, t := range e.tasks {
		name := t.Source + " " + string(t.Problem.Kind)
		byName[name] = append(byName[name], i)
	}
	if len(byName) < 2 || len(byName) > maxParts {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		parts = append(parts, group{name, byName[name]})
	}
	return parts
}

func (e *evaluation) summarise(p *pass, g group) Result {
	score := e.score(p, g)
	r := Result{Name: g.name, Tasks: len(g.tasks), Score: score.Score, ScoreCI: score.ScoreCI, Episodes: len(g.tasks) * e.Samples}
	causes, workflows := map[string]int{}, map[string]int{}
	for _, o := range p.each(g) {
		if o.err != "" {
			r.Errors++
			causes[o.err]++
		} else {
			workflows[o.shape.dsl]++
		}
	}
	r.ErrorCauses = commonest(causes)
	r.Calls = p.rate(g, func(o *outcome) float64 { return float64(o.cost.Calls) })
	r.Tokens = p.rate(g, tokens)
	r.DesignerTokens = p.rate(g, func(o *outcome) float64 { return float64(o.designerTokens) })
	if p.row.Kind != Alone {
		r.GateRate, r.Workflows = new(p.rate(g, func(o *outcome) float64 { return share(o.gate) })), commonest(workflows)
	}
	r.Phrases, r.Abstention, r.Labels, r.PassAtK = e.phrases(p, g), e.abstention(p, g), e.labels(p, g), e.passAtK(p, g)
	return r
}

// scored is the tasks of g that count towards a score.
func (e *evaluation) scored(g group) group {
	return g.where(func(i int) bool { return !e.tasks[i].Gold.Unanswerable })
}

// observe measures each task that counts, and returns a list for each group.
func (e *evaluation) observe(groups []group, measure func(task int) float64) (sets [][]stats.Observation, tasks int) {
	for _, g := range groups {
		var set []stats.Observation
		for _, i := range e.scored(g).tasks {
			set = append(set, stats.Observation{Value: measure(i), Cluster: e.tasks[i].cluster})
		}
		sets, tasks = append(sets, set), tasks+len(set)
	}
	return sets, tasks
}

// score is the unweighted mean of the groups' scores.
func (e *evaluation) score(p *pass, groups ...group) Score {
	sets, tasks := e.observe(groups, func(i int) float64 { return p.taskScore(i, 0) })
	estimate := stats.Score(sets...)
	return Score{tasks, estimate.Mean, estimate.Interval}
}

// taskScore is the mean of a task's samples, with outage standing in for any that met one.
func (p *pass) taskScore(task int, outage float64) float64 {
	return p.rate(group{tasks: []int{task}}, func(o *outcome) float64 { return o.score + outage*share(o.err != "") })
}

func (e *evaluation) phrases(p *pass, g group) *Phrases {
	if g = e.scored(g).where(func(i int) bool { return e.tasks[i].Problem.Kind == datasets.QA }); len(g.tasks) == 0 {
		return nil
	}
	return &Phrases{len(g.tasks), p.rate(g, func(o *outcome) float64 { return o.score }), p.rate(g, func(o *outcome) float64 { return share(o.exact) })}
}

func (e *evaluation) abstention(p *pass, g group) *Abstention {
	measure := func(g group) (int, *float64) {
		if len(g.tasks) == 0 {
			return 0, nil
		}
		return len(g.tasks), new(p.rate(g, func(o *outcome) float64 { return share(o.abstained) }))
	}
	var a Abstention
	a.Unanswerable, a.Rightly = measure(g.where(func(i int) bool { return e.tasks[i].Gold.Unanswerable }))
	a.Answerable, a.Wrongly = measure(e.scored(g).where(func(i int) bool { return e.tasks[i].Problem.MayAbstain }))
	if a.Unanswerable+a.Answerable == 0 {
		return nil
	}
	return &a
}

func (e *evaluation) passAtK(p *pass, g group) (rates []PassAtK) {
	if g = e.scored(g); e.Samples == 1 || len(g.tasks) == 0 {
		return nil
	}
	for _, k := range []int{1, 2, 5, 10, 20, 50, 100, 200, 500} {
		if k < e.Samples {
			rates = append(rates, PassAtK{K: k})
		}
	}
	rates = append(rates, PassAtK{K: e.Samples})
	for _, i := range g.tasks {
		right := 0
		for _, o := range p.outcomes[i] {
			if o.score == 1 {
				right++
			}
		}
		for j := range rates {
			rates[j].Rate += reward.PassAtK(e.Samples, right, rates[j].K)
		}
	}
	for j := range rates {
		rates[j].Rate /= float64(len(g.tasks))
	}
	return rates
}

func commonest(counts map[string]int) (top []Count) {
	const keep = 5
	for text, n := range counts {
		top = append(top, Count{text, n})
	}
	slices.SortFunc(top, func(a, b Count) int { return cmp.Or(b.Count-a.Count, cmp.Compare(a.Text, b.Text)) })
	return top[:min(len(top), keep)]
}
