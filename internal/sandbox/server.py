"""The fork server, and the child that it forks for each program.

Descriptor 3 is a socket to the Go process. It sends "r" with four pipes to start a run,
which is answered with the child's id and then with how it ended, and "k" to kill it.
The server never reads a program, so a child inherits nothing from earlier runs.

A child keeps stdin, stdout, the request pipe (3) and the report pipe (4). It reports
"+" once confined, and at its end the request's secret token, then "ok", or else "x" (it
exited) or "!" (it failed) and a description.
"""

# A child catches everything, since it must report it, and keeps its streams until it exits.
# ruff: noqa: BLE001, SIM115

from __future__ import annotations

import ast
import atexit
import binascii
import contextlib
import ctypes
import gc
import json
import math
import mmap
import os
import random
import re
import resource
import select
import signal
import site
import socket
import sys
import types
from collections.abc import Callable
from typing import Any, NoReturn

CONTROL, RULESET = 3, 4  # in the server
REQUEST, REPORT = 3, 4  # in a child
CODE, CHECK = "<code>", "<check>"
WARM = """bisect cmath collections copy datetime decimal fractions functools hashlib heapq
itertools operator statistics string typing zlib"""

config: dict[str, Any] = json.loads(sys.argv[1])
scratch = os.getcwd()
this_module = sys.modules[__name__]  # kept alive when a program takes its name


def serve() -> None:
    """Fork a child for each request, until the Go process closes the socket or dies."""
    # Whatever the Go process inherited without close-on-exec has been passed on to us.
    for fd in other_descriptors():
        os.close(fd)
    for name in WARM.split():
        __import__(name)
    if config["Imports"] and not config["Wrapper"]:
        import_stack()
    compile("", CODE, "exec")  # the first call builds the syntax tree's classes
    confine = (lambda: None) if config["Wrapper"] else prepare_confinement()
    control = socket.socket(fileno=CONTROL)
    control.setblocking(True)
    woken, wake = os.pipe()
    os.set_blocking(wake, False)
    signal.set_wakeup_fd(wake)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    child, private = 0, other_descriptors()
    gc.freeze()  # or a child's collections would copy every page
    try:
        while True:
            if CONTROL in select.select([CONTROL, woken], [], [])[0]:
                command, pipes, _, _ = socket.recv_fds(control, 1, 4)
                if not command:
                    return
                if command == b"r":
                    child = os.fork()
                    if child == 0:
                        become_child(pipes, private, confine)
                    for pipe in pipes:
                        os.close(pipe)
                    control.sendall(b"%d\n" % child)
                elif child:
                    os.kill(child, signal.SIGKILL)
            elif os.read(woken, 64) and child:
                ended, status, usage = os.wait4(child, os.WNOHANG)
                if ended:
                    child = 0
                    seconds = usage.ru_utime + usage.ru_stime
                    control.sendall(b'{"Status":%d,"Seconds":%f}\n' % (status, seconds))
    finally:
        if child:
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)
        __import__("shutil").rmtree(scratch, ignore_errors=True)


def other_descriptors() -> list[int]:
    """List the open descriptors above those that the server was given."""
    listed = [fd for fd in map(int, os.listdir("/dev/fd")) if fd > RULESET]
    return [fd for fd in listed if os.path.exists(f"/dev/fd/{fd}")]  # one was the listing's


def keep_own_fonts(fonts: Any) -> None:
    """A child cannot read the system's fonts, only those that come with Matplotlib."""
    own = sys.modules["matplotlib"].get_data_path()
    fonts.fontManager.ttflist = [f for f in fonts.fontManager.ttflist if f.fname.startswith(own)]


def make_first_tensor(tensorflow: Any) -> None:
    """It aborts unless it can read /proc. Its context's threads would not survive a fork."""
    tensorflow.constant(0)
    sys.modules["tensorflow.python.eager.context"]._reset_context()


PREPARATIONS: dict[str, Callable[[Any], object]] = {
    # The first fit looks for thread pools in /proc, which a child cannot read.
    "sklearn.cluster": lambda cluster: cluster.KMeans(1, n_init=1).fit([[0], [1]]),
    "numpy": lambda numpy: numpy.random.seed(0),
    "torch": lambda torch: torch.manual_seed(0),
    "tensorflow": make_first_tensor,
    "matplotlib.font_manager": keep_own_fonts,
}


