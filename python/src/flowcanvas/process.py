"""Starting `canvas serve` as a child process."""

import json
import os
import subprocess
from collections.abc import Mapping
from typing import Self

from flowcanvas.errors import CanvasError


class Server:
    """A `canvas serve` with the given flags, ready when the constructor returns.

    It listens on a free loopback port unless `listen` says otherwise, logs to this
    process's standard error, and stops when this process does. The program is
    `binary`, else $CANVAS_BIN, else `canvas` on the PATH. `env` adds to its environment.
    """

    def __init__(
        self,
        *flags: str,
        listen: str = "127.0.0.1:0",
        binary: str | None = None,
        env: Mapping[str, str] | None = None,
    ) -> None:
        binary = binary or os.environ.get("CANVAS_BIN") or "canvas"
        command = [binary, "serve", "--json", "--exit-with-stdin", "--listen", listen, *flags]
        try:
            self.process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env={**os.environ, **(env or {})}
            )
        except OSError as error:
            raise CanvasError(f"cannot run {binary}; put canvas on the PATH or set CANVAS_BIN: {error}") from error
        assert self.process.stdout is not None
        try:
            if not (line := self.process.stdout.readline()):
                raise CanvasError(f"canvas serve exited with status {self.process.wait()}; see its standard error")
            self.url: str = json.loads(line)["url"]
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        """Let steps in progress finish, and wait for the server to exit."""
        if self.process.returncode is None:
            self.process.terminate()  # closing its input is not enough once a fork has shared the pipe
        self.process.__exit__(None, None, None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
