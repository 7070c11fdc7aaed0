// Package procedural evolves the procedural graph that guides a frozen designer
// (arXiv 2609.09153). Package guide holds the graph and gives the advice.
//
// Each round plays a batch of training tasks, asks the refiner for edits, checks that they
// leave a valid graph, and commits it if it does at least as well on the validation tasks.
// What was refused goes into a memory that the refiner reads, and is not validated again.
//
// The refiner sees scores but no answer, right or wrong, so it has none to copy into the advice.
package procedural

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"flowcanvas/canvas"
	"flowcanvas/datasets"
	"flowcanvas/env"
	"flowcanvas/executor"
	"flowcanvas/guide"
	"flowcanvas/operators"
	"flowcanvas/optimize"
	"flowcanvas/policy"
)

// Mode says which graph a search starts from, and how long it goes on.
type Mode string

// The paper's five modes.
const (
	ExpertFixed    Mode = "expert-fixed"
	ExpertOnce     Mode = "expert-once"
	ExpertEvolve   Mode = "expert-evolve"
	SkeletonOnce   Mode = "skeleton-once"
	SkeletonEvolve Mode = "skeleton-evolve"
)

// Modes lists them all.
var Modes = []Mode{ExpertFixed, ExpertOnce, ExpertEvolve, SkeletonOnce, SkeletonEvolve}

// FromSkeleton reports whether the mode starts with no knowledge.
func (m Mode) FromSkeleton() bool { return m == SkeletonOnce || m == SkeletonEvolve }

// ends reports whether the mode is done after so many refinements were put to the gate.
func (m Mode) ends(refinements int) bool {
	return m == ExpertFixed || refinements > 0 && (m == ExpertOnce || m == SkeletonOnce)
}

// Designer is the frozen policy that is guided.
type Designer struct {
	In   func(*env.Env, executor.Executor) policy.Policy // a remote designer calls that executor
	Save func(dir string) (policy.Manifest, error)       // writes its own files, if it has any
}

// Search is the method and its settings.
type Search struct {
	Designer Designer
	Mode     Mode
	Expert   *guide.Graph // nil for the built-in one
	Guide    guide.Settings
	Batch    int // training tasks in a round
	// Menu has the refiner choose among valid edits, for a model too small to write them.
	Menu bool
}

// state is a search under way.
type state struct {
	Search
	*optimize.Run
	store     guide.Store
	operators []string
	head      guide.Graph
	history   []guide.Entry
	stored    int                                // the entries that the store had at the start
	offered   []string                           // the routes that the refiner has chosen from a menu
	trials    []optimize.Trial                   // the latest batch
	byKind    map[datasets.Kind][]optimize.Trial // the latest of each kind, for menus
	report    Report
}

// Run is an [optimize.Method].
func (search Search) Run(ctx context.Context, r *optimize.Run) error {
	r.AcceptTies = true
	s := &state{Search: search, Run: r, store: guide.Store(r.Dir.Path("")), operators: canvas.Names(r.Library())}
	s.byKind = map[datasets.Kind][]optimize.Trial{}
	if err := s.begin(ctx); err != nil {
		return err
	}
	for refinements := 0; !s.Mode.ends(refinements); {
		entry, err := s.round(ctx)
		if err = cmp.Or(s.record(entry), err); errors.Is(err, errNoOptions) {
			return nil
		} else if err != nil {
			return err
		}
		if entry.Reward != nil {
			refinements++
		}
	}
	return nil
}

// Resumable returns a search's history without its rollbacks, or an error if going on would undo one.
func Resumable(store guide.Store) (rounds []guide.Entry, _ error) {
	history, err := store.History()
	var head, committed string
	for _, e := range history {
		if e.Verdict.MovesHead() {
			head = e.Graph
		}
		if e.Verdict != guide.RolledBack {
			rounds, committed = append(rounds, e), head
		}
	}
	if head != committed {
		return nil, fmt.Errorf("this search was rolled back; to resume it, first roll it to %s again, or start another from its head with --graph %s", committed, store)
	}
	return rounds, err
}

// begin scores the starting graph, and then the controls.
func (s *state) begin(ctx context.Context) error {
	stored, err := Resumable(s.store)
	if s.stored = len(stored); err != nil {
		return err
	}
	switch {
	case s.Mode.FromSkeleton():
		s.head = guide.Skeleton()
	case s.Expert != nil:
		s.head = *s.Expert
	default:
		if s.head = guide.Expert(); s.head.Check(s.operators) != nil { // the same plan, with the operators on offer
			if s.head, err = FromWorkflow(s.Chain(s.First(operators.Solver), s.Repair(), s.First(operators.Formatter)), s.operators); err != nil {
				return err
			}
		}
	}
	if err := s.head.Check(s.operators); err != nil {
		return fmt.Errorf("the starting graph: %w", err)
	}
	entry := guide.Entry{Verdict: guide.Started, Graph: s.head.Hash()}
	if err := s.validate(ctx, s.head, &entry); err != nil {
		return err
	}
	if err := s.record(entry); err != nil {
		return err
	}
	return s.measureControls(ctx)
}

