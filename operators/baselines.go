package operators

import (
	"context"
	"hash/fnv"
	"math/rand/v2"

	"flowcanvas/datasets"
	"flowcanvas/executor"
)

// Refine is self-refinement's reviser: it reasons again, with the critique as a hint.
var Refine = Operator{
	Name: "Refine", Role: Reviser, Description: "reasons again", Reads: Solution | Critique, MaxCalls: writeCalls,
	Run: step(func(ctx context.Context, c Call) (Value, error) {
		return c.rewrite(ctx, reasonPrompt.of(c.Problem), hints(c.Input.Critique))
	}),
}

// MaxSamples is the most solutions that [SelfConsistency] draws for one problem.
const MaxSamples = 256

// SelfConsistency sends Custom's request until it has that many samples or has spent
// that many tokens, and takes the commonest answer. Answers are counted as ScEnsemble
// counts them, so code that passes the public examples wins. A tie goes to the
// earliest sample, and the first is the greedy one.
//
// There is always one sample. The last is drawn with the probability that makes
// the mean cost over many problems equal to tokens.
func SelfConsistency(samples, tokens int) Operator {
	run := func(ctx context.Context, c Call) (Value, error) {
		meter, dither := &metered{Runtime: c.Runtime}, uniform(c.Problem.Text)
		c.Runtime = meter
		var drawn []Value
		for n := 0; n == 0 || n < samples && float64(meter.tokens)*(1+dither/float64(n)) < float64(tokens); n++ {
			v, err := reason(ctx, c)
			if err != nil {
				return Value{}, err
			}
			drawn = append(drawn, v)
		}
		c.Input = drawn[0]
		c.Input.Candidates = drawn
		return merger(func(_ context.Context, _ Call, camps []camp) (Value, error) { return camps[0].first, nil })(ctx, c)
	}
	most := func(kind datasets.Kind) int { return max(samples, 1) * writeCalls(kind) }
	return Operator{Name: "SelfConsistency", Role: Solver, Description: "reasons many times and takes a vote", Run: step(run), MaxCalls: most}
}

// metered counts the tokens that pass through a runtime.
type metered struct {
	Runtime
	tokens int
}

func (m *metered) Complete(ctx context.Context, req executor.Request) (executor.Reply, error) {
	reply, err := m.Runtime.Complete(ctx, req)
	m.tokens += reply.Tokens()
	return reply, err
}

// uniform is a number from 0 to 1 that depends on text alone.
func uniform(text string) float64 {
	h := fnv.New64a()
	h.Write([]byte(text))
	return rand.New(rand.NewPCG(h.Sum64(), 0)).Float64()
}
