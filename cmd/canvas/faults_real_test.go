//go:build real

package main

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"
)

// A third of the kills fall in the start-up. The others come after a random number of requests, and
// half of them after the next write to the log too, which for train is just before its checkpoint.
func TestRealFiftyKillsChangeNothing(t *testing.T) {
	eachCommand(t, 30, 150, func(tr *trial) {
		rng := rand.New(rand.NewPCG(9, 0))
		for kills := 0; kills < 50; {
			cmd, ended, asked := tr.next(), make(chan error, 1), tr.asked.Load()+1+rng.Int64N(tr.calls/16)
			must(0, cmd.Start())
			go func() { ended <- cmd.Wait() }()
			moment := 80 * time.Millisecond
			if kills%3 > 0 {
				moment = 8 * time.Millisecond
				tr.await(func() bool { return len(ended) > 0 || tr.asked.Load() >= asked })
			}
			if logged := tr.logged(); kills%3 == 2 {
				tr.await(func() bool { return len(ended) > 0 || tr.logged() > logged })
			}
			time.Sleep(time.Duration(rng.Int64N(int64(moment))))
			_ = cmd.Process.Kill() // it may have finished
			switch err := <-ended; {
			case err == nil:
				tr.Logf("finished after %d kills; starting again", kills)
				tr.recovers()
				tr.dir = tr.TempDir()
			case err.Error() == "signal: killed":
				kills++
			default:
				tr.Fatalf("%v after %d kills: %s", err, kills, cmd.Stderr)
			}
		}
		tr.recovers()
	})
}

// The limit on a file's size rises from nothing, so that each kind of file in turn is the one that cannot be written.
func TestRealAFullDiskLosesNothing(t *testing.T) {
	eachCommand(t, 12, 40, func(tr *trial) {
		failures := 0
		for blocks := 0; ; blocks += blocks/2 + 1 {
			cmd := tr.next()
			cmd.Args = slices.Concat([]string{"sh", "-c", fmt.Sprintf(`ulimit -f %d && exec "$@"`, blocks), "sh", cmd.Path}, cmd.Args[1:])
			cmd.Path = must(exec.LookPath("sh"))
			err := cmd.Run()
			if err == nil {
				break
			}
			tr.fails(cmd, err, "file too large")
			failures++
		}
		if tr.recovers(); failures < 8 {
			tr.Errorf("only %d runs met the limit", failures)
		}
	})
}

func TestRealAnExecutorsTroubleIsNeverAScore(t *testing.T) {
	eachCommand(t, 12, 40, func(tr *trial) {
		some := tr.calls / 6

		// It hangs until the user gives up.
		hanging, cmd := tr.troubleAfter(some, hang), tr.next()
		must(0, cmd.Start())
		<-hanging
		must(0, cmd.Process.Signal(os.Interrupt))
		tr.fails(cmd, cmd.Wait(), "interrupted\n.*--resume out")

		// It fails for good.
		tr.troubleAfter(some, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "0.001")
			w.WriteHeader(http.StatusServiceUnavailable)
		})
		cmd = tr.next()
		tr.fails(cmd, cmd.Run(), "HTTP 503.*\n.*--resume out")

		// It dies with requests under way, and comes back.
		hanging, cmd = tr.troubleAfter(some, hang), tr.next()
		must(0, cmd.Start())
		<-hanging
		must(0, tr.server.Config.Close())
		tr.trouble.Store(nil)
		time.Sleep(time.Second)
		tr.server = &httptest.Server{Listener: must(net.Listen("tcp", tr.server.Listener.Addr().String())), Config: &http.Server{Handler: tr}}
		if tr.server.Start(); cmd.Wait() != nil {
			tr.Fatalf("after a restart: %s", cmd.Stderr)
		}
		tr.recovers()
	})
}

func TestRealTwoProcessesShareACacheThatIsThenDamaged(t *testing.T) {
	eachCommand(t, 8, 40, func(tr *trial) {
		first, second := tr.next(), tr.canvas(append(slices.Clone(tr.command), "--out", "second")...)
		if err := errors.Join(first.Start(), second.Run(), first.Wait()); err != nil {
			tr.Fatal(err, first.Stderr, second.Stderr)
		}
		tr.recovers()
		must(0, errors.Join(os.RemoveAll(tr.path("out")), os.Rename(tr.path("second"), tr.path("out"))))
		tr.recovers()

		entries, rng, damaged := tr.files("cache"), rand.New(rand.NewPCG(9, 1)), int64(0)
		for i, name := range slices.Sorted(maps.Keys(entries)) {
			data := entries[name]
			switch at := rng.IntN(len(data)); i % 4 {
			case 0:
				data = data[:at]
			case 1:
				data[at] ^= 1 << rng.IntN(8)
			default:
				continue
			}
			must(0, os.WriteFile(tr.path("cache/"+name), data, 0o600))
			damaged++
		}
		must(0, os.RemoveAll(tr.path("out")))
		tr.asked.Store(0)
		if tr.recovers(); damaged == 0 || tr.asked.Load() != damaged {
			tr.Errorf("%d requests for %d damaged entries", tr.asked.Load(), damaged)
		}
	})
}

func TestRealAFolderHasOneOwner(t *testing.T) {
	eachCommand(t, 3, 10, func(tr *trial) {
		hanging, owner := tr.troubleAfter(2, hang), tr.next()
		must(0, owner.Start())
		<-hanging
		for _, cmd := range []*exec.Cmd{tr.next(), tr.canvas(tr.command...)} {
			tr.fails(cmd, cmd.Run(), "in use by another run|is not empty")
		}
		_, _ = owner.Process.Kill(), owner.Wait()
		tr.recovers()

		before := tr.files("out")
		for _, line := range []string{
			"train --out out", "optimize --method aflow --out out", "run --workflow Custom --out out Why?", "eval --baseline direct --data starter --limit 1 --out out",
		} {
			args := strings.Fields(line)
			cmd := tr.canvas(slices.Insert(args, 1, "--executor", "openai:m")...)
			tr.fails(cmd, cmd.Run(), "another --out")
		}
		for _, other := range []string{"train", "optimize", "run", "eval"} {
			if cmd := tr.canvas(other, "--resume", "out"); other != tr.command[0] {
				tr.fails(cmd, cmd.Run(), "can be resumed|not a folder of canvas run")
			}
		}
		if !maps.EqualFunc(tr.files("out"), before, bytes.Equal) {
			tr.Error("a refused command changed the folder")
		}
	})
}
