package procedural

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"flowcanvas/actions"
	"flowcanvas/canvas"
	"flowcanvas/datasets"
	"flowcanvas/guide"
	"flowcanvas/operators"
	"flowcanvas/optimize"
)

const (
	menuOptions  = 4
	menuTrials   = 2 // of the worst, and as many of the best
	choiceTokens = 8
	// leastLoss gives a kind of task that lost no reward in this batch some chance of a turn.
	leastLoss = 0.05
)

// errNoOptions ends a search whose menus are used up.
var errNoOptions = errors.New("every route on the menu has been tried")

var number = regexp.MustCompile(`\d+`)

// choose draws a kind of task, by the reward that it lost, and has the refiner choose among
// new routes for it. A flaw is why the choice should be skipped.
func (s *state) choose(ctx context.Context) (_ guide.Edits, flaw, err error) {
	fresh, byKind := map[datasets.Kind][]optimize.Trial{}, s.byKind
	for _, t := range s.trials {
		fresh[t.Task.Problem.Kind] = append(fresh[t.Task.Problem.Kind], t)
	}
	maps.Copy(byKind, fresh)
	kinds := slices.Sorted(maps.Keys(byKind))
	menus, losses := make([][]route, len(kinds)), make([]float64, len(kinds))
	for i, kind := range kinds {
		if menus[i] = s.menu(kind, byKind[kind]); menus[i] != nil {
			for _, t := range byKind[kind] {
				losses[i] += leastLoss + 1 - t.Parts.Reward
			}
		}
	}
	if slices.Max(losses) == 0 {
		return guide.Edits{}, nil, errNoOptions
	}
	i := s.Pick(losses)
	kind, menu := kinds[i], menus[i]

	var b strings.Builder
	fmt.Fprintf(&b, "Episodes, worst first:\n%s\nWhich actions would do better on %s tasks?\n", s.trajectories(byKind[kind], menuTrials), kind)
	for n, r := range menu {
		fmt.Fprintf(&b, "%d. %s\n", n+1, r)
	}
	role := "You choose the actions that build a workflow. The operators:\n" + s.Catalogue() + "Reply with the number of one option."
	reply, err := s.Ask(ctx, optimize.Dialogue(role, "Which would answer a question?\n1. a plan alone\n2. a solver", "2", b.String()), choiceTokens)
	n, _ := strconv.Atoi(number.FindString(reply))
	if err != nil || n < 1 || n > len(menu) {
		return guide.Edits{}, fmt.Errorf("%s is not a number from 1 to %d", actions.Quote(reply), len(menu)), err
	}
	s.offered = append(s.offered, fmt.Sprint(kind, menu[n-1]))
	return reroute(s.head, menu[n-1], kind), nil, nil
}

// menu lists the first few routes near that of the kind's best trial that could earn a
// reward and that have not been chosen before.
func (s *state) menu(kind datasets.Kind, trials []optimize.Trial) (menu []route) {
	best := trials[0]
	for _, t := range trials {
		if t.Parts.Reward > best.Parts.Reward {
			best = t
		}
	}
	now := routeOf(best.Graph)
	for _, r := range s.neighbours(best.Graph) {
		r, ok := s.complete(r)
		if !ok || r.repeats() || slices.Contains(s.offered, fmt.Sprint(kind, r)) || slices.ContainsFunc(menu, func(m route) bool { return slices.Equal(m, r) }) ||
			slices.Equal(r, now) && !slices.ContainsFunc(trials, func(t optimize.Trial) bool { return !slices.Equal(routeOf(t.Graph), r) }) {
			continue
		}
		e := guide.Entry{Edits: reroute(s.head, r, kind)}
		graph, dropped, err := s.head.Apply(e.Edits, s.operators)
		if e.Graph = graph.Hash(); err == nil && dropped == nil && s.remembered(e) == nil {
			if menu = append(menu, r); len(menu) == menuOptions {
				break
			}
		}
	}
	return menu
}

// neighbours lists routes near a workflow's, the simplest first: each solver alone, the workflow
// itself, with another first solver or without one stage, each way to check that solver, and a vote.
func (s *state) neighbours(workflow canvas.Graph) (routes []route) {
	now, solvers := routeOf(workflow), s.Named(operators.Solver)
	for _, solver := range solvers {
		routes = append(routes, route{"add " + solver})
	}
	routes = append(routes, now)
	first := routes[0][0]
	if at := slices.IndexFunc(now, func(action string) bool { return slices.Contains(solvers, strings.TrimPrefix(action, "add ")) }); at >= 0 {
		first = now[at]
		for _, solver := range solvers {
			routes = append(routes, slices.Replace(slices.Clone(now), at, at+1, "add "+solver))
		}
	}
	for i := range now {
		routes = append(routes, slices.Delete(slices.Clone(now), i, i+1))
	}
	for _, structure := range []string{"if", "loop 3"} {
		for _, checker := range s.Named(operators.Checker) {
			for _, reviser := range s.Named(operators.Reviser) {
				routes = append(routes, route{first, structure + " " + checker + " " + reviser})
			}
		}
	}
	return append(routes, routeOf(s.Chain(s.Vote())))
}

// complete adds a formatter to a route if the reward's rules ask for more, and reports whether
// its workflow then passes their gate with no idle operator.
func (s *state) complete(r route) (route, bool) {
	endings := []route{nil}
	for _, formatter := range s.Named(operators.Formatter) {
		endings = append(endings, route{"add " + formatter})
	}
	for _, ending := range endings {
		whole := slices.Concat(r, ending)
		g, err := s.build(whole)
		if structure := s.Config.Rules.Structure(g, s.Library()); err == nil && structure.Gate && structure.CanFinish && s.Tidy(g).Size() == g.Size() {
			return whole, true
		}
	}
	return nil, false
}

func (s *state) build(r route) (g canvas.Graph, _ error) {
	for _, line := range r {
		action, err := actions.Parse(line, s.operators)
		if err == nil {
			g, _, err = g.Apply(action, s.Library())
		}
		if err != nil {
			return canvas.Graph{}, err
		}
	}
	return g, nil
}
