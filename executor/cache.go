package executor

import (
	"context"
	"path/filepath"
	"sync/atomic"
	"time"

	"flowcanvas/internal/memo"
	"flowcanvas/internal/sandbox"
)

// The bounds on replies, and again on program runs.
const (
	cacheMemoryBytes = 64 << 20
	cacheDiskBytes   = 1 << 30
)

// Cache remembers executors' replies and programs' results. It is safe for
// concurrent use, and several processes may share its folder.
type Cache struct {
	replies *memo.Cache[Reply]
	runs    *memo.Cache[programRun]
	paid    atomic.Int64
}

// OpenCache opens the cache in dir, or one in memory alone if dir is "".
func OpenCache(dir string) (*Cache, error) { return openCache(dir, false) }

// ReadCache opens the cache in dir for a dry run: what is added stays in memory.
func ReadCache(dir string) (*Cache, error) { return openCache(dir, true) }

func openCache(dir string, readOnly bool) (*Cache, error) {
	replies, err := openMemo[Reply](dir, "replies", readOnly, nil)
	if err != nil {
		return nil, err
	}
	runs, err := openMemo(dir, "programs", readOnly, func(r programRun) bool { return r.transient })
	if err != nil {
		return nil, err
	}
	return &Cache{replies: replies, runs: runs}, nil
}

func openMemo[V any](dir, name string, readOnly bool, transient func(V) bool) (*memo.Cache[V], error) {
	if dir != "" {
		dir = filepath.Join(dir, name)
	}
	return memo.Open(memo.Options[V]{Dir: dir, ReadOnly: readOnly, MemoryBytes: cacheMemoryBytes, DiskBytes: cacheDiskBytes, Transient: transient})
}

// Paid is the number of executor tokens paid for since the cache was opened.
func (c *Cache) Paid() int64 { return c.paid.Load() }

// Close cancels the work in progress and waits for it. Every reply that a caller
// has received is already on disk.
func (c *Cache) Close() {
	c.replies.Close()
	c.runs.Close()
}

// Executor puts inner behind the cache. Reply.Cached is set for every caller but
// the one that paid.
func (c *Cache) Executor(inner Executor) Executor {
	return cachedExecutor{c, inner, inner.Identity()}
}

type cachedExecutor struct {
	cache    *Cache
	inner    Executor
	identity string
}

func (e cachedExecutor) Identity() string { return e.identity }

func (e cachedExecutor) Complete(ctx context.Context, req Request) (Reply, error) {
	if req.Temperature == 0 {
		req.Seed = 0 // greedy decoding ignores it
	}
	key, err := memo.KeyOf(e.identity, req)
	if err != nil {
		return Reply{}, err
	}
	reply, fresh, err := e.cache.replies.Do(ctx, key, func(ctx context.Context) (Reply, error) {
		reply, err := e.inner.Complete(ctx, req)
		if err == nil && !reply.StandIn {
			e.cache.paid.Add(int64(reply.Tokens()))
		}
		return reply, err
	})
	if err != nil {
		return Reply{}, err
	}
	reply.Cached = !fresh
	return reply, nil
}

// Sandbox runs programs, and can name what their results depend on.
type Sandbox interface {
	sandbox.Runner
	Identity(ctx context.Context) (string, error)
}

// Runner puts inner behind the cache. Only a hash of each program is stored.
func (c *Cache) Runner(inner Sandbox) sandbox.Runner {
	return &cachedRunner{cache: c, inner: inner}
}

type programRun struct {
	Result    sandbox.Result
	Elapsed   time.Duration
	transient bool // it stays off the disk
}

type cachedRunner struct {
	cache    *Cache
	inner    Sandbox
	identity atomic.Pointer[string] // asked for at the first run, since that starts Python
}

func (r *cachedRunner) Run(ctx context.Context, p sandbox.Program) (sandbox.Result, error) {
	result, _, err := r.RunTimed(ctx, p)
	return result, err
}

// RunTimed also returns what the program took when it really ran.
func (r *cachedRunner) RunTimed(ctx context.Context, p sandbox.Program) (sandbox.Result, time.Duration, error) {
	if r.identity.Load() == nil {
		identity, err := r.inner.Identity(ctx)
		if err != nil {
			return sandbox.Result{}, 0, err
		}
		r.identity.Store(&identity)
	}
	key, err := memo.KeyOf(*r.identity.Load(), p)
	if err != nil {
		return sandbox.Result{}, 0, err
	}
	run, _, err := r.cache.runs.Do(ctx, key, func(ctx context.Context) (programRun, error) {
		start := time.Now()
		result, err := r.inner.Run(ctx, p)
		// A busy machine can cause a time-out, and an error may quote the private checks.
		return programRun{result, time.Since(start), result.TimedOut || p.Check != "" && result.Error != ""}, err
	})
	return run.Result, run.Elapsed, err
}
