//go:build linux || darwin

package sandbox

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"syscall"
	"time"
)

// run runs p, whose limits are all set, in a new child. After an error the server must be stopped.
func (s *server) run(ctx context.Context, p Program) (Result, error) {
	defer context.AfterFunc(ctx, func() { _ = s.control.Close() })()
	timeout := p.Timeout
	token := rand.Text()
	request, err := json.Marshal([]any{p.Code, p.Check, p.Main, p.Body, timeout.Seconds(), p.Memory, token})
	if err != nil {
		return Result{}, err
	}

	var streams sync.WaitGroup
	defer streams.Wait()
	var r, w [4]*os.File // the pipes for stdin, stdout, the request and the report
	for i := range r {
		if r[i], w[i], err = os.Pipe(); err != nil {
			return Result{}, err
		}
		defer r[i].Close()
		defer w[i].Close()
	}
	theirs := []*os.File{r[0], w[1], r[2], w[3]}
	pid, err := s.fork(theirs)
	if err != nil {
		return Result{}, err
	}
	for _, f := range theirs {
		_ = f.Close()
	}
	var stdout, report string
	streams.Go(func() { feed(w[0], p.Stdin) })
	streams.Go(func() { stdout = s.collect(r[1], p.Output) })
	streams.Go(func() { feed(w[2], string(request)) })
	streams.Go(func() { report = s.collect(r[3], p.Output) })

	var ended exit
	stopWatching := s.watch(pid, wallLimit(timeout), p.Memory)
	err = s.reply(&ended, wallLimit(timeout)+time.Minute)
	breach := stopWatching()
	if err != nil {
		return Result{}, err
	}
	streams.Wait()
	breach = cmp.Or(checkDisk(s.scratch), breach)
	if err := errors.Join(empty(s.scratch), ctx.Err()); err != nil {
		return Result{}, err
	}

	// The child writes "+" once it is confined, before any of the program runs.
	if !strings.HasPrefix(report, "+") {
		return Result{}, fmt.Errorf("the program's process did not start: %s", cmp.Or(report, howEnded(ended.Status)))
	}
	_, failure, reported := strings.Cut(report, token)
	// Where a limit stops a program depends on timing, so what it printed is dropped.
	switch {
	case len(stdout) > p.Output || len(report) > p.Output:
		return Result{Error: fmt.Sprintf("the program printed more than %d MiB", p.Output>>20)}, nil
	case errors.Is(breach, errTime), ended.Status.Signal() == syscall.SIGPROF,
		ended.Seconds > timeout.Seconds()+timerSlack:
		return Result{Error: fmt.Sprintf("%v of %v", errTime, timeout), TimedOut: true}, nil
	case breach != nil:
		return Result{Error: breach.Error()}, nil
	case strings.Contains(failure, "No space left on device") && nearlyFull(s.scratch):
		return Result{}, fmt.Errorf("the program could not write in %s: %w", s.scratch, syscall.ENOSPC)
	case !reported:
		return Result{Exited: ended.Status == 0, Stdout: stdout, Error: "the program ended early: " + howEnded(ended.Status)}, nil
	case failure == "ok":
		return Result{Finished: true, Stdout: stdout}, nil
	}
	failure, exited := strings.CutPrefix(failure, "x")
	return Result{Exited: exited, Stdout: stdout, Error: strings.TrimPrefix(failure, "!")}, nil
}

// nearlyFull reports whether dir's disk has less room than a program is entitled to.
func nearlyFull(dir string) bool {
	var disk syscall.Statfs_t
	return syscall.Statfs(dir, &disk) == nil && disk.Bavail*uint64(disk.Bsize) < maxDisk
}

// timerSlack is the processor time, in seconds, allowed for starting and ending a
// child. A program that disarms its timer is killed later than this by its rlimit.
const timerSlack = 0.5

// feed writes text and closes f. A program need not read its input, so errors are dropped.
func feed(f *os.File, text string) {
	_, _ = f.WriteString(text)
	_ = f.Close()
}

// collect reads f to its end, killing the child if it writes more than limit.
func (s *server) collect(f *os.File, limit int) string {
	text, _ := io.ReadAll(io.LimitReader(f, int64(limit)+1)) // fails only once the run is abandoned
	if len(text) > limit {
		s.kill()
	}
	return string(text)
}

func howEnded(status syscall.WaitStatus) string {
	if status.Signaled() {
		return status.Signal().String()
	}
	return fmt.Sprintf("exit status %d", status.ExitStatus())
}
