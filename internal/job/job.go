// Package job answers problems with a policy: durably, under a person's approval, and on the record.
//
// A [Job] appends every finished model call, program run, node, decision and answer to one
// trace. A task that has no answer is simply played again from its start, and whatever the
// trace already holds for it comes from there. That one mechanism resumes after a kill, a
// budget or a pause, and with no model behind it, it is [Replay].
//
// The policy must have been made on an engine from [Instrument], with an executor from
// [Executor]. They find the task at hand in their context.
package job

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"go.opentelemetry.io/otel/trace"
	"golang.org/x/sync/errgroup"

	"flowcanvas/canvas"
	"flowcanvas/datasets"
	"flowcanvas/executor"
	"flowcanvas/internal/rundir"
	"flowcanvas/internal/sandbox"
	"flowcanvas/policy"
)

// Answer is the outcome of a task.
type Answer struct {
	Task           int         `json:"task"` // its place in the job, from 1
	ID             string      `json:"id"`
	Answer         string      `json:"answer"`            // what a grader would read in Text
	Text           string      `json:"text"`              // the workflow's output
	Failure        string      `json:"failure,omitempty"` // why there is no Text
	Workflow       string      `json:"workflow"`
	Cost           canvas.Cost `json:"cost"` // with an empty cache
	DesignerTokens int         `json:"designer_tokens,omitempty"`
}

// Failure is an outage that left one task without an answer.
type Failure struct {
	Task  int    `json:"task"`
	ID    string `json:"id"`
	Error string `json:"error"`
}

// Job is a list of tasks and all that has been done for them. Set its fields before it runs.
type Job struct {
	Setup  Setup
	Policy policy.Policy
	Tracer trace.Tracer // may be nil
	// Ask, if set, gets a person's decision on a pause, or returns [ErrPaused] to leave it waiting.
	// It is called for several tasks at once. See also [ErrDecided].
	Ask func(context.Context, Pause) (Decision, error)

	dir     string
	journal *journal
	tasks   []*task

	mu    sync.Mutex
	posed int // the last number given to a task

	deciding  sync.Mutex
	pausing   int // the last number given to a pause
	undecided map[int]*pause
}

// New starts a job. Its trace goes in dir, which the caller must have to itself, or nowhere if that is "".
func New(dir string, setup Setup, tasks []datasets.Task) (_ *Job, err error) {
	j := &Job{Setup: setup, dir: dir}
	for _, given := range tasks {
		j.tasks = append(j.tasks, j.newTask(given.ID, given.Problem))
	}
	if dir == "" {
		return j, nil
	}
	path, now := filepath.Join(dir, TraceFile), time.Now().UTC()
	err = rundir.WriteStream(path, func(w io.Writer) error {
		lines := rundir.NewEncoder(w)
		err := lines.Encode(event{Kind: runEvent, Time: now, Version: version, Setup: &setup})
		for _, t := range j.tasks {
			err = cmp.Or(err, lines.Encode(event{Kind: taskEvent, Task: t.number, Time: now, ID: t.id, Problem: &t.problem}))
		}
		return err
	})
	if err == nil {
		j.journal, err = openJournal(path, wholeFile)
	}
	return j, err
}

// Open takes up the job in dir, which the caller must have to itself.
func Open(dir string) (*Job, error) {
	j, path := &Job{dir: dir}, filepath.Join(dir, TraceFile)
	size, err := j.load(path, nil)
	if err == nil {
		j.journal, err = openJournal(path, size)
	}
	if err == nil {
		err = j.Decide() // takes in what the last process left in the inbox
	}
	return j, err
}

// load reads a trace. It holds a task's lines only until its answer, which answered, if set, is called with.
func (j *Job) load(path string, answered func(t *task, answer line) error) (size int64, err error) {
	return readTrace(path, &j.Setup, func(l line) error {
		if l.kind == taskEvent {
			e, err := l.decode()
			if err != nil || l.task != j.posed+1 {
				return l.damaged()
			}
			j.tasks = append(j.tasks, j.newTask(e.ID, *e.Problem))
			return nil
		}
		if l.task < 1 || l.task > len(j.tasks) {
			return l.damaged()
		}
		switch t := j.tasks[l.task-1]; l.kind {
		case pauseEvent, decisionEvent:
			return t.restorePause(l)
		case answerEvent:
			answer, err := l.answer()
			if err == nil && answered != nil {
				err = answered(t, l)
			}
			t.finish(answer)
			return err
		default:
			t.lines = append(t.lines, l)
			return nil
		}
	})
}

func (j *Job) newTask(id string, problem datasets.Problem) *task {
	j.posed++
	return &task{job: j, number: j.posed, id: id, problem: problem}
}

// Close puts the trace on the disk.
func (j *Job) Close() error { return j.journal.close() }

// Tasks is how many tasks the job was given.
func (j *Job) Tasks() int { return len(j.tasks) }

// Ready reports whether Run would have anything to do, with or without someone to ask.
func (j *Job) Ready(asking bool) bool {
	return slices.ContainsFunc(j.tasks, func(t *task) bool { return t.ready(asking) })
}

