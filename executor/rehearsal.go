package executor

import (
	"context"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strings"
	"sync"
)

// maxStandInTokens bounds the text of a stand-in, though not its count.
const maxStandInTokens = 4096

// Estimate is what a dry run would have asked of one executor, beyond the cache.
type Estimate struct {
	Executor     string   `json:"executor"`
	Calls        int      `json:"calls"`
	PromptTokens int      `json:"prompt_tokens"`     // estimated from the prompts' bytes
	OutputTokens int      `json:"max_output_tokens"` // if every reply runs to its limit
	Dollars      *float64 `json:"dollars"`           // nil without a price
}

// Estimate returns what a dry run has counted so far, for each executor.
func (p *Pool) Estimate() (all []Estimate) {
	for _, spec := range slices.Sorted(maps.Keys(p.members)) {
		r := p.members[spec].rehearsal
		r.mu.Lock()
		e := Estimate{Executor: spec, Calls: r.calls, PromptTokens: r.total.PromptTokens, OutputTokens: r.total.OutputTokens}
		if price, known := p.options.Prices[spec]; known {
			e.Dollars = new(price.of(r.total))
		}
		r.mu.Unlock()
		all = append(all, e)
	}
	return all
}

// rehearsal takes a back end's place in a dry run.
type rehearsal struct {
	identity string
	mu       sync.Mutex
	calls    int
	total    Reply
}

func (r *rehearsal) Identity() string { return r.identity }

// Complete returns the reply that leads to the most work: it is as long as allowed, is
// no valid program, objects to what it reviews, and agrees with no other reply.
func (r *rehearsal) Complete(_ context.Context, req Request) (Reply, error) {
	if _, err := req.ending(); err != nil {
		return Reply{}, err
	}
	const opening = "Wrong. "
	own := fmt.Sprint(crc32.ChecksumIEEE(fmt.Append(nil, r.identity, req)))
	filler := strings.Repeat(own+" ", max((bytesPerToken*min(req.MaxTokens, maxStandInTokens)-len(opening))/(len(own)+1), 1))
	reply := Reply{Text: opening + filler, PromptTokens: req.likelyPromptTokens(), OutputTokens: req.MaxTokens, StandIn: true}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.calls++
	r.total.PromptTokens += reply.PromptTokens
	r.total.OutputTokens += reply.OutputTokens
	return reply, nil
}
