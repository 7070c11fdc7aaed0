package datasets

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/width"
)

// maxLabels bounds the classes of a task, all of which each prompt lists.
const maxLabels = 200

// labelSet is the classes of a task, found by any spelling that folds to the same.
type labelSet struct {
	names []string
	index map[string]string
}

// labelKey is the same for "Bug", "bug." and other ways to type one label.
func labelKey(name string) string { return strings.TrimRight(fold(width.Fold.String(name)), ".") }

func newLabelSet(names []string) labelSet {
	s := labelSet{index: map[string]string{}}
	for _, name := range names {
		if key := labelKey(name); s.index[key] == "" {
			s.names, s.index[key] = append(s.names, name), name
		}
	}
	s.names = slices.Clip(s.names)
	return s
}

// labelsIn returns the answers that the rows give, in alphabetical order and each in its commonest spelling.
func labelsIn(drafts []*draft) labelSet {
	uses := map[string]int{}
	var names []string
	for _, d := range drafts {
		if kind := d.Problem.Kind; kind != "" && kind != Label {
			continue
		}
		for _, name := range d.Gold.Answers {
			name = words(name)
			if uses[name]++; uses[name] == 1 {
				names = append(names, name)
			}
		}
	}
	slices.SortStableFunc(names, func(a, b string) int { return uses[b] - uses[a] })
	s := newLabelSet(names)
	slices.SortFunc(s.names, func(a, b string) int { return strings.Compare(strings.ToLower(a), strings.ToLower(b)) })
	return s
}

// settleLabel gives d its classes, and spells its answers as they do.
func (d *draft) settleLabel(labels labelSet) error {
	if len(d.Problem.Labels) > 1 {
		labels = newLabelSet(d.Problem.Labels)
	}
	if n := len(labels.names); n < 2 || n > maxLabels {
		return fmt.Errorf(`classification needs 2 to %d labels, from --labels or a row's "labels", and there are %d`, maxLabels, n)
	}
	d.Problem.Labels, d.Gold.Unanswerable = labels.names, false
	for i, given := range d.Gold.Answers {
		if d.Gold.Answers[i] = labels.index[labelKey(given)]; d.Gold.Answers[i] == "" {
			return fmt.Errorf("the label %.40q is not one of %.200s", given, strings.Join(labels.names, ", "))
		}
	}
	return nil
}
