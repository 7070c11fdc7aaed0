package executor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"path/filepath"
	"sync"
	"time"

	"flowcanvas/internal/rundir"
)

// SpendingFile is the name of an account's record in a run or evaluation folder.
const SpendingFile = "spending.json"

const (
	spendingVersion = 1
	saveInterval    = 5 * time.Second
	// maxAdvance bounds what the record holds back for requests not yet made, which
	// spares most of them a wait for the disk.
	maxAdvance = 50_000
)

// Cap is a limit on the tokens paid for.
type Cap struct {
	Tokens int64
	All    bool // it counts every executor, and not just those that bill
}

// DefaultCap applies unless the user gives another.
var DefaultCap = Cap{Tokens: 2_000_000}

// CapError reports a request that the cap has no room for.
type CapError struct {
	Cap, Spent, Needed int64
	Unconfirmed        int64 // the part of Spent that is [Spending.Unconfirmed]
}

func (e *CapError) Error() string {
	spent := fmt.Sprintf("%d tokens are spent", e.Spent)
	if e.Unconfirmed > 0 {
		spent += fmt.Sprintf(" (counting %d for requests that were cut off, which may have cost less)", e.Unconfirmed)
	}
	return fmt.Sprintf("the token cap of %d is reached: %s, and the next request may take %d; raise it with --token-cap", e.Cap, spent, e.Needed)
}

func (e *CapError) Unwrap() error { return ErrHalted }

// DollarCapError reports a request that the cap on dollars has no room for.
type DollarCapError struct{ Cap, Spent, Needed float64 }

func (e *DollarCapError) Error() string {
	return fmt.Sprintf("the dollar cap of $%g is reached: $%.4g is spent or unconfirmed, and the next request may take $%.4g; raise it with --dollar-cap", e.Cap, e.Spent, e.Needed)
}

func (e *DollarCapError) Unwrap() error { return ErrHalted }

// Spending is what has been paid for.
type Spending struct {
	Version int     `json:"version"`
	Tokens  int64   `json:"tokens"`        // on all executors
	Billed  int64   `json:"billed_tokens"` // the part of Tokens on those that bill
	Dollars float64 `json:"dollars"`
	// Unconfirmed is the most that requests without a reply can have cost. It counts against the cap.
	Unconfirmed        int64   `json:"unconfirmed_tokens"`
	UnconfirmedDollars float64 `json:"unconfirmed_dollars,omitempty"` // likewise, under a cap on dollars
}

// Account keeps spending within a cap. Before a request is sent, the most that it
// can cost is set aside, and is on disk if the account has a record.
type Account struct {
	cap       *Cap    // nil for none
	dollarCap float64 // infinite for none

	mu      sync.Mutex
	spent   Spending
	held    amount        // for the requests in flight
	holds   int           // how many they are
	excess  int64         // the most by which a server has counted more than was set aside
	settled chan struct{} // closed when a request ends
	path    string
	covered amount // how much of the caps the record counts as used
	savedAt time.Time
}

// amount is a share of the two caps.
type amount struct {
	tokens  int64
	dollars float64
}

func (a amount) plus(b amount) amount {
	return amount{a.tokens + b.tokens, AddDollars(a.dollars, b.dollars)}
}

func (a amount) exceeds(b amount) bool { return a.tokens > b.tokens || a.dollars > b.dollars }

// NewAccount starts with nothing spent. A nil limit is no cap.
func NewAccount(limit *Cap) *Account {
	return &Account{cap: limit, dollarCap: math.Inf(1), spent: Spending{Version: spendingVersion}, settled: make(chan struct{})}
}

// CapDollars limits what is paid at the executors' prices. It must come before the first request.
func (a *Account) CapDollars(limit float64) { a.dollarCap = limit }

// ReadSpending reads a folder's record.
func ReadSpending(dir string) (s Spending, err error) {
	path := filepath.Join(dir, SpendingFile)
	err = rundir.ReadJSON(path, &s, &s.Version, spendingVersion)
	if err == nil && (min(s.Tokens, s.Billed, s.Unconfirmed) < 0 || min(s.Dollars, s.UnconfirmedDollars) < 0) {
		err = fmt.Errorf("%s: a count is negative", path)
	}
	return s, err
}

