// Package sandbox runs model-written Python in a confined process.
//
// A [Sandbox] keeps up to one warm interpreter per core for each [Stack] in use. For
// each [Program] an interpreter forks a child, which confines itself and only then reads
// the program, so nothing of one run is left for the next. No program runs until a probe
// has shown that confinement works on this machine. See docs/sandbox.md for what is confined.
package sandbox

import (
	"cmp"
	"context"
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"time"
)

// DefaultTimeout is the processor time of a Program that sets none.
const DefaultTimeout = 3 * time.Second

// The limits of a Program that sets none, in bytes.
const (
	DefaultOutput = 1 << 20
	defaultMemory = 512 << 20
	stackMemory   = 2 << 30 // with a Stack
)

// maxStackRuns bounds the runs with a Stack at one time, and so the large interpreters kept.
const maxStackRuns = 8

// The other limits of one run.
const (
	maxTimeout   = time.Hour
	maxSource    = 16 << 20 // bytes of Code and Check together
	maxFileSize  = 8 << 20
	maxDisk      = 32 << 20
	maxFiles     = 1000
	maxOpenFiles = 32
	maxThreads   = 64
)

// wallLimit ends programs that sleep or block. It is loose so that a program that
// only waits for a core is not timed out.
func wallLimit(timeout time.Duration) time.Duration { return 2*time.Second + 10*timeout }

//go:embed server.py
var serverSource string

//go:embed apart.py
var apartSource string

var errClosed = errors.New("the Python sandbox is closed")

// Sandbox is a [Runner] that confines each program. Make one with [New].
type Sandbox struct {
	closed   context.Context
	shut     context.CancelFunc
	slots    chan struct{} // holds a token for each run in progress
	stacked  chan struct{} // likewise, for those with a Stack
	starting chan struct{} // a lock on python that a waiter can give up on
	python   *interpreter  // set once confinement is proved

	mu   sync.Mutex
	idle map[Stack][]*server
	busy sync.WaitGroup
}

// New returns a Sandbox. It starts nothing until it is first used.
func New() *Sandbox {
	s := &Sandbox{
		slots:    make(chan struct{}, runtime.GOMAXPROCS(0)),
		stacked:  make(chan struct{}, maxStackRuns),
		starting: make(chan struct{}, 1),
		idle:     map[Stack][]*server{},
	}
	s.closed, s.shut = context.WithCancel(context.Background())
	return s
}

// Check starts the sandbox and proves that it confines. If it does not, the error
// wraps [ErrUnavailable] and gives the reason.
func (s *Sandbox) Check(ctx context.Context) error {
	select {
	case s.starting <- struct{}{}:
		defer func() { <-s.starting }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if s.closed.Err() != nil {
		return errClosed
	}
	if s.python != nil {
		return nil
	}
	python, err := findPython(ctx)
	if err == nil {
		err = prove(func(p Program) (Result, error) { return s.run(ctx, python, p) })
	}
	switch {
	case err == nil:
		s.python = python
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	default:
		return fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
}

// Identity names what a Result depends on besides its Program: the interpreter, its
// installed packages, the limits and the code that runs programs.
func (s *Sandbox) Identity(ctx context.Context) (string, error) {
	if err := s.Check(ctx); err != nil {
		return "", err
	}
	digest := sha256.Sum256(fmt.Append(nil, serverSource, apartSource, s.python.packages(), stackImports,
		DefaultTimeout, wallLimit(DefaultTimeout), defaultMemory, stackMemory, DefaultOutput, maxFileSize,
		maxDisk, maxFiles, maxOpenFiles, maxThreads))
	return fmt.Sprintf("sandbox 1, Python %s, %s/%s, %x",
		s.python.Version, runtime.GOOS, runtime.GOARCH, digest[:8]), nil
}

// Run runs p once a core is free. Cancelling ctx kills it.
func (s *Sandbox) Run(ctx context.Context, p Program) (Result, error) {
	if p.Timeout < 0 || p.Timeout > maxTimeout {
		return Result{}, fmt.Errorf("a program's time limit must be between 0 and %v, not %v", maxTimeout, p.Timeout)
	}
	if err := s.Check(ctx); err != nil {
		return Result{}, err
	}
	if len(p.Code)+len(p.Check) > maxSource {
		return Result{Error: fmt.Sprintf("the program exceeds %d MiB", maxSource>>20)}, nil
	}
	return s.run(ctx, s.python, p)
}

func (s *Sandbox) run(ctx context.Context, python *interpreter, p Program) (Result, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(s.closed, func() { cancel(errClosed) })()
	queues, memory := []chan struct{}{s.slots}, defaultMemory
	if p.Stack != Standard {
		queues, memory = []chan struct{}{s.stacked, s.slots}, stackMemory
	}
	for _, queue := range queues {
		select {
		case queue <- struct{}{}:
			defer func() { <-queue }()
		case <-ctx.Done():
			return Result{}, context.Cause(ctx)
		}
	}
	p.Timeout, p.Memory, p.Output = cmp.Or(p.Timeout, DefaultTimeout), cmp.Or(p.Memory, memory), cmp.Or(p.Output, DefaultOutput)

	srv, err := s.take(p.Stack)
	if err != nil {
		return Result{}, err
	}
	defer s.busy.Done()
	if srv == nil {
		if srv, err = startServer(python, p.Stack); err != nil {
			return Result{}, fmt.Errorf("starting Python: %w", err)
		}
	}
	result, err := srv.run(ctx, p)
	if err != nil {
		if last := srv.stop(); ctx.Err() == nil {
			return Result{}, fmt.Errorf("the Python sandbox failed: %w (%s)", err, last)
		}
		return Result{}, context.Cause(ctx)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.idle[p.Stack] = append(s.idle[p.Stack], srv)
	return result, nil
}

// take counts a run as in progress and returns an idle server, or nil if there is none.
func (s *Sandbox) take(stack Stack) (srv *server, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed.Err() != nil {
		return nil, errClosed
	}
	s.busy.Add(1)
	if idle := s.idle[stack]; len(idle) > 0 {
		srv, s.idle[stack] = idle[len(idle)-1], idle[:len(idle)-1]
	}
	return srv, nil
}

// Close kills the runs in progress, stops the interpreters and removes their folders.
func (s *Sandbox) Close() {
	s.mu.Lock()
	s.shut()
	s.mu.Unlock()
	s.busy.Wait()

	s.mu.Lock()
	defer s.mu.Unlock()
	for _, idle := range s.idle {
		for _, srv := range idle {
			srv.stop()
		}
	}
	clear(s.idle)
}
