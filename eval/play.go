package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"flowcanvas/eval/stress"
	"flowcanvas/executor"
	"flowcanvas/policy"
)

// Setting is what an episode took from the results of others. If those change, as
// when errors are retried, the episode is played again.
type Setting struct {
	Tokens   int    `json:"tokens,omitempty"`   // self-consistency's budget
	Withheld string `json:"withheld,omitempty"` // the operator, under [Withheld]
}

// player keeps InFlight episodes going. It starts on a candidate while the last one's
// episodes are ending, so that the executor is not left idle between them.
type player struct {
	*evaluation
	episodes *errgroup.Group
	// starting ends at the first failure. Episodes under way go on, since their calls are being paid for.
	starting  context.Context
	designing sync.WaitGroup // the episodes of the designer that was made last
	rewording []func() (string, error)
}

func (e *evaluation) play(ctx context.Context) error {
	p := &player{evaluation: e}
	p.episodes, p.starting = errgroup.WithContext(ctx)
	p.episodes.SetLimit(e.InFlight)
	if e.Stress {
		for _, t := range e.tasks {
			p.rewording = append(p.rewording, sync.OnceValues(func() (string, error) {
				return stress.Paraphrase(ctx, e.Config.Engine.Executor, t.Problem)
			}))
		}
	}
	e.advance(0)
	var err error
	for _, pass := range e.passes() {
		if err = p.start(ctx, pass); err != nil {
			break
		}
	}
	return cmp.Or(p.episodes.Wait(), err)
}

// start begins each episode of a pass that has no result yet.
func (p *player) start(ctx context.Context, pass *pass) error {
	settings := p.settings(pass)
	for sample := range p.Samples {
		var player policy.Policy
		var madeWith Setting
		for i, t := range p.tasks {
			if err := p.starting.Err(); err != nil {
				return err
			}
			setting := settings[t.set]
			if o := pass.outcomes[i][sample]; o.played && o.err == "" && o.setting == setting {
				p.advance(1)
				continue
			}
			if player == nil || setting != madeWith {
				c, err := p.candidate(pass, sample, setting)
				if err != nil {
					return fmt.Errorf("%s: %w", pass.row.Name, err)
				}
				player, madeWith = c.Policy, setting
			}
			p.launch(ctx, pass, player, Trace{Candidate: pass.row.Name, Condition: pass.condition, Task: i, Sample: sample, Setting: setting})
		}
	}
	return nil
}

// settings waits for the passes that this one depends on, and returns its setting on each set.
func (p *player) settings(pass *pass) []Setting {
	r, settings := pass.row, make([]Setting, len(p.sets))
	var common Setting
	if r.voter {
		common.Tokens = p.SelfConsistencyTokens
	}
	if pass.condition == Withheld {
		r.passes[Plain].playing.Wait()
		common.Withheld = p.mostUsed(r.passes[Plain])
	}
	for i, set := range p.sets {
		if settings[i] = common; r.matches != nil {
			subject := r.matches.passes[pass.condition]
			subject.playing.Wait()
			settings[i].Tokens = max(int(math.Round(subject.mean(set, tokens))), 1)
		}
	}
	return settings
}

func (p *player) candidate(pass *pass, sample int, setting Setting) (Candidate, error) {
	r, config := pass.row, p.Config
	config.Engine.Library = r.Library
	if p.Samples > 1 {
		config.Engine.Executor = sampled{config.Engine.Executor, p.Temperature, config.Engine.Seed, sample}
	}
	config.Engine = p.stressEngine(config.Engine, pass, setting)
	if r.voter {
		return baseline(SelfConsistency, setting.Tokens, config)
	}
	if r.Kind == Designed && r.Designer.Local { // one at a time, since each has a cache of keys and values
		p.designing.Wait()
		runtime.GC()
	}
	return r.Make(config)
}

// launch plays one episode, once there is room for it.
func (p *player) launch(ctx context.Context, pass *pass, player policy.Policy, trace Trace) {
	waiting := []*sync.WaitGroup{&pass.playing}
	if pass.row.Designer.Local {
		waiting = append(waiting, &p.designing)
	}
	for _, w := range waiting {
		w.Add(1)
	}
	p.episodes.Go(func() error {
		for _, w := range waiting {
			defer w.Done()
		}
		task, err := p.stressTask(trace.Task, pass.condition)
		if err == nil {
			trace.Episode, err = player.Play(ctx, task, rand.New(rand.NewPCG(p.Seed, uint64(trace.Sample)<<32|uint64(trace.Task))))
		}
		if errors.Is(err, executor.ErrHalted) {
			return err
		} else if ctx.Err() != nil { // whatever it returned may have been cut short
			return ctx.Err()
		} else if err != nil {
			trace.Error = err.Error()
		}
		if task.Problem.Text != p.tasks[trace.Task].Problem.Text {
			trace.Problem = task.Problem.Text
		}
		trace.TaskID, trace.Seconds = task.ID, trace.Latency.Seconds()
		at, err := p.Folder.add(trace, p.effort())
		if err != nil {
			return err
		}
		pass.outcomes[trace.Task][trace.Sample] = p.reduce(pass.row, trace, at)
		p.advance(1)
		return nil
	})
}

func (e *evaluation) advance(episodes int) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.done += episodes; e.Progress != nil {
		e.Progress(e.done, e.total)
	}
}

// checkSomethingRan fails if every episode met an outage.
func (e *evaluation) checkSomethingRan() error {
	for _, r := range e.rows {
		for _, o := range r.passes[Plain].each(e.everything()) {
			if o.err == "" {
				return nil
			}
		}
	}
	first := e.rows[0]
	return fmt.Errorf("%s could not run on any task: %s", first.Name, first.passes[Plain].outcomes[0][0].err)
}

// sampled makes one of several samples of an episode: nothing is greedy, and no other sample shares its seeds.
type sampled struct {
	executor.Executor
	temperature float64
	seed        int64
	sample      int
}

func (s sampled) Complete(ctx context.Context, req executor.Request) (executor.Reply, error) {
	if req.Temperature == 0 {
		req.Temperature, req.Seed = s.temperature, s.seed
	}
	req.Seed = int64(rand.NewPCG(uint64(req.Seed), 1<<32|uint64(s.sample)).Uint64() >> 33)
	return s.Executor.Complete(ctx, req)
}
