// Package grpo trains a designer.
//
// A run begins with a supervised warm start on random legal workflows. Each step
// then samples a group of rollouts for each of a few tasks, gives their turns
// advantages, and makes an AdamW update on the clipped objective. It departs from
// published GRPO in five ways:
//
//   - Only tokens that the designer chose between legal options carry loss, and the
//     loss is the mean over all such tokens in the batch.
//   - Each edit also earns its own change in reward, unless credit is [OutcomeCredit].
//   - An entropy bonus and a fading pull towards the warm start's teacher keep it
//     exploring, and β is 0 unless set.
//   - When tasks come round again, those on which workflows have differed are favoured.
//   - A rollout that met an outage is left out, and never counts as a failure.
package grpo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"flowcanvas/datasets"
	"flowcanvas/env"
	"flowcanvas/executor"
	"flowcanvas/internal/lm"
	"flowcanvas/internal/rundir"
	"flowcanvas/policy"
)

// Job is one training run.
type Job struct {
	Config
	Model *lm.Model
	LoRA  lm.LoRA
	Card  policy.Card // its rules are Env's
	Env   *env.Env
	Data  []datasets.Set // each gets an equal share of the steps' tasks
	Dir   *rundir.Dir
	// NoSandbox says that the tasks and operators that run code were left out. It may not change within a run.
	NoSandbox bool

	Paid   func() int64 // executor tokens paid for so far
	OnWarm func(step int, loss float64)
	OnStep func(Metrics)
}

type run struct {
	Job
	learner  *Learner
	designer *policy.Designer
	deck     *Deck
}

// rollout is an episode and the trainer's view of it.
type rollout struct {
	policy.Rollout
	task           datasets.Task
	err            error // an outage
	grades         []env.EditGrade
	advantage      float64
	turnAdvantages []float64
}

// Train runs the job from its last checkpoint, if it has one, to its last step.
// Stopped at any moment and run again, it ends as an unbroken run would. That
// includes a stop on [executor.ErrHalted], which drops the step under way.
func Train(ctx context.Context, job Job) error {
	r, at, err := begin(ctx, job)
	if err != nil {
		return err
	}
	for at.Step < r.Steps {
		start, paid := time.Now(), r.Paid()
		groups := r.sample(ctx, at.Step, &at.Spans)
		if err := ctx.Err(); err != nil {
			return err
		}
		samples, err := r.credit(groups)
		if err != nil {
			return err
		}
		rate := r.Rate * schedule(at.Step, r.RampSteps, r.Steps)
		stats, err := r.learner.learn(ctx, samples, rate, r.lessonWeight(at.Step))
		if err != nil {
			return err
		}

		at.Step++
		metrics, episodes := describe(at.Step, groups)
		metrics.Stats, metrics.Rate, metrics.Paid, metrics.Seconds = stats, rate, r.Paid()-paid, time.Since(start).Seconds()
		if at, err = r.log(at, []Metrics{metrics}, episodes); err != nil {
			return err
		}
		if err := r.save(at); err != nil {
			return err
		}
		r.OnStep(metrics)
	}
	return nil
}

// begin restores the last checkpoint, or makes the first with a warm start.
func begin(ctx context.Context, job Job) (*run, progress, error) {
	if err := job.Validate(); err != nil {
		return nil, progress{}, err
	}
	adapter, err := job.Model.NewAdapter(job.LoRA, stream(job.Seed, initStream, 0, 0))
	if err != nil {
		return nil, progress{}, err
	}
	l, err := NewLearner(job.Config, adapter)
	if err != nil {
		return nil, progress{}, err
	}
	r := &run{job, l, policy.NewDesigner(job.Env, l.Sampler, job.Card.Style), NewDeck(job.Data, job.Seed)}
	r.designer.Temperature, l.unmasked = job.Temperature, job.Card.NoActionMask

	last, err := job.lastCheckpoint(job.Dir.Path(""))
	if err != nil {
		return nil, progress{}, err
	}
	at := progress{NoSandbox: job.NoSandbox}
	if l.reference, err = r.startingPolicy(ctx, last != nil); err == nil && last != nil {
		at, err = r.resume(last)
	}
	if err == nil {
		err = r.save(at) // which also mends an adapter or a copy that is damaged, or out of step
	}
	return r, at, err
}

