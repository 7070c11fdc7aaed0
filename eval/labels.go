package eval

import (
	"slices"

	"flowcanvas/datasets"
)

// Labels is how a candidate classified.
type Labels struct {
	// MacroF1 is the mean F1 of the classes that were expected or given at least once.
	MacroF1 float64 `json:"macro_f1"`
	Classes []Class `json:"classes"`
}

// Class is a row of the confusion table: the episodes whose right label it is.
type Class struct {
	Label     string  `json:"label"`
	Precision float64 `json:"precision"`
	Recall    float64 `json:"recall"`
	F1        float64 `json:"f1"`
	// Given counts the labels given instead or rightly. Replies with none, and outages, are under "".
	Given map[string]int `json:"given"`
}

func (e *evaluation) labels(p *pass, g group) *Labels {
	var result Labels
	index, given := map[string]int{}, map[string]int{}
	class := func(label string) Class {
		if _, known := index[label]; !known {
			index[label] = len(result.Classes)
			result.Classes = append(result.Classes, Class{Label: label, Given: map[string]int{}})
		}
		return result.Classes[index[label]]
	}
	var listed []string
	for i, o := range p.each(g) {
		t := e.tasks[i]
		if t.Problem.Kind != datasets.Label || len(t.Gold.Answers) == 0 {
			continue
		}
		if !slices.Equal(listed, t.Problem.Labels) {
			listed = t.Problem.Labels
			for _, label := range listed {
				class(label)
			}
		}
		got, want := o.answer, t.Gold.Answers[0]
		if !slices.Contains(listed, got) {
			got = ""
		}
		if o.score == 1 && got != "" { // it may be any of several right labels
			want = got
		} else if j := slices.IndexFunc(listed, func(label string) bool { return t.Problem.Match(label, want) == 1 }); j >= 0 {
			want = listed[j]
		}
		class(want).Given[got]++
		given[got]++
	}
	seen := 0.0
	for i := range result.Classes {
		c, expected := &result.Classes[i], 0
		for _, n := range c.Given {
			expected += n
		}
		if right := float64(c.Given[c.Label]); right > 0 {
			c.Precision, c.Recall, c.F1 = right/float64(given[c.Label]), right/float64(expected), 2*right/float64(given[c.Label]+expected)
		}
		result.MacroF1, seen = result.MacroF1+c.F1, seen+share(expected+given[c.Label] > 0)
	}
	if seen == 0 {
		return nil
	}
	result.MacroF1 /= seen
	return &result
}
