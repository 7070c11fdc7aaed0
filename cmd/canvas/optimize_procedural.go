package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/urfave/cli/v2"

	"flowcanvas/canvas"
	"flowcanvas/executor"
	"flowcanvas/guide"
	"flowcanvas/internal/rundir"
	"flowcanvas/optimize"
	"flowcanvas/optimize/procedural"
	"flowcanvas/policy"
)

// evolution is the state of the procedural method.
type evolution struct {
	*optimization
	guideOptions
	search          procedural.Search
	policy, refiner string
	frozen          policy.Saved
}

func (o *optimization) procedural() method {
	e := &evolution{optimization: o, guideOptions: newGuideOptions(), refiner: "auto", search: procedural.Search{Mode: procedural.ExpertEvolve, Batch: 12}}
	return method{
		uses: slices.Concat(proposing, designing, []string{"no-feedback"}), check: e.check, build: e.build, conclude: e.conclude,
		flags: append(e.guideFlags("the expert graph: a `FILE`, or a search's folder (default: --workflow's steps, or a built-in graph)"),
			floatFlag(guidance, &e.Weight, "advice-weight", "how far a local designer leans towards a recommended action, in nats"),
			stringFlag(guidance, (*string)(&e.search.Mode), "mode", fmt.Sprint("one of ", procedural.Modes)),
			stringFlag(guidance, &e.policy, "policy", "the designer to guide: a trained one's `DIR`, ollama:MODEL or openai:MODEL (default: --designer, after a warm start)"),
			stringFlag(guidance, &e.refiner, "refiner", "json has the optimizer write edits, and menu has it choose one; auto means menu for a model in this process"),
			intFlag(guidance, &e.search.Batch, "round-tasks", "training tasks in a round"),
		),
	}
}

func (e *evolution) check(c *cli.Context) (err error) {
	switch {
	case !slices.Contains(procedural.Modes, e.search.Mode):
		return usagef("mode must be one of %v", procedural.Modes)
	case !slices.Contains([]string{"auto", "json", "menu"}, e.refiner):
		return usagef("refiner must be auto, json or menu")
	case e.search.Batch < 1:
		return usagef("round-tasks must be at least 1")
	case e.path != "" && e.workflow != "":
		return usagef("give --graph or --workflow, not both")
	case e.search.Mode.FromSkeleton() && e.path+e.workflow != "":
		return usagef("--mode %s starts from nothing, so it takes no --graph or --workflow", e.search.Mode)
	}
	if e.resume != "" { // the folder has its own copies, and the originals may have changed
		if history, err := procedural.Resumable(guide.Store(e.resume)); err != nil {
			return err
		} else if len(history) > 0 && e.path != "" {
			e.path = guide.Store(e.resume).GraphPath(history[0].Graph)
		}
		if exists(filepath.Join(e.resume, policy.ManifestFile)) && !executor.IsRemote(e.policy) {
			e.frozen, err = policy.Find(e.resume, e.card)
		}
	}
	if err == nil && e.frozen.Dir == "" {
		err = e.findDesigner(c)
	}
	if err != nil {
		return err
	}
	if e.workflow != "" {
		e.graph = new(guide.Graph)
		if *e.graph, err = procedural.FromWorkflow(e.start, canvas.Names(e.library)); err != nil {
			return usagef("--workflow: %w", err)
		}
	}
	if executor.IsRemote(e.frozen.Base) {
		e.otherExecutors, e.policyCalls = append(e.otherExecutors, e.frozen.Base), []string{e.frozen.Base}
	}
	if e.Model != "" {
		e.policyCalls = append(e.policyCalls, absoluteSpec(e.Model))
	}
	return e.checkGuide(e.options)
}

