package executor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/sync/singleflight"
	"golang.org/x/time/rate"
)

// DefaultConcurrency is how many requests a remote executor has in flight at most.
const DefaultConcurrency = 128

// haltTime is how long calls fail at once after an executor has halted. A run has
// stopped by then, and a server gets to try again.
const haltTime = time.Minute

// Limits slow down the requests to a remote executor. A rate of 0 is no limit.
type Limits struct {
	Concurrency       int // 0 means DefaultConcurrency
	RequestsPerMinute int
	TokensPerMinute   int
}

// governor stands between the cache and a back end. It keeps to the limits and the
// cap, times the calls, and tells one bad request from an executor that cannot go on.
type governor struct {
	Executor
	remote, billed bool
	price          Price
	account        *Account
	halt           *halt

	slots            *semaphore.Weighted // nil for no limit, like the next two
	requests, tokens *rate.Limiter
	probes           singleflight.Group
}

func (p *Pool) govern(spec string, backend Executor) *governor {
	g := &governor{
		Executor: backend, remote: IsRemote(spec), billed: IsBilled(spec),
		price: p.options.Prices[spec], account: p.options.Account, halt: &p.halt,
	}
	if limits := p.options.Limits; g.remote {
		g.slots = semaphore.NewWeighted(int64(cmp.Or(limits.Concurrency, DefaultConcurrency)))
		g.requests, g.tokens = perMinute(limits.RequestsPerMinute), perMinute(limits.TokensPerMinute)
	}
	return g
}

// perMinute allows a burst of one second's worth, since servers count over spans shorter than a minute.
func perMinute(n int) *rate.Limiter {
	if n <= 0 {
		return nil
	}
	return rate.NewLimiter(rate.Limit(float64(n)/60), max(n/60, 1))
}

func pace(ctx context.Context, limiter *rate.Limiter, n int) (err error) {
	for ; limiter != nil && n > 0 && err == nil; n -= limiter.Burst() {
		err = limiter.WaitN(ctx, min(n, limiter.Burst()))
	}
	return err
}

func (g *governor) Complete(ctx context.Context, req Request) (Reply, error) {
	if _, err := req.ending(); err != nil {
		return Reply{}, err
	}
	// A halt ends the waiting, but not a call under way, whose reply is being paid for.
	running := g.halt.context()
	waiting, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(running, cancel)()
	stopped := func(err error) error { return cmp.Or(context.Cause(running), err) }
	if g.slots != nil {
		if err := g.slots.Acquire(waiting, 1); err != nil {
			return Reply{}, stopped(err)
		}
		defer g.slots.Release(1)
	}
	if err := stopped(pace(waiting, g.tokens, req.likelyPromptTokens()+req.MaxTokens)); err != nil {
		return Reply{}, err
	}

	reply, err := g.call(ctx, waiting, req, maxTries)
	switch {
	case err == nil || errors.Is(err, ErrTooLong):
		return reply, err
	case waiting.Err() != nil || running.Err() != nil:
		return Reply{}, stopped(err)
	case errors.Is(err, ErrHalted):
		return Reply{}, g.halt.stop(err)
	case g.remote && (hopeless(err) || !g.answers(ctx)):
		return Reply{}, g.halt.stop(fmt.Errorf("%w: %w", ErrHalted, err))
	}
	return Reply{}, err
}

// call makes a request. Each try waits for the rate limit and for room in the account.
func (g *governor) call(ctx, waiting context.Context, req Request, tries uint) (Reply, error) {
	var held hold
	var start time.Time
	admit := func() (err error) {
		if err = pace(waiting, g.requests, 1); err == nil {
			held, err = g.account.reserve(waiting, g.billed, req.MostTokens(), g.price.of(Reply{PromptTokens: req.MostTokens() - req.MaxTokens, OutputTokens: req.MaxTokens}))
		}
		start = time.Now()
		return err
	}
	fail := func(err error) {
		held.release(g.remote && !refused(err))
		held = hold{}
	}
	if err := admit(); err != nil {
		return Reply{}, err
	}
	reply, err := g.Executor.Complete(withRetries(ctx, retries{tries, func(last error) error { fail(last); return admit() }}), req)
	if err != nil {
		fail(err)
		return Reply{}, err
	}
	reply.Elapsed = time.Since(start)
	held.pay(reply.Tokens(), g.price.of(reply))
	return reply, nil
}

// answers reports whether the server answers a trivial request. If so, a failure was
// its request's own, and the run can go on without it.
func (g *governor) answers(ctx context.Context) bool {
	_, err, _ := g.probes.Do("", func() (any, error) {
		return g.call(ctx, ctx, Request{Messages: []Message{{"user", "Say OK."}}, MaxTokens: 16}, probeTries)
	})
	return err == nil || errors.Is(err, context.Canceled)
}

// halt makes every call fail for a while.
type halt struct {
	mu      sync.Mutex
	running context.Context
	cancel  context.CancelCauseFunc
	until   time.Time
}

// context ends, with the reason as its cause, at a halt.
func (h *halt) context() context.Context {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.running == nil || h.running.Err() != nil && time.Now().After(h.until) {
		h.running, h.cancel = context.WithCancelCause(context.Background())
	}
	return h.running
}

func (h *halt) stop(reason error) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.until = time.Now().Add(haltTime)
	h.cancel(reason)
	return reason
}