// Run plays the tasks that have no answer and wait for nobody, inFlight at a time. One task's
// outage is in [Job.Failures]; an error is what stopped them all. Calls under way then end and
// are recorded, unless it is ctx that ended. progress hears how many tasks are through.
// A paused task that another process lets go on is played after the others.
func (j *Job) Run(ctx context.Context, inFlight int, progress func(done, total int)) (err error) {
	defer j.watchInbox()()
	ready := slices.DeleteFunc(slices.Clone(j.tasks), func(t *task) bool { return !t.ready(j.Ask != nil) })
	for err == nil && len(ready) > 0 {
		if err = j.playAll(ctx, ready, inFlight, progress); err == nil {
			ready, err = j.released()
		}
	}
	return err
}

func (j *Job) playAll(ctx context.Context, ready []*task, inFlight int, progress func(done, total int)) error {
	group, starting := errgroup.WithContext(ctx)
	group.SetLimit(inFlight)
	var mu sync.Mutex
	done := len(j.tasks) - len(ready)
	progress(done, len(j.tasks))
	for _, t := range ready {
		if starting.Err() != nil {
			break
		}
		group.Go(func() error {
			if starting.Err() != nil {
				return nil
			}
			if err := t.play(ctx); halts(err) || err != nil && ctx.Err() != nil {
				return err
			}
			mu.Lock()
			defer mu.Unlock()
			done++
			progress(done, len(j.tasks))
			return nil
		})
	}
	err := group.Wait()
	if ctx.Err() != nil && done < len(j.tasks) {
		return context.Cause(ctx)
	}
	return err
}

// halts reports whether other tasks would meet the same error.
func halts(err error) bool {
	return errors.Is(err, executor.ErrHalted) || errors.Is(err, errJournal) || errors.Is(err, sandbox.ErrUnavailable)
}

// Answer plays one more task, which the job records and then forgets. It is safe for concurrent use.
func (j *Job) Answer(ctx context.Context, given datasets.Task) (Answer, error) {
	j.mu.Lock()
	t := j.newTask(given.ID, given.Problem)
	err := t.record(event{Kind: taskEvent, ID: t.id, Problem: &t.problem})
	j.mu.Unlock()
	if err == nil {
		err = t.play(ctx)
	}
	if err != nil {
		return Answer{}, err
	}
	return *t.answer, nil
}

// play takes a task from its start to its answer, a pause or an outage.
func (t *task) play(ctx context.Context) (err error) {
	ctx, span := t.job.workflowSpan(ctx, t.number)
	defer func() { endSpan(span, err) }()
	var episode policy.Episode
	start := time.Now()
	if ctx, err = t.begin(ctx); err == nil {
		episode, err = t.job.Policy.Play(ctx, t.public(), rand.New(rand.NewPCG(t.job.Setup.Seed, uint64(t.number-1))))
	}
	t.past, t.visited, t.ctx = nil, nil, nil
	switch {
	case err == nil:
		answer := t.answerOf(episode)
		episode.Trace = nil // the node events have it
		span.SetAttributes(workflowKey.String(answer.Workflow))
		if err = t.record(event{Kind: answerEvent, Seconds: time.Since(start).Seconds(), Answer: answer, Episode: &episode}); err == nil {
			t.finish(answer)
		}
	case !errors.Is(err, ErrPaused) && !halts(err) && ctx.Err() == nil:
		t.failure = err.Error()
		err = cmp.Or(t.record(event{Kind: errorEvent, Error: t.failure}), err)
	}
	return err
}

func (t *task) answerOf(episode policy.Episode) *Answer {
	a := &Answer{
		Task: t.number, ID: t.id, Text: episode.Output.Text, Answer: t.problem.Extract(episode.Output.Text),
		Workflow: episode.DSL, Cost: episode.Cost, DesignerTokens: episode.DesignerTokens,
	}
	if a.Text == "" {
		a.Failure = cmp.Or(episode.Output.Failure, "no step wrote a solution")
	}
	return a
}

// Answers returns those so far, in the tasks' order.
func (j *Job) Answers() (answers []Answer) {
	for _, t := range j.tasks {
		if t.answer != nil {
			answers = append(answers, *t.answer)
		}
	}
	return answers
}

// Failures returns the outages of the last Run. The next one tries those tasks again.
func (j *Job) Failures() (failures []Failure) {
	for _, t := range j.tasks {
		if t.failure != "" {
			failures = append(failures, Failure{t.number, t.id, t.failure})
		}
	}
	return failures
}

// WriteAnswers replaces the folder's file of answers, if there is a folder.
func (j *Job) WriteAnswers() error {
	if j.dir == "" {
		return nil
	}
	type row struct {
		Version int `json:"version"`
		*Answer
		Problem string `json:"problem"`
	}
	return rundir.WriteStream(filepath.Join(j.dir, AnswersFile), func(w io.Writer) (err error) {
		lines := rundir.NewEncoder(w)
		for _, t := range j.tasks {
			if t.answer != nil && err == nil {
				err = lines.Encode(row{version, t.answer, t.problem.Text})
			}
		}
		return err
	})
}
