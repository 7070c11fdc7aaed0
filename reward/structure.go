package reward

import (
	"flowcanvas/canvas"
	"flowcanvas/operators"
)

// The names in [Structure.Missing], in the order that they appear there.
const (
	NeedSolver  = "solver" // no term of S, but finishing takes one
	NeedChecker = "checker"
	NeedFormat  = "format"
	NeedSize    = "size"
	NeedControl = "control"
)

// Structure is the verdict on a graph's shape. The reward, the hints and the
// finish check all come from it.
type Structure struct {
	S         float64  `json:"s"`
	Gate      bool     `json:"gate"`       // S reaches the threshold
	CanFinish bool     `json:"can_finish"` // finish would be accepted
	Missing   []string `json:"missing"`    // what is absent and has a weight
	Live      int      `json:"live"`       // operators that can affect the answer
	Operators int      `json:"operators"`
}

// Structure judges a graph that has passed [canvas.Graph.Check].
func (r Rules) Structure(g canvas.Graph, library operators.Library) Structure {
	effects := g.Effects(library)
	s := Structure{S: 1, Live: len(effects.Live), Operators: g.Size()}
	has := func(role operators.Role) bool {
		for node := range g.Nodes() {
			if op, _ := library.Find(node.Operator); op.Role == role {
				return true
			}
		}
		return false
	}
	size := s.Live
	if r.Presence {
		size = s.Operators
		effects = canvas.Effects{Checker: has(operators.Checker), Format: has(operators.Formatter)}
		for _, stage := range g.Stages {
			effects.Control = effects.Control || stage.Kind != canvas.Single
		}
	}
	solver := has(operators.Solver)
	if !solver {
		s.Missing = append(s.Missing, NeedSolver)
	}
	for _, term := range [...]struct {
		name   string
		weight float64
		earned bool
	}{
		{NeedChecker, r.Weights.Checker, effects.Checker},
		{NeedFormat, r.Weights.Format, effects.Format},
		{NeedSize, r.Weights.Size, size >= r.Size},
		{NeedControl, r.Weights.Control, effects.Control},
	} {
		if !term.earned && term.weight > 0 {
			s.S -= term.weight
			s.Missing = append(s.Missing, term.name)
		}
	}
	s.S = max(round(s.S), 0)
	s.Gate = s.S >= r.Threshold
	s.CanFinish = solver && (s.Gate || !r.StrictFinish)
	return s
}