def import_stack() -> None:
    """Import the stack's libraries, and make them the same for every child."""
    for name in config["Imports"]:
        with contextlib.suppress(Exception):  # a program that needs it will say why
            __import__(name)
    for name, prepare in PREPARATIONS.items():
        if name in sys.modules:
            with contextlib.suppress(Exception):
                prepare(sys.modules[name])
    atexit._clear()
    with open("/proc/self/statm") as sizes:
        config["Mapped"] = int(sizes.read().split()[0]) * mmap.PAGESIZE
    for entry in os.scandir():  # the libraries' caches
        (__import__("shutil").rmtree if entry.is_dir() else os.remove)(entry)


def become_child(
    pipes: list[int], private: list[int], confine: Callable[[], None]
) -> NoReturn:
    """Confine this process, give up the server's descriptors and run one program."""
    report = pipes[-1]
    try:
        signal.set_wakeup_fd(-1)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        confine()
        null = os.open(os.devnull, os.O_WRONLY)
        for target, fd in enumerate([*pipes[:2], null, *pipes[2:]]):
            os.set_blocking(os.dup2(fd, target), True)
        report = REPORT
        for fd in [*private, *pipes, null]:
            os.close(fd)
        if config["Wrapper"]:
            again = json.dumps({**config, "Confined": True})
            os.execv(config["Wrapper"][0], [*config["Wrapper"], *sys.argv[2:], again])
        run()
    except BaseException as error:
        os.write(report, repr(error).encode())
    finally:
        os._exit(1)


