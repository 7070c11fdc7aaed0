//go:build linux || darwin

package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/shirou/gopsutil/v4/process"
)

var (
	errTime    = errors.New("the program exceeded its time limit")
	errThreads = fmt.Errorf("the program started more than %d threads", maxThreads)
	errDisk    = fmt.Errorf("the program wrote more than %d MiB or %d files", maxDisk>>20, maxFiles)
)

const watchInterval = 10 * time.Millisecond

// watch enforces the limits that the kernel does not, by killing the child that breaks
// one. The function it returns ends the watch and gives the limit broken, if any.
func (s *server) watch(pid int32, wall time.Duration, memory int) (stop func() error) {
	done, breach := make(chan struct{}), make(chan error, 1)
	go func() {
		defer close(breach)
		ticker := time.NewTicker(watchInterval)
		defer ticker.Stop()
		// Counting ticks, not reading the clock, forgives the time that we are suspended.
		for waited := time.Duration(0); ; waited += watchInterval {
			select {
			case <-done:
				return
			case <-ticker.C:
			}
			err := checkProcess(pid, memory)
			if err == nil {
				err = checkDisk(s.scratch)
			}
			if err == nil && waited >= wall {
				err = errTime
			}
			if err != nil {
				breach <- err
				s.kill()
				return
			}
		}
	}()
	return func() error {
		close(done)
		return <-breach
	}
}

// checkProcess covers memory, whose rlimit macOS ignores, and threads, whose rlimit
// counts all of a user's and does not bind root.
func checkProcess(pid int32, limit int) error {
	child := process.Process{Pid: pid}
	if memory, err := child.MemoryInfo(); err == nil && memory.RSS > uint64(limit) {
		return fmt.Errorf("the program used more than %d MiB of memory", limit>>20)
	}
	if threads, err := child.NumThreads(); err == nil && threads > maxThreads {
		return errThreads
	}
	return nil
}

// checkDisk measures a scratch folder. One that cannot be measured is over the limit.
func checkDisk(scratch string) error {
	var size, files int64
	return filepath.WalkDir(scratch, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && path != scratch {
			var info fs.FileInfo
			if info, err = entry.Info(); err == nil {
				size, files = size+info.Size(), files+1
			}
		}
		if size > maxDisk || files > maxFiles || err != nil && !errors.Is(err, fs.ErrNotExist) {
			return errDisk
		}
		return nil
	})
}

// empty removes everything in dir.
func empty(dir string) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		err = errors.Join(err, os.RemoveAll(filepath.Join(dir, entry.Name())))
	}
	return err
}
