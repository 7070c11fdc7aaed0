package canvas

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"time"

	"flowcanvas/executor"
	"flowcanvas/internal/sandbox"
)

// repeatTemperature is used when a workflow repeats a request.
const repeatTemperature = 0.7

// memory is what a session has asked and been told.
type memory struct {
	sync.Mutex
	requests map[string]*samples
	programs map[sandbox.Program]*program
	asked    []*int // the counter of each request and program in the current run
	cost     Cost
}

// samples holds the replies to one request.
type samples struct {
	uses    int // in the current run
	replies map[int]executor.Reply
	tooLong bool
}

// program holds the result of one program.
type program struct {
	uses    int // in the current run
	counted int // the most in any run
	result  sandbox.Result
}

// rewind forgets that the current run made any but its first n requests.
func (m *memory) rewind(n int) {
	for _, uses := range m.asked[n:] {
		*uses--
	}
	m.asked = m.asked[:n]
}

// ask counts a use of a request, and returns how many came before it in this run.
func (m *memory) ask(key string) (*samples, int) {
	m.Lock()
	defer m.Unlock()
	s := m.requests[key]
	if s == nil {
		if m.requests == nil {
			m.requests = map[string]*samples{}
		}
		s = &samples{replies: map[int]executor.Reply{}}
		m.requests[key] = s
	}
	return s, m.use(&s.uses)
}

// use adds one to a counter, and returns what it was. The caller holds the lock.
func (m *memory) use(uses *int) int {
	m.asked = append(m.asked, uses)
	*uses++
	return *uses - 1
}

// requestKey spells out everything in a request but its temperature and seed.
func requestKey(req executor.Request) string {
	key := strconv.AppendInt(make([]byte, 0, 1024), int64(req.MaxTokens), 10)
	add := func(text string) {
		key = strconv.AppendInt(append(key, ' '), int64(len(text)), 10)
		key = append(append(key, ':'), text...)
	}
	add(req.Executor)
	add(req.Until)
	for _, message := range req.Messages {
		add(message.Role)
		add(message.Content)
	}
	return string(key)
}

// runtime is the [operators.Runtime] of one visit. An operator makes one call at a time.
type runtime struct {
	session  *Session
	turns    *turnstile // nil outside a parallel stage
	branch   int
	executor string // the operator's own, if it has one
	cost     Cost
	elapsed  time.Duration // in the calls that were new to the session
}

// Complete answers the first use of a request in a run greedily, and its k-th
// repeat with the k-th sample.
func (r *runtime) Complete(ctx context.Context, req executor.Request) (executor.Reply, error) {
	engine, m := &r.session.engine, &r.session.memory
	if engine.MaxTokens > 0 {
		req.MaxTokens = engine.MaxTokens
	}
	req.Executor = r.executor
	key := requestKey(req)
	r.turns.await(r.branch)
	s, k := m.ask(key)
	r.turns.pass(r.branch)

	m.Lock()
	reply, known := s.replies[k]
	tooLong := s.tooLong
	m.Unlock()
	if tooLong {
		return executor.Reply{}, executor.ErrTooLong
	}
	if !known {
		req.Temperature, req.Seed = 0, 0
		if k > 0 {
			// Servers differ on negative seeds and on those over 32 bits.
			req.Temperature, req.Seed = repeatTemperature, int64(rand.NewPCG(uint64(engine.Seed), uint64(k)).Uint64()>>33)
		}
		var err error
		reply, err = engine.Executor.Complete(ctx, req)
		m.Lock()
		defer m.Unlock()
		if err != nil {
			s.tooLong = errors.Is(err, executor.ErrTooLong)
			return executor.Reply{}, err
		}
		reply.Cached = false
		s.replies[k] = reply
		m.cost.Add(costOf(reply))
		r.elapsed += reply.Elapsed
	}
	r.cost.Add(costOf(reply))
	return reply, nil
}

// timedRunner is a sandbox that knows what a program took when it really ran.
type timedRunner interface {
	RunTimed(ctx context.Context, p sandbox.Program) (sandbox.Result, time.Duration, error)
}

// Run runs a program once in a session. Like a request, it counts at each use in a graph.
func (r *runtime) Run(ctx context.Context, p sandbox.Program) (result sandbox.Result, err error) {
	box, m := r.session.engine.Sandbox, &r.session.memory
	if box == nil {
		return sandbox.Result{}, sandbox.ErrUnavailable
	}
	r.turns.pass(r.branch) // so that no branch's first request waits for a program
	m.Lock()
	known := m.programs[p]
	m.Unlock()
	var elapsed time.Duration
	if timed, ok := box.(timedRunner); known == nil && ok {
		result, elapsed, err = timed.RunTimed(ctx, p)
	} else if known == nil {
		result, err = box.Run(ctx, p)
	}
	if err != nil {
		return sandbox.Result{}, err
	}
	m.Lock()
	defer m.Unlock()
	if m.programs == nil {
		m.programs = map[sandbox.Program]*program{}
	}
	if m.programs[p] == nil {
		m.programs[p] = &program{result: result}
	}
	known = m.programs[p]
	if p != (sandbox.Program{}) { // which only asks whether there is a sandbox
		r.elapsed += elapsed
		r.cost.Programs++
		if m.use(&known.uses) == known.counted {
			known.counted++
			m.cost.Programs++
		}
	}
	return known.result, nil
}

// turnstile numbers the requests of parallel branches in a fixed order: each
// branch's first call from left to right, then each one's second, and so on. A
// branch waits only for the calls before its own to start, not for their replies.
// The nil turnstile never waits.
type turnstile struct {
	moved *sync.Cond
	calls []int // how many each branch has started
}

func newTurnstile(branches int) *turnstile {
	return &turnstile{sync.NewCond(new(sync.Mutex)), make([]int, branches)}
}

// await blocks until it is the branch's turn.
func (t *turnstile) await(branch int) {
	if t == nil {
		return
	}
	t.moved.L.Lock()
	defer t.moved.L.Unlock()
	for slices.Index(t.calls, slices.Min(t.calls)) != branch {
		t.moved.Wait()
	}
}

// pass records that the branch has started a call.
func (t *turnstile) pass(branch int) { t.advance(branch, 1) }

// leave records that the branch will start no more.
func (t *turnstile) leave(branch int) { t.advance(branch, math.MaxInt32) }

func (t *turnstile) advance(branch, calls int) {
	if t == nil {
		return
	}
	t.moved.L.Lock()
	defer t.moved.L.Unlock()
	t.calls[branch] += calls
	t.moved.Broadcast()
}
