package optimize

import (
	"context"
	"sync"

	"flowcanvas/executor"
)

// meter is an executor that keeps to the budget. A call starts only when the most that
// it could cost still fits beside what the calls under way could.
type meter struct {
	executor.Executor
	budget int

	mu          sync.Mutex
	freed       *sync.Cond
	spent, held int
	dollars     float64
	slack       int  // the most that a call of this step held and did not use
	exhausted   bool // a call did not fit, and no other may start
}

func newMeter(inner executor.Executor, budget int) *meter {
	m := &meter{Executor: inner, budget: budget}
	m.freed = sync.NewCond(&m.mu)
	return m
}

func (m *meter) Complete(ctx context.Context, req executor.Request) (executor.Reply, error) {
	return m.charge(req.MostTokens(), func() (executor.Reply, error) { return m.Executor.Complete(ctx, req) })
}

// charge makes a call that uses no more than most tokens.
func (m *meter) charge(most int, call func() (executor.Reply, error)) (executor.Reply, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for m.held > 0 && m.spent+m.held+most > m.budget {
		m.freed.Wait()
	}
	if m.exhausted = m.exhausted || m.spent+most > m.budget; m.exhausted {
		return executor.Reply{}, ErrBudget
	}
	m.held += most
	m.mu.Unlock()
	reply, err := call()
	m.mu.Lock()
	m.held, m.spent, m.slack = m.held-most, m.spent+reply.Tokens(), max(m.slack, most-reply.Tokens())
	m.dollars = executor.AddDollars(m.dollars, reply.Dollars)
	m.freed.Broadcast()
	return reply, err
}

// endStep returns the step's dollars, and whether it stands. It does only if its calls would
// have fitted in any order, so that where a run stops does not depend on scheduling.
func (m *meter) endStep() (dollars float64, fits bool) {
	dollars, fits = m.dollars, !m.exhausted && m.spent+m.slack <= m.budget
	m.dollars, m.slack, m.exhausted = 0, 0, !fits
	return dollars, fits
}
