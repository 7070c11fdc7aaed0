package lm

import (
	"context"
	"errors"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"

	"flowcanvas/internal/kernel"
)

// ErrContextFull reports a sequence longer than the model's context.
var ErrContextFull = errors.New("the model's context is full")

// Generation asks a sampler to continue a prompt.
type Generation struct {
	Prompt      []int32
	Legal       Legal   // for the first token
	Temperature float64 // 0 is greedy
	Rand        *rand.Rand
	// Next hears each drawn token and says how to go on. It runs on the sampler's
	// threads, so it must not block.
	Next func(token int32, logProb float32) Continuation
	// Observe, if set, sees the legal tokens' logits before each draw. It may change
	// them, and must not keep them.
	Observe func(logits []float32)
}

// Continuation is what follows a drawn token.
type Continuation struct {
	Stop   bool
	Forced []int32 // appended without a choice
	Legal  Legal   // for the token after those
}

// Sampler batches concurrent generations. Each pass takes whatever tokens are
// waiting, so requests join and leave at any time, and a prefix that it has seen
// before, from any request, is not computed again.
type Sampler struct {
	model   *Model
	adapter *Adapter
	cache   *cache
	work    *tape
	record  *tape // a trainer's, to keep activations for; may be nil

	mu      sync.Mutex
	arrived []*request
	running bool
	idle    sync.WaitGroup
}

// request is a generation in progress.
type request struct {
	Generation
	ctx    context.Context
	tokens []int32
	pages  []*page
	cached int     // how many tokens pages holds
	draft  []int32 // guesses at the next tokens, computed in this pass
	trust  int     // how many tokens the next draft may have
	over   bool
	err    error
	done   chan struct{}
}

// NewSampler returns a sampler of the model with an adapter, which may be nil.
func (m *Model) NewSampler(adapter *Adapter) *Sampler {
	return &Sampler{model: m, adapter: adapter, cache: m.newCache(), work: m.newTape(passRows, nil)}
}

// Model returns the model that s samples.
func (s *Sampler) Model() *Model { return s.model }

// Generate runs g until its Next stops it. It is safe for concurrent use.
func (s *Sampler) Generate(ctx context.Context, g Generation) error {
	return s.submit(ctx, &request{Generation: g})
}

// Embed returns the mean of the final hidden states of all tokens but the first, whose
// state says little of the text. It needs two or more, and is safe for concurrent use.
func (s *Sampler) Embed(ctx context.Context, tokens []int32) ([]float32, error) {
	mean, r := make([]float32, s.model.Hidden), new(request)
	r.Generation = Generation{Prompt: tokens, Legal: Legal{Only: []int32{0}}, Next: func(int32, float32) Continuation {
		for i := 1; i < len(tokens); i++ {
			for j, x := range r.pages[i/pageTokens].hidden.Row(i % pageTokens) {
				mean[j] += x / float32(len(tokens)-1)
			}
		}
		return Continuation{Stop: true}
	}}
	return mean, s.submit(ctx, r)
}

func (s *Sampler) submit(ctx context.Context, r *request) error {
	if len(r.Prompt) == 0 {
		return errors.New("empty prompt")
	}
	if len(r.Prompt) > s.model.Context {
		return ErrContextFull
	}
	r.ctx, r.tokens, r.trust, r.done = ctx, slices.Clone(r.Prompt), 2, make(chan struct{})
	s.mu.Lock()
	s.arrived = append(s.arrived, r)
	if !s.running {
		s.running = true
		s.idle.Go(s.serve)
	}
	s.mu.Unlock()
	<-r.done
	return r.err
}

// Reset forgets every cached prefix. No generation may be in progress.
func (s *Sampler) Reset() {
	s.idle.Wait()
	s.cache.forget()
}