// findDesigner keeps how a saved designer writes, but the rules and the operators are the search's.
func (e *evolution) findDesigner(c *cli.Context) (err error) {
	switch e.policy = absolute(e.policy); {
	case e.policy == "":
		e.frozen.Base = e.designer
	case executor.IsRemote(e.policy):
		e.frozen.Base = e.policy
		return asUsage(executor.CheckSpec(e.policy))
	default:
		if e.frozen, err = policy.Find(e.policy, e.card); err != nil {
			return err
		} else if !e.frozen.Local() || e.frozen.Kind != policy.DesignerKind && e.frozen.Kind != policy.GuidedKind {
			return usagef("--policy %s holds no local designer to guide", e.policy)
		}
		if e.resume == "" { // or else they are among the saved settings
			saved := e.override(c, e.frozen.Card)
			e.card.Style, e.card.Precision = saved.Style, saved.Precision
			replace(c, "designer", &e.frozen.Base, e.designer)
			e.designer = e.frozen.Base
		}
		e.frozen.Base = e.designer
	}
	return nil
}

func (e *evolution) build(ctx context.Context, w *world) (optimize.Method, error) {
	e.card.OneTurn = e.frozen.OneTurn // no flag of this command keeps it
	e.frozen.Card = e.card
	e.search.Expert, e.search.Guide = e.graph, e.Settings
	e.search.Menu = e.refiner == "menu" || e.refiner == "auto" && !executor.IsRemote(e.optimizer)
	if e.policy != "" || e.frozen.Dir != "" || !e.frozen.Local() || e.student.Recipe.WarmSteps == 0 {
		return e.guiding(ctx, w)
	}
	// A small model that has never seen the canvas builds nothing useful wherever the graph is silent.
	student, err := e.loadStudent(ctx, w)
	return func(ctx context.Context, r *optimize.Run) error {
		learner, err := r.WarmStart(ctx, student, r.Env)
		if err != nil {
			return err
		}
		e.frozen.Adapter = r.Dir.Path(rundir.Adapter)
		if err := learner.Adapter().Save(e.frozen.Adapter); err != nil {
			return err
		}
		search, err := e.guiding(ctx, w)
		if err != nil {
			return err
		}
		return search(ctx, r)
	}, err
}

// guiding loads the frozen designer, and returns the search that guides it.
func (e *evolution) guiding(ctx context.Context, w *world) (optimize.Method, error) {
	in, adapter, err := w.loadDesigner(ctx, e.frozen)
	e.search.Designer = procedural.Designer{In: in, Save: func(dir string) (policy.Manifest, error) {
		manifest := policy.Manifest{Model: e.frozen.Base, Card: e.card.Current()}
		if adapter == nil {
			return manifest, nil
		}
		// What the designer learnt from is not new to it when it is guided, either.
		trainedOn, err := rundir.ReadTrainedOn(cmp.Or(e.frozen.Dir, e.frozen.Adapter))
		if err == nil {
			err = rundir.AddTrainedOn(dir, trainedOn)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return manifest, err
		}
		return manifest, adapter.Save(filepath.Join(dir, rundir.Adapter))
	}}
	return e.search.Run, err
}

// conclude adds the controls and the costs to the end of a search.
func (e *evolution) conclude(out io.Writer) error {
	r, err := procedural.ReadReport(e.out)
	if err != nil {
		return err
	}
	fmt.Fprintln(out, "\nThe designer\treward\tscore\ttokens a task\t")
	row := func(label string, s *procedural.Score) {
		if s != nil {
			fmt.Fprintf(out, "%s\t%.3f\t%.1f\t%.0f\t\n", label, s.Reward, 100*s.Score, s.Tokens)
		}
	}
	row("with no advice", r.Unguided)
	row("with advice but no graph", r.NoGraph)
	row("with the graph", &r.Guided)
	if r.Unguided != nil && r.Unguided.Reward > r.Guided.Reward {
		fmt.Fprintln(out, "\nThe designer does better with no advice than with the best graph that was found.")
	}
	fmt.Fprintf(out, "\nRefining took %d tokens: %d on training tasks, %d for the refiner and %d for validation.\n", r.Cost.Total(), r.Cost.Training, r.Cost.Refiner, r.Cost.Validation)
	if r.BreakEven != nil {
		fmt.Fprintf(out, "In tokens for each right answer, that is repaid after %d tasks.\n", *r.BreakEven)
	} else if r.Unguided != nil {
		fmt.Fprintln(out, "That is never repaid: a right answer takes no fewer tokens than with no advice.")
	}
	_, err = fmt.Fprintf(out, "Localisation: %s.\n", r.Localisation)
	return err
}
