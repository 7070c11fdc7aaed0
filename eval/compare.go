package eval

import (
	"fmt"
	"slices"

	"flowcanvas/eval/stats"
	"flowcanvas/eval/stress"
)

// Verdict is what a difference shows.
type Verdict string

// The verdicts. A difference is inconclusive if its interval holds zero, or would
// had the episodes that met an outage gone another way.
const (
	Better       Verdict = "better"
	Worse        Verdict = "worse"
	Inconclusive Verdict = "inconclusive"
)

// Difference is one score less another, paired task by task.
type Difference struct {
	Tasks      int        `json:"tasks"`
	Difference float64    `json:"difference"`
	CI         [2]float64 `json:"difference_ci"` // 95%
	Verdict    Verdict    `json:"verdict"`
	Wins       int        `json:"wins"` // tasks on which the first scored more
	Losses     int        `json:"losses"`
	// TokenRatio is the first's executor tokens over the second's, if that used any.
	TokenRatio *float64 `json:"token_ratio"`
}

// Comparison is one candidate against another.
type Comparison struct {
	Name    string `json:"name"`
	Against string `json:"against"`
	Difference
	Parts   []PartDifference `json:"parts,omitempty"`    // for each set, if there are several
	SetMean *Difference      `json:"set_mean,omitempty"` // with each set weighing the same
}

// PartDifference is a comparison on one set.
type PartDifference struct {
	Name string `json:"name"`
	Difference
}

// Stressed is a candidate's score under a condition, against its own plain score.
type Stressed struct {
	Detail string  `json:"detail"` // what was done
	Score  float64 `json:"score"`
	Errors int     `json:"errors"`
	Difference
}

// comparisons pairs each subject with each later row, but for another's self-consistency.
func (e *evaluation) comparisons() []Comparison {
	all, alone := []Comparison{}, e.bestAlone()
	for i, a := range e.rows {
		for _, b := range e.rows[i+1:] {
			if a.subject && (b.matches == nil || b.matches == a) {
				all = append(all, e.compare(a, b))
			}
		}
		if alone != nil && a.Kind != Alone {
			all = append(all, e.compare(a, alone))
		}
	}
	return all
}

// bestAlone is made of direct's or cot's episodes, whichever scored more on each set. Beating
// each on the mean of sets is easier than beating it. It is nil unless each is ahead somewhere.
func (e *evaluation) bestAlone() *row {
	find := func(name string) int {
		return slices.IndexFunc(e.rows, func(r *row) bool { return r.Kind == Alone && r.Name == name })
	}
	directRow, cotRow := find("direct"), find("cot")
	if directRow < 0 || cotRow < 0 {
		return nil
	}
	direct, cot := e.rows[directRow].passes[Plain], e.rows[cotRow].passes[Plain]
	best := &pass{outcomes: slices.Clone(direct.outcomes)}
	var directLeads, cotLeads bool
	for _, set := range e.sets {
		switch lead := e.score(cot, set).Score - e.score(direct, set).Score; {
		case lead < 0:
			directLeads = true
		case lead > 0:
			cotLeads = true
			for _, i := range set.tasks {
				best.outcomes[i] = cot.outcomes[i]
			}
		}
	}
	if !directLeads || !cotLeads {
		return nil
	}
	return &row{Entry: Entry{Name: "the better of direct and cot"}, passes: map[Condition]*pass{Plain: best}}
}

func (e *evaluation) compare(first, second *row) Comparison {
	a, b := first.passes[Plain], second.passes[Plain]
	c := Comparison{Name: first.Name, Against: second.Name, Difference: e.difference(a, b, e.everything())}
	if len(e.sets) > 1 {
		c.SetMean = new(e.difference(a, b, e.sets...))
		for _, set := range e.sets {
			c.Parts = append(c.Parts, PartDifference{set.name, e.difference(a, b, set)})
		}
	}
	return c
}

// difference is the unweighted mean over the groups of a's score less b's.
func (e *evaluation) difference(a, b *pass, groups ...group) Difference {
	// observe gives each side's outages the score named.
	observe := func(outageA, outageB float64) [][]stats.Observation {
		sets, _ := e.observe(groups, func(i int) float64 { return a.taskScore(i, outageA) - b.taskScore(i, outageB) })
		return sets
	}
	sets := observe(0, 0)
	estimate := stats.Difference(sets...)
	d := Difference{Difference: estimate.Mean, CI: estimate.Interval, Verdict: Inconclusive}
	for _, set := range sets {
		for _, o := range set {
			d.Tasks, d.Wins, d.Losses = d.Tasks+1, d.Wins+int(share(o.Value > 0)), d.Losses+int(share(o.Value < 0))
		}
	}
	switch {
	case d.CI[0] > 0 && stats.Difference(observe(0, 1)...).Interval[0] > 0:
		d.Verdict = Better
	case d.CI[1] < 0 && stats.Difference(observe(1, 0)...).Interval[1] < 0:
		d.Verdict = Worse
	}
	var tokensA, tokensB float64
	for _, g := range groups {
		tokensA, tokensB = tokensA+a.mean(g, tokens), tokensB+b.mean(g, tokens)
	}
	if tokensB > 0 {
		d.TokenRatio = new(tokensA / tokensB)
	}
	return d
}

func tokens(o *outcome) float64 { return float64(o.cost.Tokens) }

// robustness has every condition, with nil for one that was not measured.
func (e *evaluation) robustness(r *row) map[Condition]*Stressed {
	measured, all := map[Condition]*Stressed{}, e.everything()
	for _, condition := range Conditions {
		p := r.passes[condition]
		if measured[condition] = nil; p == nil || condition == Withheld && p.outcomes[0][0].setting.Withheld == "" {
			continue
		}
		summary := e.summarise(p, all)
		measured[condition] = &Stressed{e.detail(p), summary.Score, summary.Errors, e.difference(p, r.passes[Plain], all)}
	}
	return measured
}

func (e *evaluation) detail(p *pass) string {
	switch p.condition {
	case Paraphrased:
		reworded := e.everything().where(func(i int) bool { return p.outcomes[i][0].err == "" && !p.outcomes[i][0].reframed })
		return fmt.Sprintf("%d of %d questions reworded, the rest reframed", len(reworded.tasks), len(e.tasks))
	case Distracted:
		return "unrelated passages before each task"
	case Failing:
		return fmt.Sprintf("%.0f%% of calls return nothing", 100*stress.FailureRate)
	case Withheld:
		return "without " + p.outcomes[0][0].setting.Withheld
	}
	return "a quarter of each reply's token limit"
}
