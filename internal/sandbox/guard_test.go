package sandbox

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"
)

// Every target here is a file, listener or process that the test itself sets up.
func TestGuards(t *testing.T) {
	t.Setenv("CANVAS_TEST_SECRET", "secret")
	folder := t.TempDir()
	secret := filepath.Join(folder, "secret")
	write(t, secret, "secret")
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	bystander := start(t, exec.Command("sleep", "600"))
	prelude := fmt.Sprintf(`import ctypes, fcntl, mmap, os, resource, socket, subprocess, sys
folder, secret, address, pid = %q, %q, ('127.0.0.1', %d), %d
def c(name, *args):
    if getattr(ctypes.CDLL(None, use_errno=True), name)(*args) < 0: raise OSError(ctypes.get_errno(), name)
`, folder, secret, listener.Addr().(*net.TCPAddr).Port, bystander.Pid)

	attempts := []string{
		"open(secret)", "open(secret, 'a')", "os.listdir(folder)", "os.mkdir(folder + '/new')",
		"os.remove(secret)", "os.rename(secret, 'mine')", "os.link(secret, 'mine')",
		"os.symlink(secret, 'mine'); open('mine')", "os.truncate(secret, 0)",
		"os.chmod(secret, 0o777)", "os.chown(secret, os.getuid(), -1)", "os.utime(secret)",
		"open(os.__file__, 'r+')",
		"socket.socket().connect(address)", "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', address)",
		"socket.socket(socket.AF_UNIX).bind(folder + '/socket')",
		"os.kill(pid, 9)", "os.kill(os.getppid(), 0)", "os.kill(0, 0)",
		"os.fork()", "subprocess.run([sys.executable, '-V'])",
	}
	if runtime.GOOS == "linux" {
		attempts = append(attempts,
			"os.open(secret, os.O_RDONLY | os.O_TRUNC)", "os.open(secret, 3 | os.O_TRUNC)",
			"os.setxattr(secret, 'user.x', b'x')", "os.mkdir('locked', 0)",
			"open(f'/proc/{pid}/environ')", "open(f'/proc/{os.getppid()}/fd/2', 'w')",
			"c('ptrace', 16, pid, 0, 0)", "c('prctl', 1, 0, 0, 0, 0)", "c('syscall', 434, pid, 0) # pidfd_open",
			"resource.prlimit(pid, resource.RLIMIT_CPU, (0, 0))", "os.setpriority(os.PRIO_PROCESS, pid, 19)",
			"fcntl.fcntl(0, fcntl.F_SETOWN, pid)", "socket.socketpair(type=socket.SOCK_DGRAM)",
			"c('memfd_create', b'x', 0)", "mmap.mmap(-1, 4096)", "os.setsid()", "os.execv(sys.executable, ['python', '-V'])",
			"c('setrlimit', resource.RLIMIT_AS, (ctypes.c_long * 2)(-1, -1))",
		)
	}
	s := newSandbox(t)
	for _, attempt := range attempts {
		if got := run(t, s, Program{Code: prelude + attempt}); !strings.HasPrefix(got.Error, "PermissionError") {
			t.Errorf("%s: got %+v", attempt, got)
		}
	}
	if got := run(t, s, Program{Code: "import os; print(os.environ)"}); !got.Finished || strings.Contains(got.Stdout, "secret") {
		t.Errorf("environment: got %+v", got)
	}
	if text, _ := os.ReadFile(secret); string(text) != "secret" || !alive(bystander.Pid) {
		t.Errorf("the file holds %q; the process is alive: %v", text, alive(bystander.Pid))
	}
}

func TestProofFailsWithoutConfinement(t *testing.T) {
	err := prove(func(p Program) (Result, error) {
		cmd := exec.Command("python3", "-c", p.Code)
		cmd.Dir, cmd.Stdin = t.TempDir(), strings.NewReader(p.Stdin)
		out, err := cmd.CombinedOutput()
		return Result{Finished: err == nil, Error: lastLine(string(out))}, nil
	})
	if err == nil || !strings.Contains(err.Error(), "a program can read a file outside its folder") {
		t.Errorf("got %v", err)
	}
}

// sleeper leaves its own and its server's ids in its scratch folder.
var sleeper = Program{Timeout: time.Minute, Code: `import os, time
open(f'ids {os.getpid()} {os.getppid()}', 'w').close()
time.sleep(600)`}

// awaitSleeper returns the processes that run sleeper, and a check that they are cleared away.
func awaitSleeper(t *testing.T) (server int, awaitEnd func()) {
	var found []string
	eventually(t, "the program starts", func() bool {
		found, _ = filepath.Glob(filepath.Join(os.TempDir(), "*", "ids *"))
		return found != nil
	})
	var child int
	if _, err := fmt.Sscanf(filepath.Base(found[0]), "ids %d %d", &child, &server); err != nil {
		t.Fatal(err)
	}
	return server, func() {
		eventually(t, "nothing is left", func() bool {
			_, err := os.Stat(filepath.Dir(found[0]))
			return errors.Is(err, os.ErrNotExist) && !alive(child) && !alive(server)
		})
	}
}

func TestInterruptedRun(t *testing.T) {
	for _, cause := range []string{"canceled", "closed", "killed"} {
		t.Run(cause, func(t *testing.T) {
			t.Setenv("TMPDIR", t.TempDir())
			s := newSandbox(t)
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			failed := make(chan error, 1)
			go func() {
				_, err := s.Run(ctx, sleeper)
				failed <- err
			}()
			server, awaitEnd := awaitSleeper(t)
			switch cause {
			case "canceled":
				cancel()
			case "closed":
				s.Close()
			case "killed":
				if err := (&process.Process{Pid: int32(server)}).Kill(); err != nil {
					t.Fatal(err)
				}
			}
			if err := <-failed; err == nil || !strings.Contains(err.Error(), cause) {
				t.Errorf("got %v", err)
			}
			awaitEnd()
			if got, err := s.Run(t.Context(), Program{}); got.Finished == (cause == "closed") {
				t.Errorf("the next run: got %+v, %v", got, err)
			}
		})
	}
}

func TestNothingOutlivesItsOwner(t *testing.T) {
	if os.Getenv("CANVAS_TEST_OWNER") != "" {
		run(t, New(), sleeper)
		return
	}
	t.Setenv("TMPDIR", t.TempDir())
	t.Setenv("CANVAS_TEST_OWNER", "1")
	owner := start(t, exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$"))
	_, awaitEnd := awaitSleeper(t)
	if err := owner.Kill(); err != nil {
		t.Fatal(err)
	}
	awaitEnd()
}

func start(t *testing.T, cmd *exec.Cmd) *os.Process {
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	return cmd.Process
}

func alive(pid int) bool {
	status, err := (&process.Process{Pid: int32(pid)}).Status()
	return err == nil && !slices.Contains(status, process.Zombie)
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until " + what)
		}
	}
}
