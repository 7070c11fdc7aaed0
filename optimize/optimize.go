// Package optimize is what the methods of canvas optimize share: one budget, validation
// gate, log, proposer and way to resume. Each method is a package below it.
//
// A [Method] is a plain loop over a [Run]. It tries candidates on training tasks, asks the
// optimizer model for changes, and offers candidates to the gate, which keeps the best in the
// run's folder. It loops until a call fails, and returns that error.
//
//   - Every such call is a step in the log. A resumed run starts the method afresh and answers
//     its calls from the log, so a method needs no code for it. It must be deterministic given
//     [Run.Rand] and those answers, and make its calls from one goroutine.
//   - A method cannot see the budget, so a larger one only adds steps to the same run.
//   - The budget counts tokens as if no reply were cached, and is never exceeded.
//   - A method is never handed a validation task, so no proposer can read its gold.
//   - An outage ends the run with an error. It is never a score.
package optimize

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"flowcanvas/canvas"
	"flowcanvas/datasets"
	"flowcanvas/env"
	"flowcanvas/grpo"
	"flowcanvas/internal/lm"
	"flowcanvas/internal/rundir"
	"flowcanvas/operators"
	"flowcanvas/policy"
)

// Method searches for a policy. The first candidate that it validates is its starting point.
type Method func(ctx context.Context, r *Run) error

// Job is one search.
type Job struct {
	Method string // its name
	Config env.Config
	Card   policy.Card  // saved with the policy; its rules and operators are Config's
	Start  canvas.Graph // the user's workflow, or empty

	Train      []datasets.Set // each gets an equal share of a batch
	Validation []datasets.Task
	Budget     int // tokens
	Gate       Gate
	Seed       uint64

	// Optimizer is the [executor.Request.Executor] that proposes changes, and Sampler is that
	// model if it runs in this process.
	Optimizer string
	Sampler   *lm.Sampler

	Dir    *rundir.Dir
	Paid   func() int64 // tokens paid for so far; may be nil
	OnStep func(Step)   // hears the steps that are not replayed; may be nil
}

// Run is a search under way, as its method sees it.
type Run struct {
	// Config and Env draw on the budget. Only policies under [Run.Try] and [Run.Validate] may call their executor.
	Config env.Config
	Env    *env.Env
	Card   policy.Card
	Train  []datasets.Set
	Dir    *rundir.Dir
	Seed   uint64
	Rand   *rand.Rand
	// AcceptTies lets a candidate replace the best by equalling it.
	AcceptTies bool

	job      Job
	meter    *meter
	log      *journal
	editor   *policy.Editor // nil unless the optimizer runs in this process
	deck     *grpo.Deck
	dealt    int
	designed int // designer tokens since the last step
	idle     int // steps in a row that came to nothing

	scored  map[string]Scored // by key
	best    Scored
	unsaved bool // the folder does not hold the best yet
	result  Result
}

// These end a search in good order.
var (
	ErrBudget  = errors.New("the budget is spent")
	errStalled = errors.New("the search has stalled")
)

// Optimize runs a method until it ends or the budget is spent, first replaying whatever the
// folder's log holds. However it is stopped, the folder holds the best policy so far.
func Optimize(ctx context.Context, job Job, method Method) (Result, error) {
	r, err := newRun(job)
	if err != nil {
		return Result{}, err
	}
	switch err := method(ctx, r); {
	case errors.Is(err, ErrBudget) && len(r.scored) == 0:
		return Result{}, fmt.Errorf("%w before the starting point was scored on the %d validation tasks", ErrBudget, len(job.Validation))
	case errors.Is(err, ErrBudget):
		r.result.Stop, r.result.Abandoned = Spent, r.meter.spent-r.result.Tokens
	case errors.Is(err, errStalled):
		r.result.Stop = Stalled
	case err != nil:
		return Result{}, err
	case r.log.replaying():
		return Result{}, r.log.diverged()
	default:
		r.result.Stop = Finished
	}
	err = errors.Join(r.saveBest(), r.saveResult())
	return r.result, err
}

func newRun(job Job) (r *Run, err error) {
	if len(job.Train) == 0 || len(job.Validation) == 0 || slices.ContainsFunc(job.Train, func(s datasets.Set) bool { return len(s.Tasks) == 0 }) {
		return nil, errors.New("a search needs tasks for training and for validation")
	}
	if job.Paid == nil {
		job.Paid = func() int64 { return 0 }
	}
	r = &Run{
		Config: job.Config, Card: job.Card, Train: job.Train, Dir: job.Dir, Seed: job.Seed, Rand: rand.New(rand.NewPCG(job.Seed, 0)),
		job: job, meter: newMeter(job.Config.Engine.Executor, job.Budget), deck: grpo.NewDeck(job.Train, job.Seed), scored: map[string]Scored{},
		result: Result{Version: version, Method: job.Method, Budget: job.Budget, ValidationTasks: len(job.Validation)},
	}
	r.Config.Engine.Executor = r.meter
	if r.Env, err = env.New(r.Config); err != nil {
		return nil, err
	}
	if job.Sampler != nil {
		r.editor = policy.NewEditor(r.Env, job.Sampler, temperature)
	}
	r.log, err = openJournal(job.Dir)
	return r, err
}

// Library is the operators on offer.
func (r *Run) Library() operators.Library { return r.Config.Engine.Library }

// Named lists the operators that have a role.
func (r *Run) Named(role operators.Role) (names []string) {
	for _, op := range r.Library() {
		if op.Role == role {
			names = append(names, op.Name)
		}
	}
	return names
}

// Begin validates the starting workflow: the user's or, without one, the first solver alone.
func (r *Run) Begin(ctx context.Context) (Scored, error) {
	return r.BeginWith(ctx, r.Chain(r.First(operators.Solver)))
}

// BeginWith is Begin with another default.
func (r *Run) BeginWith(ctx context.Context, start canvas.Graph) (Scored, error) {
	if r.job.Start.Size() > 0 {
		start = r.job.Start
	}
	return r.Validate(ctx, r.Workflow(start))
}

// Spent is the tokens that the steps so far have used.
func (r *Run) Spent() int { return r.result.Tokens }

// CountDesigner adds what a designer or embedder did outside any episode to the next step's designer tokens.
func (r *Run) CountDesigner(tokens int) { r.designed += tokens }

// Batch deals the next n training tasks, with their kinds evenly mixed, or fewer if there are no more in all.
func (r *Run) Batch(n int) (tasks []datasets.Task) {
	all := 0
	for _, set := range r.Train {
		all += len(set.Tasks)
	}
	for range min(n, all) {
		tasks = append(tasks, r.deck.Deal(r.dealt))
		r.dealt++
	}
	return tasks
}

// Pick draws an index in proportion to its weight. The weights must not all be 0.
func (r *Run) Pick(weights []float64) int {
	left := r.Rand.Float64() * floats.Sum(weights)
	for i, w := range weights {
		if left -= w; left < 0 {
			return i
		}
	}
	return floats.MaxIdx(weights)
}