// serve runs passes until no request is left.
func (s *Sampler) serve() {
	var queue []*request // oldest first
	for {
		runtime.Gosched() // callers that were just answered may have more to ask
		cores.Lock()
		s.mu.Lock()
		queue, s.arrived = append(queue, s.arrived...), nil
		s.running = len(queue) > 0
		s.mu.Unlock()
		if len(queue) == 0 {
			cores.Unlock()
			return
		}
		queue = s.pass(queue)
		cores.Unlock()
	}
}

// pass advances the oldest requests, and returns those that are not over.
func (s *Sampler) pass(queue []*request) []*request {
	queue = slices.DeleteFunc(queue, s.retire)
	batch := queue[:min(len(queue), maxBatch)]
	s.compute(s.plan(batch))
	s.choose(batch)
	return slices.DeleteFunc(queue, s.retire)
}

// retire answers r if it is over or cancelled.
func (s *Sampler) retire(r *request) bool {
	if !r.over {
		if r.err = r.ctx.Err(); r.err == nil {
			return false
		}
	}
	s.cache.release(r.pages...)
	close(r.done)
	return true
}

// compute runs the model over spans, and fills in their pages.
func (s *Sampler) compute(spans []span) {
	rows := 0
	for i, span := range spans {
		for range span.tokens {
			spans[i].rows, rows = append(spans[i].rows, int32(rows)), rows+1
		}
	}
	if rows == 0 {
		return
	}
	tape, first := s.work, 0
	if t := s.record; t != nil {
		if t.used += rows; t.used <= t.rows() {
			tape, first = t, t.used-rows
		}
	}
	hidden := s.model.newPass(s.adapter, spans, tape.window(first, first+rows)).forward()
	for _, span := range spans {
		for i, row := range span.rows {
			p, token := span.pages[(span.start+i)/pageTokens], (span.start+i)%pageTokens
			copy(p.hidden.Row(token), hidden.Row(int(row)))
			p.tapeRows[token], p.ready = int32(first)+row, len(p.tokens)
		}
	}
}

// choose draws the next token of each request whose tokens are all computed.
func (s *Sampler) choose(batch []*request) {
	var hidden [][]float32
	var legal []Legal
	var ready []*request
	var first []int
	for _, r := range batch {
		if r.cached == len(r.tokens) {
			ready, first = append(ready, r), append(first, len(hidden))
			for i := range 1 + len(r.draft) {
				hidden, legal = append(hidden, r.lastPage().hidden.Row((r.cached-1)%pageTokens+i)), append(legal, r.Legal)
			}
		}
	}
	scratch := kernel.GetScratch()
	defer scratch.Release()
	logits := s.model.head.logits(hidden, legal, scratch)
	kernel.Parallel(len(ready), func(i int) { ready[i].advance(logits.of[first[i]:], s.model.Context) })
}

// advance draws one token, and another for each token of the draft that proves right.
func (r *request) advance(logits [][]float32, context int) {
	draft := r.draft
	r.draft = nil
	for i := 0; ; i++ {
		if r.Observe != nil {
			r.Observe(logits[i])
		}
		index, logProb, ok := draw(logits[i], r.Legal, r.Temperature, r.Rand)
		if !ok {
			r.over, r.err = true, errors.New("the model's output is not a number: its weights are damaged or training diverged")
			return
		}
		token := r.Legal.token(index)
		next := r.Next(token, logProb)
		r.tokens, r.Legal, r.over = append(append(r.tokens, token), next.Forced...), next.Legal, next.Stop
		if !r.over && len(r.tokens) > context {
			r.over, r.err = true, ErrContextFull
		}
		if r.over || i == len(draft) || token != draft[i] || next.Forced != nil || next.Legal.Only != nil {
			if len(draft) > 0 {
				r.trust = 2 * (i + 1)
			}
			return
		}
		p := r.lastPage()
		p.tokens = append(p.tokens, token)
		p.ready, r.cached = len(p.tokens), r.cached+1
	}
}

func (r *request) lastPage() *page { return r.pages[len(r.pages)-1] }
