package main

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// sayf writes a line of progress, on standard error.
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

// progress shows a count as a bar on a terminal, and as plain lines in a log.
type progress struct {
	doing, unit string
	bar         *progressbar.ProgressBar
	lines       *meter
}

func newProgress(doing, unit string) *progress { return &progress{doing: doing, unit: unit} }

// show is not safe for concurrent use.
func (p *progress) show(done, total int) {
	switch {
	case p.bar != nil:
		_ = p.bar.Set(done) // a bar that cannot be drawn is no reason to stop
	case p.lines != nil:
		p.lines.add(done - int(p.lines.done))
	case term.IsTerminal(int(os.Stderr.Fd())) && os.Getenv("TERM") != "dumb":
		p.bar = progressbar.NewOptions(total,
			progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription(p.doing), progressbar.OptionSetWidth(20),
			progressbar.OptionShowCount(), progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionSetRenderBlankState(true))
	default:
		p.lines = newMeter(int64(total), func(done int64) { sayf("%s: %d of %d %s", p.doing, done, total, p.unit) })
	}
}

// close ends the bar's line, and leaves the bar where it got to.
func (p *progress) close() {
	if p.bar != nil {
		sayf("")
	}
}
