// Command openenv times `canvas serve`, making real edits against a warm cache, and
// OpenEnv's server with an environment that does nothing. One client drives each in
// turn, on the same machine. The last line is our median steps per second divided by
// OpenEnv's with an ordinary environment. One written with step_async is timed too.
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"flowcanvas/bench/internal/summary"
)

var (
	rounds      = flag.Int("rounds", 3, "timed rounds, after one that warms the cache")
	period      = flag.Duration("period", 4*time.Second, "length of a round")
	connections = flag.Int("connections", 64, "connections at once")
	open        = flag.Int("open", 10000, "episodes to hold open while memory is measured")
)

// side is a server under test.
type side struct {
	name    string
	command *exec.Cmd
	URL     string
	rates   []float64
}

func main() {
	log.SetFlags(0)
	if flag.Parse(); *rounds < 1 || *connections < 1 {
		log.Fatal("ask for at least one round and one connection")
	}
	if err := compare(); err != nil {
		log.Fatal(err)
	}
}

func compare() error {
	peer := func(kind string) *side {
		return &side{name: "OpenEnv " + kind, command: exec.Command(filepath.Join(os.Getenv("CANVAS_OPENENV_VENV"), "bin/python"), "bench/openenv/peer_openenv.py", kind)}
	}
	ours := &side{name: "canvas", command: exec.Command(os.Getenv("CANVAS_BIN"), "serve", "--json", "--listen", "127.0.0.1:0",
		"--log-level", "warn", "--cache-dir", filepath.Join(os.Getenv("CANVAS_PEERS"), "serve-cache"))}
	sides := []*side{ours, peer("sync"), peer("async")}
	for _, s := range sides {
		if err := s.start(); err != nil {
			return fmt.Errorf("starting %s: %w", s.name, err)
		}
		defer s.stop()
		if _, err := load(s.URL, *connections, 0); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
	}
	for round := range *rounds {
		for _, s := range sides {
			rate, err := load(s.URL, *connections, *period)
			if err != nil {
				return fmt.Errorf("%s: %w", s.name, err)
			}
			s.rates = append(s.rates, rate)
			fmt.Printf("round %d: %s %.0f steps/s\n", round+1, s.name, rate)
		}
	}
	for _, episodes := range []int{0, *open} {
		if err := hold(ours.URL, episodes, func() error { return ours.sayMemory(episodes) }); err != nil {
			return err
		}
	}
	rate := summary.Median(ours.rates)
	for _, s := range sides[1:] {
		theirs := summary.Median(s.rates)
		fmt.Printf("median: canvas %.0f, %s %.0f, ratio %.2f\n", rate, s.name, theirs, rate/theirs)
	}
	fmt.Printf("%.2f\n", rate/summary.Median(sides[1].rates))
	return nil
}

// start waits until the server has printed its address.
func (s *side) start() error {
	s.command.Stderr = os.Stderr
	output, err := s.command.StdoutPipe()
	if err == nil {
		err = s.command.Start()
	}
	if err == nil {
		err = json.NewDecoder(output).Decode(s)
	}
	return err
}

func (s *side) stop() {
	if s.command.Process.Signal(syscall.SIGTERM) == nil {
		_ = s.command.Wait() // Python reports the signal
	}
}

func (s *side) sayMemory(episodes int) error {
	memory, err := (&process.Process{Pid: int32(s.command.Process.Pid)}).MemoryInfo()
	if err == nil {
		fmt.Printf("%s with %d open episodes: %d MB resident, the executor included\n", s.name, episodes, memory.RSS/1e6)
	}
	return err
}