// resume brings the learner and the logs to a checkpoint.
func (r *run) resume(last *checkpoint) (progress, error) {
	if err := r.learner.restore(last); err != nil {
		return progress{}, err
	}
	adapter := r.Dir.Path(rundir.Adapter)
	if _, lost := rundir.ReadTrainedOn(adapter); lost != nil { // the same tasks are dealt again, for the next record
		_ = os.Remove(filepath.Join(adapter, rundir.TrainedOn)) // or else that record fails
		for n := range max(r.WarmSteps*warmEpisodes, last.Progress.Step*r.Tasks) {
			r.deck.Deal(n)
		}
	}
	return r.log(last.Progress, nil, nil)
}

// log adds to the logs as they were at a checkpoint, and drops whatever came after it.
func (r *run) log(at progress, metrics []Metrics, episodes []Record) (_ progress, err error) {
	if at.MetricsSize, err = rundir.AppendLines(r.Dir.Path(rundir.Metrics), at.MetricsSize, metrics...); err == nil {
		at.EpisodesSize, err = rundir.AppendLines(r.Dir.Path(rundir.Episodes), at.EpisodesSize, episodes...)
	}
	return at, err
}

// save writes the adapter before the checkpoint, so that it is never the older of the two.
func (r *run) save(at progress) error {
	if err := r.deck.Record(r.Dir.Path(rundir.Adapter)); err != nil {
		return err
	}
	if err := policy.Save(r.Dir.Path(rundir.Adapter), r.learner.Adapter(), r.Card); err != nil {
		return err
	}
	return r.learner.save(r.Dir, at)
}

// sample plays all of a step's rollouts at once, and adds their scores to those so far. None waits for another's turn.
func (r *run) sample(ctx context.Context, step int, scores *spans) [][]*rollout {
	groups, places := make([][]*rollout, r.Tasks), make([][2]int, r.Tasks)
	play := r.designer.Rollout
	if r.Imitation > 0 {
		play = policy.Teacher{Designer: r.designer}.Watch
	}
	var all sync.WaitGroup
	for g := range groups {
		set, place := r.deck.place(step*r.Tasks + g)
		place = r.focus(scores, set, place, stream(r.Seed, focusStream, step, g))
		places[g] = [2]int{set, place}
		for i := range r.Group {
			ro := &rollout{task: r.Data[set].Tasks[place]}
			groups[g] = append(groups[g], ro)
			all.Go(func() {
				ro.Rollout, ro.err = play(ctx, ro.task, stream(r.Seed, rolloutStream, step, g*r.Group+i))
				if ro.err == nil && r.Credit == EditCredit {
					ro.grades, ro.err = ro.Grades(ctx)
				}
			})
		}
	}
	all.Wait()
	for g, place := range places {
		scores.at(place[0], place[1]).add(groups[g])
	}
	return groups
}

// credit turns the rollouts that met no outage into samples.
func (r *run) credit(groups [][]*rollout) (samples []sample, err error) {
	kept := make([][]*rollout, len(groups))
	for g, group := range groups {
		kept[g] = slices.DeleteFunc(slices.Clone(group), func(ro *rollout) bool { return ro.err != nil })
	}
	// In a real outage, the survivors are just those that needed no new reply.
	failed := slices.DeleteFunc(slices.Concat(groups...), func(ro *rollout) bool { return ro.err == nil })
	for _, ro := range failed {
		if errors.Is(ro.err, executor.ErrHalted) {
			return nil, ro.err
		}
	}
	if all := len(slices.Concat(groups...)); 4*len(failed) > all {
		return nil, fmt.Errorf("%d of the step's %d rollouts failed: %w", len(failed), all, failed[0].err)
	}
	r.assignCredit(r.Card.Rules, kept)
	for _, ro := range slices.Concat(kept...) {
		samples = append(samples, sample{ro.Sequence, r.choiceAdvantages(ro), ro.Lessons})
	}
	return samples, nil
}