def prepare_confinement() -> Callable[[], None]:
    """Return the function with which a child applies Landlock and seccomp to itself.

    Its arguments are built here, once. The numbers are the same on amd64 and arm64.
    """
    libc, server = ctypes.CDLL(None, use_errno=True), os.getpid()
    prctl, syscall = libc.prctl, libc.syscall
    prctl.argtypes, syscall.argtypes = [ctypes.c_long] * 5, [ctypes.c_long] * 3

    def check(what: str, status: int) -> None:
        if status:
            raise OSError(f"{what}: {os.strerror(ctypes.get_errno())}")

    # Root keeps only CAP_DAC_READ_SEARCH, to import from a Python in someone's home.
    header, held = (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()
    check("capget", libc.capget(header, held))
    capset, kept = libc.capset, (ctypes.c_uint32 * 6)(held[0] & 4, held[1] & 4)
    code = bytearray(binascii.a2b_base64(config["Seccomp"]))
    words = (ctypes.c_uint32 * (len(code) // 4)).from_buffer(code)
    blanks = [i for i, word in enumerate(words) if word == config["OwnPID"]]
    sock_fprog = (ctypes.c_uint64 * 2)(len(code) // 8, ctypes.addressof(words))

    def confine() -> None:
        check("PR_SET_PDEATHSIG", prctl(1, signal.SIGKILL, 0, 0, 0))
        if os.getppid() != server:
            os._exit(1)
        check("PR_SET_DUMPABLE", prctl(4, 0, 0, 0, 0))
        check("PR_SET_NO_NEW_PRIVS", prctl(38, 1, 0, 0, 0))
        check("capset", capset(header, kept))
        check("landlock_restrict_self", syscall(446, RULESET, 0))
        for i in blanks:
            words[i] = os.getpid()
        check("PR_SET_SECCOMP", prctl(22, 2, ctypes.addressof(sock_fprog), 0, 0))

    return confine


def limit(kind: int, value: int) -> None:
    hard = resource.getrlimit(kind)[1]
    if hard != resource.RLIM_INFINITY:
        value = min(value, hard)
    resource.setrlimit(kind, (value, value))


def run() -> NoReturn:
    """Read a program, run it within its limits and report how it went."""
    with open(REQUEST, "rb") as request:
        code, check, main, body, seconds, memory, token = json.loads(request.read())
    limit(resource.RLIMIT_CORE, 0)
    limit(resource.RLIMIT_CPU, math.ceil(seconds) + 1)
    limit(resource.RLIMIT_FSIZE, config["FileSize"])
    limit(resource.RLIMIT_NOFILE, config["OpenFiles"])
    if sys.platform == "linux":
        limit(resource.RLIMIT_AS, memory + config.get("Mapped", 0))
    reserve = mmap.mmap(-1, 4 << 20, mmap.MAP_PRIVATE)  # room to describe a MemoryError

    module = types.ModuleType("__main__" if main else "solution")
    sys.modules["__main__"] = sys.modules[module.__name__] = module
    sys.argv = ["solution.py"]
    stdout = open(1, "w", encoding="utf-8", errors="backslashreplace", closefd=False)
    stdin = open(0, encoding="utf-8", errors="replace", closefd=False)
    vars(sys).update(stdin=stdin, __stdin__=stdin, stdout=stdout, __stdout__=stdout)
    random.seed(0)
    # The program can rebind any global or builtin, but not these.
    execute, write, leave, report, token = (
        exec,
        os.write,
        os._exit,
        REPORT,
        token.encode(),
    )
    namespace, sources = vars(module), {CODE: code, CHECK: check}

    write(report, b"+")
    signal.setitimer(signal.ITIMER_PROF, seconds)
    verdict = b"!the program raised an exception"
    try:
        try:
            parts = [compile_code(code, body), compile(check, CHECK, "exec", dont_inherit=True)]
            for part in parts:
                execute(part, namespace)
            wind_up()
            verdict = b"ok"
        except BaseException as error:
            reserve.close()
            exited = isinstance(error, SystemExit)
            verdict = (b"x" if exited else b"!") + describe(error, sources).encode(errors="replace")
            if exited:
                wind_up()
        for stream in (sys.stdout, stdout):
            if stream and not stream.closed:
                stream.flush()
    finally:
        try:
            write(report, token + verdict)
        finally:
            leave(0)


def compile_code(code: str, body: bool) -> types.CodeType:
    """Compile code as a module or, if that fails and it may be one, as a function's body."""
    try:
        return compile(code, CODE, "exec", dont_inherit=True)
    except SyntaxError:
        if not body:
            raise
    statements = ast.parse(code, CODE).body
    outside = [s for s in statements if isinstance(s, ast.ImportFrom) and s.names[0].name == "*"]
    module: Any = ast.parse("def _body(): pass\n_body()")
    module.body[0].body += [s for s in statements if s not in outside]
    module.body[:0] = outside
    compiled: types.CodeType = compile(module, CODE, "exec", dont_inherit=True)
    return compiled


def wind_up() -> None:
    """Wait for threads and call the exit handlers, as the end of a script does."""
    if threading := sys.modules.get("threading"):
        threading._shutdown()
    atexit._run_exitfuncs()


def describe(error: BaseException, sources: dict[str, str]) -> str:
    """Give the exception, the innermost line of the code, and that of the check."""
    lines = {}
    trace = error.__traceback__
    while trace:
        lines[trace.tb_frame.f_code.co_filename] = trace.tb_lineno
        trace = trace.tb_next
    message = str(error)
    if isinstance(error, SyntaxError) and error.filename in sources:
        message, lines = error.msg, {error.filename: error.lineno or 0}
    elif isinstance(error, SystemExit):
        message = f"the program exited early with {error.code or 0!r}"
    message = message[:10_000].replace(scratch, ".")
    for folder in sorted(config["Path"], key=len, reverse=True):
        message = message.replace(folder + "/", "")
    message = " ".join(re.sub(r" at 0x[0-9a-f]+", "", message).split())

    places = []
    for name, source in sources.items():
        text, number = re.split(r"\r\n?|\n", source), lines.get(name) or 0
        if 0 < number <= len(text):
            label = f"line {number}" if name == CODE else "check"
            places.append(f"{label}: {shorten(text[number - 1].strip())}")
    summary = type(error).__name__ + (message and f": {message}")
    return f"{shorten(summary)}\n{'; '.join(places)}".strip()


def shorten(text: str) -> str:
    return text if len(text) <= 200 else text[:200] + "..."


if __name__ == "__main__":
    sys.path[:] = config["Path"]
    site.setquit()
    os.umask(0o077)
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    apart = sys.modules["canvas_apart"] = types.ModuleType("canvas_apart")
    exec(config["Apart"], vars(apart))  # noqa: S102
    if config.get("Confined"):
        run()
    serve()
