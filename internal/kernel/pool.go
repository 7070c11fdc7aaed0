package kernel

import (
	"runtime"
	"sync/atomic"
)

// A transformer step is hundreds of products of some microseconds each, far less
// than it takes to wake a thread. So helpers spin between jobs, and sleep only
// when none has come for a while.
const (
	spinsPerYield  = 1 << 9
	spinsThenSleep = 1 << 14
)

type job struct {
	task       func(int)
	n          int64
	next, done atomic.Int64
}

var pool = struct {
	job      atomic.Pointer[job] // the latest unfinished one
	helpers  atomic.Int64
	sleepers atomic.Int64
	wake     chan struct{}
}{wake: make(chan struct{})}

// Threads is the number of threads that share the work. It follows GOMAXPROCS.
func Threads() int { return runtime.GOMAXPROCS(0) }

// Parallel calls task(0) to task(n-1) on all cores and waits for them.
func Parallel(n int, task func(i int)) {
	if n == 1 {
		task(0)
		return
	}
	j := &job{task: task, n: int64(n)}
	pool.job.Store(j)
	wanted := int64(min(n, Threads()) - 1)
	for awake := pool.helpers.Load() - pool.sleepers.Load(); awake < wanted; awake++ {
		select {
		case pool.wake <- struct{}{}:
		default:
			if pool.helpers.Load() < wanted {
				pool.helpers.Add(1)
				go help()
			}
		}
	}
	j.work()
	for spins := 1; j.done.Load() < j.n; spins++ {
		relax(spins)
	}
	pool.job.CompareAndSwap(j, nil)
}

// Split covers [0, n) with parallel calls of do. cost is the rough number of
// values touched for each index: small jobs are not worth sharing.
func Split(n, cost int, do func(lo, hi int)) {
	const grain = 1 << 13
	parts := max(1, min(n, n*cost/grain, 4*Threads()))
	Parallel(parts, func(i int) { do(i*n/parts, (i+1)*n/parts) })
}

// work runs tasks until none is left, and reports whether it ran any.
func (j *job) work() (worked bool) {
	for j.next.Load() < j.n {
		if i := j.next.Add(1) - 1; i < j.n {
			j.task(int(i))
			j.done.Add(1)
			worked = true
		}
	}
	return worked
}

func help() {
	for spins := 1; ; spins++ {
		if j := pool.job.Load(); j != nil && j.work() {
			spins = 1
		}
		relax(spins)
		if spins == spinsThenSleep {
			pool.sleepers.Add(1)
			<-pool.wake
			pool.sleepers.Add(-1)
			spins = 0
		}
	}
}

func relax(spins int) {
	if spins%spinsPerYield == 0 {
		runtime.Gosched()
	} else {
		pause()
	}
}
