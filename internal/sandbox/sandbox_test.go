package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

func newSandbox(t testing.TB) *Sandbox {
	s := New()
	t.Cleanup(s.Close)
	return s
}

func run(t testing.TB, s *Sandbox, p Program) Result {
	t.Helper()
	result, err := s.Run(t.Context(), p)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestResults(t *testing.T) {
	s := newSandbox(t)
	const guarded = "if __name__ == '__main__': print('main')"
	printed := func(text string) Result { return Result{Finished: true, Stdout: text} }
	for name, c := range map[string]struct {
		p    Program
		want Result
	}{
		"empty":       {Program{}, printed("")},
		"namespace":   {Program{Code: "x = 'é'", Check: "print(x)"}, printed("é\n")},
		"main":        {Program{Code: guarded, Main: true}, printed("main\n")},
		"not main":    {Program{Code: guarded}, printed("")},
		"stdin":       {Program{Code: "print(len(open(0).read()))", Stdin: strings.Repeat("x", 1<<20)}, printed("1048576\n")},
		"unread":      {Program{Stdin: strings.Repeat("x", 1<<20)}, printed("")},
		"stderr":      {Program{Code: "import sys; print(1, file=sys.stderr)"}, printed("")},
		"annotations": {Program{Code: "def f(x: int): pass\nprint(f.__annotations__['x'] is int)"}, printed("True\n")},
		"thread":      {Program{Code: "import threading; threading.Timer(0.02, print, [1]).start()"}, printed("1\n")},
		"asyncio":     {Program{Code: "import asyncio; print(asyncio.run(asyncio.sleep(0.001, 7)))"}, printed("7\n")},
		"library": {Program{Code: `import dataclasses, os, pickle, sqlite3, tempfile, unittest, uuid
@dataclasses.dataclass
class P: x: int
with tempfile.TemporaryDirectory() as d, open(d + '/p', 'wb+') as f:
    pickle.dump(P(1), f); f.seek(0); print(pickle.load(f))`}, printed("P(x=1)\n")},
		"no input": {Program{Code: "print('n?')\ninput()"},
			Result{Stdout: "n?\n", Error: "EOFError: EOF when reading a line\nline 2: input()"}},
		"syntax": {Program{Code: "x = 1\r\nreturn x\r\n"},
			Result{Error: "SyntaxError: 'return' outside function\nline 2: return x"}},
		"check": {Program{Code: "x = 1", Check: "assert x == 1\nassert x == 2"},
			Result{Error: "AssertionError\ncheck: assert x == 2"}},
		"address and path": {Program{Code: "import os\nraise OSError(f'{object()} {os.getcwd()} {os.__file__}')"},
			Result{Error: "OSError: <object object> . os.py\nline 2: raise OSError(f'{object()} {os.getcwd()} {os.__file__}')"}},
		"long message": {Program{Code: "raise OSError('x' * 10**6)"},
			Result{Error: "OSError: " + strings.Repeat("x", 191) + "...\nline 1: raise OSError('x' * 10**6)"}},
		"recursion": {Program{Code: "def f(): f()\nf()"},
			Result{Error: "RecursionError: maximum recursion depth exceeded\nline 1: def f(): f()"}},
		"exit": {Program{Code: "import atexit; atexit.register(print, 1)\nexit()"},
			Result{Exited: true, Stdout: "1\n", Error: "SystemExit: the program exited early with 0\nline 2: exit()"}},
		"hard exit":   {Program{Code: "import os; os._exit(0)"}, Result{Exited: true, Error: "the program ended early: exit status 0"}},
		"more output": {Program{Code: "print('x' * (1 << 20))", Output: 2 << 20}, printed(strings.Repeat("x", 1<<20) + "\n")},
		"more memory": {Program{Code: "x = bytes(600 << 20)", Memory: 1 << 30}, printed("")},
		"body":        {Program{Code: "from math import *\nx = 1\ndef f():\n  nonlocal x; x = floor(2.5)\nf(); print(x)\nreturn\nprint(3)", Body: true}, printed("2\n")},
		"crash":       {Program{Code: "import os; os.abort()"}, Result{Error: "the program ended early: aborted"}},
		"huge":        {Program{Code: strings.Repeat("#", maxSource+1)}, Result{Error: "the program exceeds 16 MiB"}},
	} {
		if got := run(t, s, c.p); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestFinishingNeedsEvidence(t *testing.T) {
	s := newSandbox(t)
	for _, code := range []string{
		"raise ValueError",
		"exit(0)",
		"import os; os._exit(0)",
		"import os; print('+ok', flush=True); os._exit(0)",
		"def f(): raise SystemExit(0)",
		"import os\nfor fd in range(32):\n  try: os.write(fd, b'ok')\n  except OSError: pass\nos._exit(0)",
		"import os; os.closerange(0, 32)",
		"import builtins; builtins.exec = builtins.compile = lambda *a, **k: None",
		"import os, sys; os._exit = os.write = sys.excepthook = print",
		"class E(Exception):\n  def __str__(self): exit(0)\nraise E",
		"x = 1\x00",
	} {
		if got := run(t, s, Program{Code: code, Check: "assert f()"}); got.Finished || got.Error == "" {
			t.Errorf("%q: got %+v", code, got)
		}
	}
}

func TestCheckIsOutOfEasyReach(t *testing.T) {
	got := run(t, newSandbox(t), Program{Check: "'hidden-marker'", Code: `
import __main__, linecache, os, sys
print(sys.argv, os.environ, os.listdir(), sys.stdin.read(), vars(__main__), linecache.getlines('<check>'))
for fd in range(32):
    try: print(os.read(fd, 9999))
    except OSError: pass`})
	if !got.Finished || strings.Contains(got.Stdout, "hidden-marker") {
		t.Errorf("got %+v", got)
	}
}

func TestRunsAreRepeatableAndIndependent(t *testing.T) {
	p := Program{Code: `
import math, os, random
print(random.random(), hash('a'), set('abcdef'), os.listdir(), math.pi)
math.pi = 3
os.makedirs('a/b'); open('a/b/c', 'w').close()`}
	want := run(t, newSandbox(t), p)
	s := newSandbox(t)
	var runs sync.WaitGroup
	for range 32 {
		runs.Go(func() {
			if got, err := s.Run(t.Context(), p); err != nil || got != want || !got.Finished {
				t.Errorf("got %+v, %v; want %+v", got, err, want)
			}
		})
	}
	runs.Wait()
	if len(s.idle[Standard]) > cap(s.slots) {
		t.Errorf("%d servers for %d cores", len(s.idle[Standard]), cap(s.slots))
	}
}

func TestLimits(t *testing.T) {
	s := newSandbox(t)
	const brief = 20 * time.Millisecond
	for name, c := range map[string]struct {
		code    string
		timeout time.Duration
		want    string
	}{
		"loop":          {"while True:\n  try:\n    while True: pass\n  except BaseException: pass", brief, "time limit of 20ms"},
		"disarmed":      {"import signal; signal.setitimer(signal.ITIMER_PROF, 0)\nwhile True: pass", brief, "time limit"},
		"sleep":         {"import time; time.sleep(600)", brief, "time limit"},
		"memory":        {"x = b'x' * (1 << 30); import time; time.sleep(600)", 0, "emory"},
		"small objects": {"x = None\nwhile True: x = [x, b'x' * 400 + b'%d' % id(x)]", time.Minute, "emory"},
		"output":        {"while True: print('x' * 999)", 0, "printed more than 1 MiB"},
		"file":          {"open('f', 'w').write('x' * (9 << 20))", 0, "File too large"},
		"disk":          {"for i in range(9): open(str(i), 'w').write('x' * (4 << 20))", 0, "wrote more than"},
		"files":         {"for i in range(10**6): open(str(i), 'w').close()", time.Minute, "wrote more than"},
		"deep folders":  {"import os\nfor i in range(50): os.mkdir('d' * 200); os.chdir('d' * 200)", 0, "wrote more than"},
		"open files":    {"x = [open('f', 'w') for _ in range(99)]", 0, "Too many open files"},
		"threads": {`import threading, time
threading.stack_size(1 << 18)
for _ in range(99): threading.Thread(target=time.sleep, args=[600]).start()`, 0, "more than 64 threads"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got := run(t, s, Program{Code: c.code, Timeout: c.timeout})
			if got.Finished || !strings.Contains(got.Error, c.want) || got.TimedOut != (c.timeout == brief) {
				t.Errorf("got %+v, want an error with %q", got, c.want)
			}
		})
	}
}

func TestWaitingIsNotProcessorTime(t *testing.T) {
	p := Program{Code: "import time; time.sleep(0.3)", Timeout: 100 * time.Millisecond}
	if got := run(t, newSandbox(t), p); !got.Finished {
		t.Errorf("got %+v", got)
	}
}

func TestNegativeTimeout(t *testing.T) {
	if _, err := newSandbox(t).Run(t.Context(), Program{Timeout: -1}); err == nil {
		t.Error("no error")
	}
}

func TestUnavailable(t *testing.T) {
	bin := t.TempDir()
	t.Setenv("PATH", bin)
	expect := func(reason string) {
		t.Helper()
		_, err := newSandbox(t).Run(t.Context(), Program{})
		if !errors.Is(err, ErrUnavailable) || !strings.Contains(err.Error(), reason) {
			t.Errorf("got %v, want %q", err, reason)
		}
	}
	expect("no python3 on PATH")
	if err := os.WriteFile(filepath.Join(bin, "python3"), []byte("#!/bin/sh\necho broken shim >&2; exit 1"), 0o755); err != nil {
		t.Fatal(err)
	}
	expect("broken shim")
}

func TestCancelledStartIsNotRemembered(t *testing.T) {
	s := newSandbox(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := s.Check(ctx); !errors.Is(err, context.Canceled) || errors.Is(err, ErrUnavailable) {
		t.Errorf("got %v", err)
	}
	if err := s.Check(t.Context()); err != nil {
		t.Error(err)
	}
}

// A project that is its own virtual environment must not become readable.
func TestVirtualEnvironment(t *testing.T) {
	project := t.TempDir()
	if out, err := exec.Command("python3", "-m", "venv", "--without-pip", project).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	t.Setenv("PATH", filepath.Join(project, "bin"))
	t.Chdir(project)
	s := newSandbox(t)
	identity := func() string {
		id, err := s.Identity(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		return id
	}
	before := identity()
	packages, _ := filepath.Glob("lib/*/site-packages")
	write(t, filepath.Join(packages[0], "installed.py"), "x = 5")
	write(t, filepath.Join(packages[0], "project.pth"), project)
	write(t, "lib/answers", "42")
	if after := identity(); after == before || after != identity() {
		t.Errorf("identity %q became %q", before, after)
	}

	got := run(t, newSandbox(t), Program{Code: fmt.Sprintf("import installed; print(installed.x); open(%q)", project+"/lib/answers")})
	if got.Stdout != "5\n" || !strings.HasPrefix(got.Error, "PermissionError") {
		t.Errorf("got %+v", got)
	}
	t.Chdir(packages[0])
	if err := newSandbox(t).Check(t.Context()); !errors.Is(err, ErrUnavailable) {
		t.Errorf("working inside site-packages: got %v", err)
	}
}

func TestStacksAreImportedOnceAndStayConfined(t *testing.T) {
	project := t.TempDir()
	if out, err := exec.Command("python3", "-m", "venv", "--without-pip", project).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	t.Setenv("PATH", filepath.Join(project, "bin"))
	packages, _ := filepath.Glob(project + "/lib/*/site-packages")
	// This stand-in leaves a cache and an open file behind, as libraries do.
	write(t, filepath.Join(packages[0], "torch.py"), "import os\nimporter = os.getpid()\nlog = open('cache', 'w')")
	s := newSandbox(t)
	const code = "import os, torch\nprint(torch.importer == os.getppid(), os.listdir())\nos.fstat(torch.log.fileno())"
	got := run(t, s, Program{Code: code, Stack: StackFor([]string{"numpy", "torch"})})
	if got.Stdout != "True []\n" || !strings.Contains(got.Error, "Bad file descriptor") {
		t.Errorf("got %+v", got)
	}
	if got := run(t, s, Program{Code: "import os; os.listdir('..')", Stack: Torch}); !strings.HasPrefix(got.Error, "PermissionError") {
		t.Errorf("got %+v", got)
	}
	if got := run(t, s, Program{Code: code}); got.Stdout != "False ['cache']\n" {
		t.Errorf("without the stack: got %+v", got)
	}
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func BenchmarkRun(b *testing.B) {
	s := newSandbox(b)
	p := Program{Code: "def add(a, b): return a + b", Check: "assert add(1, 2) == 3"}
	run(b, s, p)
	for b.Loop() {
		run(b, s, p)
	}
}
