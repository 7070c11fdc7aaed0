package job

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"flowcanvas/internal/rundir"
)

// Only the process that runs a job writes its trace. Others leave their decisions in an inbox,
// and everyone decides under the inbox's lock, so the first decision on a pause is the only one.
const (
	inboxFile  = "decisions.json"
	inboxLock  = ".decisions.lock"
	inboxDelay = 200 * time.Millisecond // between a running job's looks at it
)

type inbox struct {
	Version   int        `json:"version"`
	Decisions []Decision `json:"decisions"`
}

// ErrDecided is the cause with which the context of [Job.Ask] ends, if another process decides first.
var ErrDecided = errors.New("another process has decided on it")

// Decide records decisions on waiting pauses: all of them or, if one cannot be made, none.
func (j *Job) Decide(decisions ...Decision) error {
	return j.settle(func() error { return j.decide(decisions...) })
}

// Relay is [Job.Decide] for the job that another process is running in dir. It returns the pauses that still wait.
func Relay(dir string, decisions ...Decision) (waiting []Pause, err error) {
	j := &Job{dir: dir}
	err = j.withInbox(func(left inbox) error {
		if _, err := j.load(filepath.Join(dir, TraceFile), nil); err != nil {
			return err
		}
		if err := errors.Join(j.takeIn(left), j.decide(decisions...)); err != nil || decisions == nil {
			return err
		}
		return rundir.WriteJSON(filepath.Join(dir, inboxFile), inbox{version, append(left.Decisions, decisions...)})
	})
	return j.Waiting(), err
}

// withInbox lends the inbox, while no other process can decide.
func (j *Job) withInbox(use func(inbox) error) error {
	lock := flock.New(filepath.Join(j.dir, inboxLock))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	var left inbox
	if err := rundir.ReadJSON(filepath.Join(j.dir, inboxFile), &left, &left.Version, version); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return use(left)
}

// takeIn passes over the decisions that the trace has already, as it may after a kill.
func (j *Job) takeIn(left inbox) error {
	return j.decide(slices.DeleteFunc(slices.Clone(left.Decisions), func(d Decision) bool { return j.undecided[d.Pause] == nil })...)
}

func (j *Job) hasInbox() bool { return j.dir != "" && len(j.Setup.Approve) > 0 }

// settle moves the inbox to the trace, and calls then before anyone else can decide.
func (j *Job) settle(then func() error) error {
	j.deciding.Lock()
	defer j.deciding.Unlock()
	if !j.hasInbox() {
		return then()
	}
	return j.withInbox(func(left inbox) error {
		err := j.takeIn(left)
		if err == nil && left.Version > 0 {
			err = os.Remove(filepath.Join(j.dir, inboxFile))
		}
		if err != nil {
			return err
		}
		return then()
	})
}

// decide is [Job.Decide] for a caller that holds the locks.
func (j *Job) decide(decisions ...Decision) error {
	given := map[int]bool{}
	for _, d := range decisions {
		if p := j.undecided[d.Pause]; p == nil {
			return fmt.Errorf("no pause numbered %d is waiting", d.Pause)
		} else if given[d.Pause] {
			return fmt.Errorf("pause %d is given two decisions", d.Pause)
		} else if err := d.Check(p.Pause); err != nil {
			return fmt.Errorf("pause %d: %w", d.Pause, err)
		}
		given[d.Pause] = true
	}
	for _, d := range decisions {
		p := j.undecided[d.Pause]
		if err := j.journal.add(event{Kind: decisionEvent, Task: p.Task, Decision: &d}); err != nil {
			return err
		}
		j.resolve(p, d)
	}
	return nil
}

func (j *Job) resolve(p *pause, d Decision) {
	delete(j.undecided, p.Number)
	p.decision.Store(&d)
	p.stopAsking(ErrDecided)
}

// ask gets a pause decided, by [Job.Ask] or by another process.
func (j *Job) ask(ctx context.Context, p *pause) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	j.deciding.Lock()
	if p.stopAsking = stop; p.decision.Load() != nil {
		stop(ErrDecided)
	}
	j.deciding.Unlock()
	d, err := j.Ask(ctx, p.Pause)
	return j.settle(func() error {
		if p.decision.Load() != nil {
			return nil
		} else if err != nil {
			return err
		}
		d.Pause = p.Number
		return j.decide(d)
	})
}

// watchInbox takes in other processes' decisions until stop is called.
func (j *Job) watchInbox() (stop func()) {
	var watching sync.WaitGroup
	done := make(chan struct{})
	watching.Go(func() {
		for j.hasInbox() {
			select {
			case <-done:
				return
			case <-time.After(inboxDelay):
				_ = j.Decide() // a failure recurs in released
			}
		}
	})
	return func() {
		close(done)
		watching.Wait()
	}
}

// released returns the paused tasks that other processes have let go on, with their lines read again.
func (j *Job) released() (tasks []*task, err error) {
	if !j.hasInbox() {
		return nil, nil
	} else if err := j.Decide(); err != nil {
		return nil, err
	}
	numbered := map[int]*task{}
	for _, t := range j.tasks {
		if t.failure == "" && t.ready(false) {
			tasks, numbered[t.number], t.lines = append(tasks, t), t, nil
		}
	}
	if tasks != nil {
		_, err = readTrace(filepath.Join(j.dir, TraceFile), new(Setup), func(l line) error {
			if t := numbered[l.task]; t != nil && slices.Contains([]string{callEvent, programEvent, nodeEvent}, l.kind) {
				t.lines = append(t.lines, l)
			}
			return nil
		})
	}
	return tasks, err
}
