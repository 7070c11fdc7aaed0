package grpo

import (
	"bytes"
	"context"
	"errors"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"flowcanvas/datasets"
	"flowcanvas/internal/rundir"
	"flowcanvas/policy"
)

func TestTrainingFindsTheBetterSolver(t *testing.T) {
	for _, credit := range []Credit{EditCredit, OutcomeCredit} {
		job := newJob(t, tinyModel(t), 2, knows)
		job.Steps, job.Credit, job.Entropy, job.Imitation, job.Card.Style = 20, credit, 0, 0, policy.Style{}
		steps := train(t, job)
		mean := func(steps []Metrics) (answer float64) {
			for _, m := range steps {
				answer += m.Answer / float64(len(steps))
			}
			return answer
		}
		if before, after := mean(steps[:2]), mean(steps[17:]); before > 0.7 || after < 0.9 {
			t.Errorf("%s credit: the score went from %.2f to %.2f", credit, before, after)
		}
	}
}

func TestRatiosStartAtOneAndKLAtZero(t *testing.T) {
	for _, unmasked := range []bool{false, true} {
		job := newJob(t, tinyModel(t), 2, knows)
		job.Group, job.WarmSteps = 10, 0
		job.Temperature, job.Beta, job.Epochs, job.Rate, job.Steps, job.Card.NoActionMask = 0.6, 0.04, 3, 0.05, 2, unmasked
		steps := train(t, job)
		if first, second := steps[0], steps[1]; first.KL != 0 || second.KL <= 0 || first.LogProbGap != 0 || second.LogProbGap != 0 || !unmasked && first.ClipFraction == 0 {
			t.Errorf("unmasked %v: %+v, then %+v", unmasked, first.Stats, second.Stats)
		}
	}
}

func TestKLStartsAtZeroAfterAWarmStart(t *testing.T) {
	job := newJob(t, tinyModel(t), 2, knows)
	job.Beta, job.Steps = 0.04, 1
	first := train(t, job)[0]
	fresh := must(job.Model.NewAdapter(job.LoRA, stream(job.Seed, initStream, 0, 0)))
	if warm := must(job.Model.LoadAdapter(job.Dir.Path(rundir.WarmStart))); first.KL != 0 || slices.Equal(warm.Params(), fresh.Params()) {
		t.Errorf("KL is %v, or the warm start changed nothing", first.KL)
	}
}

func TestResumedRunMatchesAnUnbrokenOne(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	model := tinyModel(t)
	whole := newJob(t, model, 5, knows)
	train(t, whole)

	runtime.GOMAXPROCS(3)
	var calls atomic.Int64
	var interrupt context.CancelFunc
	broken := newJob(t, model, 5, func(ctx context.Context) (string, error) {
		if calls.Add(1) == 40 {
			interrupt()
		}
		return "42", ctx.Err()
	})
	broken.OnWarm = func(int, float64) {
		if calls.Add(1) == 2 {
			interrupt()
		}
	}
	for range 2 { // once in the warm start, and once in the middle of a step
		var ctx context.Context
		ctx, interrupt = context.WithCancel(t.Context())
		defer interrupt()
		if err := Train(ctx, broken); !errors.Is(err, context.Canceled) {
			t.Fatalf("interrupted run: %v", err)
		}
	}
	// A kill between the logs and the checkpoint leaves lines that must be dropped.
	must(rundir.AppendLines(broken.Dir.Path(rundir.Episodes), 1<<40, "unfinished"))
	if steps := train(t, broken); len(steps) == 0 || len(steps) == broken.Steps {
		t.Fatalf("the resumed run took %d steps", len(steps))
	}
	for _, name := range []string{rundir.Episodes, "adapter/adapter_model.safetensors"} {
		if !bytes.Equal(must(os.ReadFile(whole.Dir.Path(name))), must(os.ReadFile(broken.Dir.Path(name)))) {
			t.Errorf("%s differs", name)
		}
	}
}

func TestOutagesAreLeftOutNotScored(t *testing.T) {
	outage, group := errors.New("connection refused"), make([]*rollout, 4)
	for i := range group {
		group[i] = &rollout{}
		group[i].Parts.Reward = 1
	}
	group[3] = &rollout{err: outage}
	r := run{Job: Job{Config: Defaults()}}
	samples := must(r.credit([][]*rollout{group}))
	if m, _ := describe(1, [][]*rollout{group}); len(samples) != 3 || group[0].advantage != 0 || m.Errors != 1 || m.Reward != 1 {
		t.Errorf("%d samples, advantage %v, %+v", len(samples), group[0].advantage, m)
	}

	group[2] = group[3]
	if _, err := r.credit([][]*rollout{group}); !errors.Is(err, outage) {
		t.Errorf("half the rollouts failed: %v", err)
	}

	job := newJob(t, tinyModel(t), 2, func(context.Context) (string, error) { return "", outage })
	if err := Train(t.Context(), job); !errors.Is(err, outage) {
		t.Errorf("a lasting outage: %v", err)
	}
}

// One rollout's first call is held until all the others have made their second,
// which happens only if they are all in flight and none waits for its turn.
func TestRolloutsDoNotWaitForEachOther(t *testing.T) {
	const rollouts = 72
	var calls atomic.Int64
	together, ahead := make(chan struct{}), make(chan struct{})
	job := newJob(t, tinyModel(t), 5, func(ctx context.Context) (string, error) {
		wait := together
		switch calls.Add(1) {
		case 1:
			wait = ahead
		case rollouts:
			close(together)
		case rollouts + 10:
			close(ahead)
		}
		select {
		case <-wait:
			return "42", nil
		case <-time.After(time.Minute):
			return "", errors.New("deadlock")
		}
	})
	job.Steps, job.Tasks, job.Group, job.WarmSteps, job.Card.Style = 1, 9, rollouts/9, 0, policy.Style{}
	if m := train(t, job)[0]; m.Errors > 0 {
		t.Error(m.FirstError)
	}
}

func TestDeckAlternatesSetsAndSpreadsKinds(t *testing.T) {
	set := func(ids ...string) (s datasets.Set) {
		for _, id := range ids {
			s.Tasks = append(s.Tasks, datasets.Task{ID: id, Problem: datasets.Problem{Kind: datasets.Kind(id[:1])}})
		}
		return s
	}
	d, kinds, ids := NewDeck([]datasets.Set{set("m1", "m2", "m3", "m4", "q1", "q2"), set("c1")}, 1), "", map[string]int{}
	for n := range 24 {
		task := d.Deal(n)
		kinds += string(task.Problem.Kind)
		ids[task.ID]++
	}
	if kinds != strings.Repeat("mcqcmc", 4) || len(ids) != 7 || ids["m1"] != 2 || ids["q2"] != 2 {
		t.Errorf("dealt %s: %v", kinds, ids)
	}
}
