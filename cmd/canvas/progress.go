package main

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"
)

// Progress is plain lines on standard error, which read the same in a terminal and in a log.
func sayf(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }

// meter reports a long job every few seconds, and at its end.
type meter struct {
	total int64
	say   func(done int64)

	mu   sync.Mutex
	done int64
	last time.Time
}

func newMeter(total int64, say func(done int64)) *meter {
	return &meter{total: total, say: say, last: time.Now()}
}

func (m *meter) add(n int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.done += int64(n); m.done == m.total || time.Since(m.last) > 5*time.Second {
		m.say(m.done)
		m.last = time.Now()
	}
}

func (m *meter) Write(p []byte) (int, error) {
	m.add(len(p))
	return len(p), nil
}

func (m *meter) Close() error { return nil }

func downloadProgress(name string, size int64) io.WriteCloser {
	if size < 1e6 {
		return newMeter(size, func(int64) {})
	}
	say := func(done int64) { sayf("downloading %s: %d of %d MB", name, done/1e6, size/1e6) }
	say(0)
	return newMeter(size, say)
}
