package executor

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func recorded(t *testing.T, limit Cap, dir string) *Account {
	t.Helper()
	a := NewAccount(&limit)
	if err := a.Record(dir); err != nil {
		t.Fatal(err)
	}
	return a
}

var mostTokens = int64(question("0000").MostTokens())

func TestTheCapHoldsUnderLoadAndAcrossResumes(t *testing.T) {
	dir, backend := t.TempDir(), &steady{tokens: 100}
	for i, limit := range []int64{0, 5000, 5000, 12000} {
		synctest.Test(t, func(t *testing.T) {
			a := recorded(t, Cap{Tokens: limit}, dir)
			halted := flood(t, poolOf(t, "openai:m", backend, PoolOptions{Account: a, Limits: Limits{Concurrency: 500}}), 1000*i, 500)
			paid := 100 * backend.calls.Load()
			if err := a.Flush(); err != nil || halted == 0 || paid > limit || paid <= limit-mostTokens || a.Spent() != (Spending{Version: 1, Tokens: paid, Billed: paid}) {
				t.Errorf("cap %d: paid %d, recorded %+v, %d halted, %v", limit, paid, a.Spent(), halted, err)
			}
		})
	}
}

func TestTheDollarCapHoldsUnderLoadAndIsRecordedAhead(t *testing.T) {
	dir, backend := t.TempDir(), &steady{tokens: 100}
	options := PoolOptions{Prices: map[string]Price{"ollama:m": {Prompt: 10, Output: 10}}}
	account := func(limit float64, open func(*Account, string) error) *Account {
		a := NewAccount(nil)
		if a.CapDollars(limit); open(a, dir) != nil {
			t.Error("the record cannot be opened")
		}
		return a
	}
	for i, limit := range []float64{0, 0.05, 0.05, 0.12} {
		synctest.Test(t, func(t *testing.T) {
			options.Account = account(limit, (*Account).Record)
			paid := func() float64 { return AddDollars(float64(backend.calls.Load())/1000, 0) }
			go func() {
				if synctest.Wait(); account(limit, (*Account).Load).used().dollars < paid() {
					t.Errorf("cap %g: a kill now would forget requests in flight", limit)
				}
			}()
			halted := flood(t, poolOf(t, "ollama:m", backend, options), 1000*i, 500)
			if err := options.Account.Flush(); err != nil || halted == 0 || paid() > limit || paid() <= limit-float64(mostTokens)/1e5 {
				t.Errorf("cap %g: paid %g, %d halted, %v", limit, paid(), halted, err)
			}
			time.Sleep(time.Second)
		})
	}
}

func TestOnlyAGivenCapCountsFreeExecutors(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, all := range []bool{false, true} {
			p := poolOf(t, "ollama:m", &steady{tokens: 100}, PoolOptions{Account: NewAccount(&Cap{1000, all})})
			if halted := flood(t, p, 0, 50); (halted > 0) != all {
				t.Errorf("all=%v: %d halted", all, halted)
			}
		}
	})
}

func TestAServerThatCountsMoreOvershootsByOneRoundAtMost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := NewAccount(&Cap{Tokens: 100_500})
		flood(t, poolOf(t, "openai:m", &steady{tokens: 1000}, PoolOptions{Account: a, Limits: Limits{Concurrency: 32}}), 0, 500)
		if paid := a.Spent().Billed; paid != 100_000 {
			t.Errorf("paid %d", paid)
		}
	})
}

func TestTheRecordNeverCountsLessThanWasSent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const limit = 100_000
		dir, backend := t.TempDir(), &steady{tokens: 100}
		go flood(t, poolOf(t, "openai:m", backend, PoolOptions{Account: recorded(t, Cap{Tokens: limit}, dir)}), 0, 320)
		for range 12 {
			time.Sleep(time.Second)
			synctest.Wait()
			after := NewAccount(&Cap{Tokens: limit}) // what a resume would find after a kill
			err := after.Load(dir)
			if sent, used := 100*backend.calls.Load(), after.used().tokens; err != nil || used < sent || used > sent+DefaultConcurrency*mostTokens+limit/100 {
				t.Errorf("%d sent, %d recorded, %v", sent, used, err)
			}
		}
	})
}

func TestRequestsWithoutAReplyCountUnlessRefused(t *testing.T) {
	newMockServer(t, respond(503, ""), respond(200, `{"choices":[`), respond(429, ""), respond(200, openAIKind.good))
	a := NewAccount(&DefaultCap)
	flood(t, openPool(t, PoolOptions{Account: a}, "openai:m"), 0, 1)
	if got := a.Spent(); got != (Spending{1, 11, 11, 0, mostTokens, 0}) {
		t.Errorf("after retries: %+v", got)
	}
	synctest.Test(t, func(t *testing.T) {
		a := NewAccount(&DefaultCap)
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		_, err := poolOf(t, "openai:m", &steady{}, PoolOptions{Account: a}).Complete(ctx, question("0000"))
		if synctest.Wait(); errors.Is(err, ErrHalted) || a.Spent().Unconfirmed != mostTokens {
			t.Errorf("after an interruption: %+v, %v", a.Spent(), err)
		}
	})
}

func TestABadRecordIsNeverTakenForZero(t *testing.T) {
	for text, want := range map[string]string{
		"": "delete it", `{"version":2}`: "version 2", `{"tokens":5}`: "version 0", `{"version":1,"billed_tokens":-5}`: "negative",
	} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, SpendingFile), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if err := NewAccount(&DefaultCap).Record(dir); err == nil || !strings.Contains(err.Error(), want) || contents(t, dir) != text {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestNothingIsSpentThatCannotBeRecorded(t *testing.T) {
	dir, backend := t.TempDir(), new(steady)
	p := poolOf(t, "openai:m", backend, PoolOptions{Account: recorded(t, DefaultCap, dir)})
	if err := os.RemoveAll(dir); err != nil {
		t.Fatal(err)
	}
	if flood(t, p, 0, 3) != 3 || backend.calls.Load() != 0 {
		t.Error("a request was sent")
	}
}

func TestWithoutACapTheRecordIsNotWrittenForEachCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir, a := t.TempDir(), NewAccount(nil)
		if err := a.Record(dir); err != nil {
			t.Fatal(err)
		}
		before := contents(t, dir)
		flood(t, poolOf(t, "openai:m", &steady{tokens: 100}, PoolOptions{Account: a}), 0, 10)
		if contents(t, dir) != before || a.Flush() != nil || !strings.Contains(contents(t, dir), `"tokens": 1000`) {
			t.Error(contents(t, dir))
		}
	})
}