// Load adds what a folder's record says was spent, if it has one.
func (a *Account) Load(dir string) error {
	before, err := ReadSpending(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return fmt.Errorf("%w; delete it to count from zero", err)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.add(before)
	return nil
}

// Record loads a folder's record and keeps it up to date. The caller must have the folder to itself.
func (a *Account) Record(dir string) error {
	if err := a.Load(dir); err != nil {
		return err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.path = filepath.Join(dir, SpendingFile)
	return a.save(amount{})
}

// Flush makes the record exact.
func (a *Account) Flush() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.save(amount{})
}

// Spent is the total so far, with what was loaded.
func (a *Account) Spent() Spending {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.spent
}

// Left returns how many more tokens an executor may use, if the cap applies to it.
func (a *Account) Left(spec string) (tokens int64, capped bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.caps(IsBilled(spec)) {
		return 0, false
	}
	return max(a.cap.Tokens-a.used().tokens, 0), true
}

func (a *Account) caps(billed bool) bool { return a.cap != nil && (billed || a.cap.All) }

// used is what counts against the caps.
func (a *Account) used() amount {
	used := amount{tokens: a.spent.Billed + a.spent.Unconfirmed}
	if a.cap != nil && a.cap.All {
		used.tokens = a.spent.Tokens + a.spent.Unconfirmed
	}
	if !math.IsInf(a.dollarCap, 1) {
		used.dollars = AddDollars(a.spent.Dollars, a.spent.UnconfirmedDollars)
	}
	return used
}

func (a *Account) add(s Spending) {
	a.spent.Tokens += s.Tokens
	a.spent.Billed += s.Billed
	a.spent.Unconfirmed += s.Unconfirmed
	a.spent.Dollars = AddDollars(a.spent.Dollars, s.Dollars)
	a.spent.UnconfirmedDollars = AddDollars(a.spent.UnconfirmedDollars, s.UnconfirmedDollars)
}

// save writes the record as it should read if the process died with advance more in flight.
func (a *Account) save(advance amount) error {
	if a.path == "" {
		return nil
	}
	record, open := a.spent, a.held.plus(advance)
	record.Unconfirmed += open.tokens
	record.UnconfirmedDollars = AddDollars(record.UnconfirmedDollars, open.dollars)
	if err := rundir.WriteJSON(a.path, record); err != nil {
		return fmt.Errorf("recording what is spent: %w", err)
	}
	a.covered, a.savedAt = a.used().plus(open), time.Now()
	return nil
}

// hold is what has been set aside for one request.
type hold struct {
	account *Account
	billed  bool
	most    int64 // the request's own bound on tokens
	amount        // its part of the account's held
}

// reserve waits until the caps have room for a request beside those in flight. It fails
// if there would be none without them.
func (a *Account) reserve(ctx context.Context, billed bool, most int, dollars float64) (hold, error) {
	h := hold{account: a, billed: billed, most: int64(most)}
	a.mu.Lock()
	defer a.mu.Unlock()
	for {
		if err := ctx.Err(); err != nil {
			return h, err
		}
		// advance is recorded beyond the need, for the requests to come.
		var need, advance amount
		limit, before := amount{math.MaxInt64, a.dollarCap}, a.used().plus(a.held)
		if a.caps(billed) {
			limit.tokens, need.tokens = a.cap.Tokens, h.most+a.excess
			advance.tokens = min(need.tokens+min(limit.tokens/100, maxAdvance), limit.tokens-before.tokens)
		}
		if !math.IsInf(limit.dollars, 1) {
			need.dollars, advance.dollars = dollars, max(min(dollars+limit.dollars/100, limit.dollars-before.dollars), 0)
		}
		switch after := before.plus(need); {
		case need == amount{}:
			return h, nil
		case !after.exceeds(limit):
			if after.exceeds(a.covered) {
				if err := a.save(advance); err != nil {
					return h, fmt.Errorf("%w: %w", ErrHalted, err)
				}
			}
			h.amount, a.held, a.holds = need, a.held.plus(need), a.holds+1
			return h, nil
		case a.holds > 0:
			settled := a.settled
			a.mu.Unlock()
			select {
			case <-settled:
			case <-ctx.Done():
			}
			a.mu.Lock()
		case after.tokens > limit.tokens:
			return h, &CapError{limit.tokens, before.tokens, need.tokens, a.spent.Unconfirmed}
		default:
			return h, &DollarCapError{limit.dollars, before.dollars, need.dollars}
		}
	}
}

// pay ends a request that was answered.
func (h hold) pay(tokens int, dollars float64) {
	s := Spending{Tokens: int64(tokens), Dollars: dollars}
	if h.billed {
		s.Billed = s.Tokens
	}
	h.settle(s)
}

// release ends a request that failed. If the server may have worked on it, it counts in full.
func (h hold) release(worked bool) {
	switch {
	case h.amount == amount{}:
	case worked:
		h.settle(Spending{Unconfirmed: h.tokens, UnconfirmedDollars: h.dollars})
	default:
		h.settle(Spending{})
	}
}

func (h hold) settle(s Spending) {
	a := h.account
	a.mu.Lock()
	defer a.mu.Unlock()
	a.add(s)
	capped := h.amount != amount{} // otherwise the record may lag, which spares each call a wait for the disk
	if capped {
		a.held, a.excess = a.held.plus(amount{-h.tokens, -h.dollars}), max(a.excess, s.Tokens-h.most)
		if a.holds--; a.holds == 0 {
			a.held = amount{} // whatever rounding has left
		}
		close(a.settled)
		a.settled = make(chan struct{})
	}
	if a.path != "" && (capped && a.used().plus(a.held).exceeds(a.covered) || time.Since(a.savedAt) > saveInterval) {
		_ = a.save(amount{}) // the next reservation, or Flush, meets the same failure and reports it
	}
}
