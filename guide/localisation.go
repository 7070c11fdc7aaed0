package guide

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// Localisation counts the steps at which a designer was placed in a graph, and the failures.
type Localisation struct {
	Steps     int `json:"steps"`
	Unmatched int `json:"unmatched"` // it was placed nowhere
	Wrong     int `json:"wrong"`     // it was placed at another node than the step's label
}

// Add counts a step.
func (l *Localisation) Add(node, label string) {
	if l.Steps++; node == "" {
		l.Unmatched++
	} else if node != label {
		l.Wrong++
	}
}

func (l Localisation) String() string {
	percent := func(n int) float64 { return 100 * float64(n) / float64(max(l.Steps, 1)) }
	return fmt.Sprintf("%.1f%% of %d steps matched no node, and %.1f%% the wrong one", percent(l.Unmatched), l.Steps, percent(l.Wrong))
}

// Localise measures the graph on labelled steps, which are lines of JSON with an action in
// one-line form and the node that it leaves the designer at.
func (g Graph) Localise(labelled io.Reader) (l Localisation, _ error) {
	lines := json.NewDecoder(asUTF8(labelled))
	lines.DisallowUnknownFields()
	for {
		var step struct{ Action, Node string }
		err := lines.Decode(&step)
		if errors.Is(err, io.EOF) {
			return l, nil
		} else if _, exists := g.Node(step.Node); err == nil && !exists {
			err = fmt.Errorf("the graph has no node %.60q", step.Node)
		}
		if err != nil {
			return l, fmt.Errorf("step %d: %w", l.Steps+1, err)
		}
		l.Add(g.Locate(oneLine(step.Action)), step.Node)
	}
}