// round makes one attempt at a better graph. It gives no verdict if it was cut short.
func (s *state) round(ctx context.Context) (e guide.Entry, err error) {
	e = guide.Entry{Round: len(s.history), Parent: s.head.Hash(), ParentReward: new(s.Best().Reward)}
	spent := s.Spent()
	if s.history[len(s.history)-1].Reward != nil { // after a skipped proposal, the last batch serves again
		if s.trials, err = s.Try(ctx, s.candidate(&s.head), s.Run.Batch(s.Search.Batch)); err != nil {
			return e, err
		}
	}
	e.Cost.Training, spent = s.Spent()-spent, s.Spent()

	refine := s.write
	if s.Menu {
		refine = s.choose
	}
	var flaw error
	if e.Edits, flaw, err = refine(ctx); err != nil {
		return e, err
	}
	e.Cost.Refiner = s.Spent() - spent

	var graph guide.Graph
	if flaw == nil {
		graph, e.Dropped, flaw = s.head.Apply(e.Edits, s.operators)
	}
	if flaw != nil {
		e.Verdict, e.Reason = guide.Malformed, flaw.Error()
		return e, s.Skip(flaw)
	}
	e.Graph = graph.Hash()
	if flaw = s.remembered(e); flaw != nil {
		e.Verdict, e.Reason = guide.Repeated, flaw.Error()
		return e, errors.Join(s.store.Put(graph), s.Skip(flaw))
	}
	err = s.validate(ctx, graph, &e)
	return e, err
}

// remembered reports an error if a graph has been validated, or the edits that made it refused.
func (s *state) remembered(e guide.Entry) error {
	for _, past := range s.history {
		switch {
		case past.Reward == nil:
		case past.Graph == e.Graph && e.Graph == e.Parent:
			return errors.New("the edits change nothing")
		case past.Graph == e.Graph:
			return fmt.Errorf("this graph was validated in round %d", past.Round)
		case past.Verdict == guide.Rejected && optimize.Digest(past.Edits) == optimize.Digest(e.Edits):
			return fmt.Errorf("these edits were refused in round %d", past.Round)
		}
	}
	return nil
}

// validate puts a graph to the gate, and completes its entry.
func (s *state) validate(ctx context.Context, graph guide.Graph, e *guide.Entry) error {
	c, spent := s.candidate(&graph), s.Spent()
	c.Parent, c.Change = s.Best().Number, e.Edits.String()
	scored, err := s.Validate(ctx, c)
	if scored.Episodes == nil {
		return err
	}
	e.Reward, e.Cost.Validation = &scored.Reward, s.Spent()-spent
	if !scored.Accepted {
		e.Verdict, e.Reason = guide.Rejected, "it did worse on the validation tasks"
		if *e.Reward >= *e.ParentReward {
			e.Reason = "its gain could be chance"
		}
		return errors.Join(s.store.Put(graph), err)
	}
	if s.head = graph; e.Verdict == "" {
		e.Verdict = guide.Committed
	}
	s.report.observe(graph, scored, e.Cost.Validation)
	return errors.Join(s.store.Put(graph), err)
}

// record adds a round's cost to the report, and its verdict, if it has one, to the history. A
// resumed search writes only what is new.
func (s *state) record(e guide.Entry) error {
	if s.report.charge(e.Cost); e.Verdict != "" {
		if s.history = append(s.history, e); len(s.history) > s.stored {
			if err := s.store.Append(e); err != nil {
				return err
			}
		}
	}
	return s.saveReport()
}

// candidate is the designer with a graph or, for nil, with the control's advice.
func (s *state) candidate(graph *guide.Graph) optimize.Candidate {
	advisor := guide.New(graph, s.Guide, s.Config.Engine.Executor)
	version := advisor.Version()
	if graph != nil {
		graph = new(*graph) // the head moves on
	}
	return optimize.Candidate{
		Key: version, Name: "graph " + version, Policy: s.Designer.In(s.Env.WithAdvisor(advisor), s.Config.Engine.Executor),
		Save: func(dir string) (policy.Manifest, error) {
			manifest, err := s.Designer.Save(dir)
			if err != nil {
				return manifest, err
			}
			return policy.SaveGuided(dir, manifest, graph, s.Guide)
		},
	}
}
