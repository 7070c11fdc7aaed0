package canvas

import (
	"math/bits"

	"flowcanvas/operators"
)

// Effects says which parts of a graph can affect its answer.
type Effects struct {
	// Live holds the ids of the nodes that can, in order.
	Live []int
	// Checker is true if something acts on a checker's verdict on a solution.
	Checker bool
	// Format is true if every path ends with a formatted solution.
	Format bool
	// Control is true if a structure does more than a sequence of its nodes would:
	// two branches are merged, a verdict chooses what is written, or a loop builds
	// on its own earlier pass.
	Control bool
}

// Effects follows every path through a graph that has passed [Graph.Check],
// tracking which nodes each part of the value depends on. It uses only the
// operators' roles and what they read. A checker's own repairs are not counted.
func (g Graph) Effects(library operators.Library) Effects {
	var (
		steps    [MaxOperators]step
		checkers causes
		n        int
	)
	for node := range g.Nodes() {
		op, _ := library.Find(node.Operator)
		steps[n] = step{node, op.Role, op.Reads, 1 << n}
		if op.Role == operators.Checker {
			checkers |= 1 << n
		}
		n++
	}
	now, rest := paths{{}}, steps[:n]
	for _, stage := range g.Stages {
		now, rest = now.through(stage, rest[:len(stage.Nodes)]), rest[len(stage.Nodes):]
	}

	var live, format causes
	formatted := true
	for _, p := range now {
		live |= p.solution
		format = max(format, p.format)
		formatted = formatted && p.format != 0
	}
	if formatted {
		live |= format
	}
	effects := Effects{
		Live:    make([]int, 0, bits.OnesCount64(uint64(live&^control))),
		Checker: live&checkers != 0,
		Format:  formatted,
		Control: live&control != 0,
	}
	for _, s := range steps[:n] {
		if live&s.self != 0 {
			effects.Live = append(effects.Live, s.node.ID)
		}
	}
	return effects
}

// causes is a set with a bit for each node, in order, and one for control.
type causes uint64

// control marks what a structure has had a hand in.
const control causes = 1 << MaxOperators

type step struct {
	node  Node
	role  operators.Role
	reads operators.Part
	self  causes
}

// path stands for the value after some sequence of verdicts. It holds the causes of
// each part, with none for a part that is absent.
type path struct {
	notes, solution, critique causes
	candidates                causes // none unless at least two can differ
	format                    causes // the formatter that last touched this solution
	chosen                    causes // what steered the current stage this way
	verdict                   operators.Verdict
}

// paths holds one path for each way that later steps can behave, so there are never
// more than a few.
type paths []path

func (ps paths) with(p path) paths {
	for i := range ps {
		if q := &ps[i]; q.verdict == p.verdict && (q.solution == 0) == (p.solution == 0) &&
			(q.candidates == 0) == (p.candidates == 0) && (q.format == 0) == (p.format == 0) {
			*q = path{
				q.notes | p.notes, q.solution | p.solution, q.critique | p.critique,
				q.candidates | p.candidates, max(q.format, p.format), q.chosen | p.chosen, p.verdict,
			}
			return ps
		}
	}
	return append(ps, p)
}

func (ps paths) through(stage Stage, steps []step) (out paths) {
	switch stage.Kind {
	case Parallel:
		for _, p := range ps {
			out = p.parallel(steps, out)
		}
	case Conditional:
		// Equal branches that ignore the critique do the same whatever the verdict.
		moot := len(steps) == 3 && steps[1].reads&operators.Critique == 0 && steps[1].node.alike(steps[2].node)
		for _, p := range ps.after(steps[0]) {
			if !moot {
				p.choose()
			}
			switch {
			case p.verdict == operators.Failed || moot:
				out = p.after(steps[1], out)
			case len(steps) == 3:
				out = p.after(steps[2], out)
			default:
				out = out.with(p)
			}
		}
	case Loop:
		for range stage.Count {
			for _, s := range steps {
				next := ps.after(s)
				ps = next[:0]
				for _, p := range next {
					switch {
					case s.role != operators.Checker:
					case p.verdict == operators.Passed:
						out = out.with(p)
						continue
					default:
						p.choose()
					}
					ps = append(ps, p)
				}
			}
		}
		for _, p := range ps {
			out = out.with(p)
		}
	default:
		out = ps.after(steps[0])
	}
	for i := range out {
		out[i].chosen = 0
	}
	return out
}

// choose makes what the stage writes next depend on the latest verdict.
func (p *path) choose() {
	if p.critique != 0 {
		p.chosen |= p.critique | control
	}
}

func (ps paths) after(s step) (out paths) {
	for _, p := range ps {
		out = p.after(s, out)
	}
	return out
}

// after adds to out the paths that p becomes when s runs. It mirrors [Session.visit].
func (p path) after(s step, out paths) paths {
	switch written := p.writes(s); {
	case s.role == operators.Planner:
		p.notes = p.inputs(s)
	case s.role == operators.Checker && p.solution == 0: // nothing to check, so it cannot pass
		p.verdict, p.critique = operators.Failed, 0
	case s.role == operators.Checker:
		if p.chosen&s.self != 0 { // a loop earns nothing for checking again
			p.chosen = 0
		}
		p.verdict, p.critique = operators.Passed, p.inputs(s)
		out = out.with(p)
		p.verdict = operators.Failed
	case s.role == operators.Formatter && p.solution != 0: // it changes the form, not the answer
		p.format, p.candidates = s.self, 0
	case written != 0:
		p = path{notes: p.notes, solution: written, chosen: p.chosen}
	}
	return out.with(p)
}

// writes returns the causes of the new solution that s writes, if it writes one.
func (p path) writes(s step) causes {
	if s.role == operators.Solver ||
		s.role == operators.Reviser && p.solution != 0 && p.verdict != operators.Passed ||
		s.role == operators.Merger && p.candidates != 0 {
		return p.inputs(s)
	}
	return 0
}

// inputs returns the causes of whatever s produces.
func (p path) inputs(s step) (c causes) {
	if s.reads&operators.Notes != 0 {
		c |= p.notes
	}
	// A merger reads the solution only to pass a lone one through.
	if s.reads&operators.Solution != 0 && s.role != operators.Merger {
		c |= p.solution
	}
	if s.reads&operators.Critique != 0 && p.verdict == operators.Failed {
		c |= p.critique
	}
	if s.reads&operators.Candidates != 0 {
		c |= p.candidates
	}
	if c&s.self != 0 { // only a loop feeds a node its own work
		c |= control
	}
	return c | s.self | p.chosen
}

// parallel adds to out the paths that p becomes in a parallel stage. It mirrors [Session.parallel].
func (p path) parallel(steps []step, out paths) paths {
	var candidates causes
	lead, written := -1, 0
	for i, s := range steps {
		if c := p.writes(s); c != 0 {
			candidates |= c
			written++
		} else {
			candidates |= p.solution // the branch hands on what it was given
		}
		if lead < 0 && writes(s.role) && (p.solution != 0 || s.role == operators.Solver) {
			lead = i
		}
	}
	switch {
	case written >= 2:
		candidates |= control
	case written == 0 || p.solution == 0:
		candidates = 0
	}
	for _, q := range p.after(steps[max(lead, 0)], nil) {
		q.candidates = candidates
		out = out.with(q)
	}
	return out
}
