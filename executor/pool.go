package executor

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"flowcanvas/internal/hub"
	"flowcanvas/internal/lm"
)

// Price is what an executor charges, in dollars for a million tokens.
type Price struct{ Prompt, Output float64 }

func (p Price) of(r Reply) float64 {
	return AddDollars(p.Prompt*float64(r.PromptTokens)/1e6, p.Output*float64(r.OutputTokens)/1e6)
}

// AddDollars rounds a sum to a millionth of a millionth, so that a total does not
// depend on the order of its terms.
func AddDollars(a, b float64) float64 { return math.Round((a+b)*1e12) / 1e12 }

// PoolOptions say how a [Pool] may use its executors.
type PoolOptions struct {
	Cache    *Cache
	Account  *Account
	Limits   Limits           // for each remote executor
	Prices   map[string]Price // by spec
	Progress hub.Progress
	// DryRun makes no call. What the cache lacks gets a stand-in, and is added to the [Pool.Estimate].
	DryRun bool
}

// Pool is the executors of one command, each behind the same cache and account. As
// an [Executor] it sends a request to the one that it names, or else to the main one.
type Pool struct {
	options PoolOptions
	main    string
	halt    halt
	members map[string]*member
	front   Executor // see Wrap
}

type member struct {
	Executor
	price     Price
	rehearsal *rehearsal  // in a dry run
	sampler   *lm.Sampler // if it runs in this process
}

// OpenPool opens executors, of which the first is the main one.
func OpenPool(ctx context.Context, specs []string, options PoolOptions) (*Pool, error) {
	p := &Pool{options: options, main: specs[0], members: map[string]*member{}}
	for _, spec := range specs {
		if p.members[spec] == nil {
			backend, err := open(ctx, spec, options.Progress, options.DryRun)
			if err != nil {
				return nil, err
			}
			p.add(spec, backend)
		}
	}
	return p, nil
}

func (p *Pool) add(spec string, backend Executor) {
	m := &member{price: p.options.Prices[spec]}
	if l, ok := backend.(*local); ok {
		m.sampler = l.sampler
	}
	if p.options.DryRun {
		m.rehearsal = &rehearsal{identity: backend.Identity()}
		m.Executor = p.options.Cache.Executor(m.rehearsal)
	} else {
		m.Executor = p.options.Cache.Executor(p.govern(spec, backend))
	}
	p.members[spec] = m
}

// Sampler returns the model behind an open executor, for a caller that masks its tokens.
// It is nil unless that model runs in this process.
func (p *Pool) Sampler(spec string) *lm.Sampler { return p.members[spec].sampler }

// Identity is that of the main executor.
func (p *Pool) Identity() string { return p.members[p.main].Identity() }

// Wrap sends every request through what wrap makes of the pool, whoever asks. It must come before the first.
func (p *Pool) Wrap(wrap func(Executor) Executor) { p.front = wrap(unwrapped{p}) }

// Complete answers a request and prices the reply.
func (p *Pool) Complete(ctx context.Context, req Request) (Reply, error) {
	if p.front != nil {
		return p.front.Complete(ctx, req)
	}
	return unwrapped{p}.Complete(ctx, req)
}

type unwrapped struct{ *Pool }

func (p unwrapped) Complete(ctx context.Context, req Request) (Reply, error) {
	m := p.members[cmp.Or(req.Executor, p.main)]
	if m == nil {
		return Reply{}, fmt.Errorf("the executor %s was not opened", req.Executor)
	}
	req.Executor = ""
	reply, err := m.Complete(ctx, req)
	reply.Dollars = m.price.of(reply)
	return reply, err
}
