package operators

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"math"
	"slices"
	"strings"

	"flowcanvas/datasets"
	"flowcanvas/executor"
)

// Attempt is an answer that was reached on the way to a solution.
type Attempt struct {
	Answer string  `json:"answer"`
	Weight float64 `json:"weight"` // its vote: 1, less for each doubt about it
}

const (
	doubted = 0.3 // the share of a vote that is left by each of Test's doubts
	opposed = 0.9 // and by another checker's objection: just enough to lose a tie
)

// revise solves the problem again by each route that suits it, until one leaves no
// doubt, and keeps the answer that has most support among all attempts so far.
func revise(ctx context.Context, c Call) (Value, error) {
	in := c.Input
	if in.Verdict == Passed || in.Text == "" && in.Code == "" {
		return in, nil
	}
	if c.Input.Notes = ""; c.Problem.Kind == datasets.Code {
		return reviseCode(ctx, c)
	}
	own, doubts := c.attempt(in)
	in.Attempts = in.attempts(own)
	if in.Verdict == Failed && !slices.Contains(doubts, in.Critique) {
		if i := slices.Index(in.Attempts, own); i >= 0 {
			in.Attempts[i].Weight *= opposed
		}
		// Only such an objection is a hint. Test's lead a small model astray, and it would copy Verify's answer.
		if !strings.HasPrefix(in.Critique, otherMethod) {
			c.Input.Notes = in.Critique
		}
	}
	solutions, votes := []Value{in}, []Attempt{own}
	for next, err := range c.follow(ctx, c.routes(ctx)) {
		if err != nil {
			return Value{}, err
		}
		vote, doubts := c.attempt(next)
		solutions, votes, in.Attempts = append(solutions, next), append(votes, vote), append(in.Attempts, vote)
		if len(doubts) == 0 && styleOf(c.Problem) != reading { // readings are cheap, and worth a vote
			break
		}
	}
	best := c.bestSupported(in.Attempts)
	out := Value{Text: "Answer: " + best.Answer, Answer: best.Answer}
	switch i := slices.Index(votes, best); {
	case best.Answer == "":
		out = in
	case i >= 0:
		out = solutions[i]
	case own.Answer == best.Answer:
		out = in
	}
	out.Attempts, out.Verdict, out.Critique = in.Attempts, "", ""
	return out, nil
}

// routes are the ways to solve a task that is not code again, best first.
func (c Call) routes(ctx context.Context) []runFunc {
	p, _ := passageOf(c.Problem)
	switch {
	case styleOf(c.Problem) == reading:
		return []runFunc{
			reread(questionLabel + " " + p.question + "\n\n" + p.about(p.closest(2))),
			reread(p.about(p.closest(1))),
			reread(p.about(p.closest(2)) + "\nPossible answers: " + strings.Join(p.phrases(), "; ")),
		}
	case (styleOf(c.Problem) == datasets.Math || c.Input.Code != "") && c.canRunCode(ctx):
		return []runFunc{program, reason}
	case c.Input.brief() && c.Problem.Kind != datasets.Math:
		return []runFunc{answerBriefly}
	}
	return []runFunc{reason}
}

// follow yields the outcome of each route. A prompt that is too long is an error only if all are.
func (c Call) follow(ctx context.Context, routes []runFunc) iter.Seq2[Value, error] {
	return func(yield func(Value, error) bool) {
		tooLong := 0
		for _, route := range routes {
			v, err := route(ctx, c)
			if errors.Is(err, executor.ErrTooLong) {
				if tooLong++; tooLong < len(routes) {
					continue
				}
			}
			if !yield(v, err) {
				return
			}
		}
	}
}

// reread is the route that answers a passage's question from another statement of the task.
func reread(task string) runFunc {
	return func(ctx context.Context, c Call) (Value, error) {
		p := briefPrompt.of(c.Problem)
		c.Problem.Text = task
		return c.write(ctx, p, hints(c.Input.Notes))
	}
}

// attempt returns a solution's vote, and the doubts that weaken it.
func (c Call) attempt(v Value) (Attempt, []string) {
	found := c.final(v.Text)
	doubts := c.doubts(v, found)
	if !wellFormed(c.Problem, found) {
		return Attempt{}, doubts
	}
	return Attempt{found, math.Pow(doubted, float64(len(doubts)))}, doubts
}

// attempts returns a copy of a solution's attempts, of which its own vote is the first.
func (v Value) attempts(own Attempt) []Attempt {
	if v.Attempts == nil {
		return []Attempt{own}
	}
	return slices.Clone(v.Attempts)
}

// bestSupported returns the earliest attempt that the votes favour. Phrases support
// each other as far as their words overlap.
func (c Call) bestSupported(attempts []Attempt) Attempt {
	votes := map[string]float64{}
	for _, a := range attempts {
		if _, counted := votes[a.Answer]; !counted {
			for _, other := range attempts {
				votes[a.Answer] += other.Weight * c.Problem.Match(a.Answer, other.Answer)
			}
		}
	}
	support := func(a Attempt) float64 {
		if c.Problem.Kind == datasets.QA { // a doubtful phrase overlaps with sound ones
			return votes[a.Answer] * a.Weight
		}
		return votes[a.Answer]
	}
	return slices.MaxFunc(attempts, func(a, b Attempt) int {
		return cmp.Or(cmp.Compare(support(a), support(b)), cmp.Compare(a.Weight, b.Weight))
	})
}
