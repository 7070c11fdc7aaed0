"""The blocking and the asyncio client. Each plays one episode at a time, for one thread or task.

Replies are matched to requests by their order alone. So whenever a reply is not
read, after a timeout or a cancellation, the connection is dropped and its episode
with it. The next reset connects again.
"""

import asyncio
from contextlib import suppress
from typing import Any, Self

from websockets.asyncio import client as async_sockets
from websockets.exceptions import InvalidStatus, WebSocketException
from websockets.sync import client as sync_sockets

from flowcanvas import protocol
from flowcanvas.endpoint import CONNECT_TIMEOUT, DEFAULT_URL, Endpoint
from flowcanvas.errors import CanvasError, ConnectionLost, Outage, Refused
from flowcanvas.protocol import Observation, Reply, Request, State, TaskChoice, Truncation

DEFAULT_TIMEOUT = 900.0
"""Seconds to wait for a reply. One step may run a whole workflow behind a long queue."""

_PING_SECONDS = 20.0  # of waiting for a reply before a ping, and then for its answer
_SOCKET_ERRORS = (OSError, WebSocketException)


class _Session(Endpoint):
    """What the two clients do alike."""

    def __init__(self, url: str, token: str | None, timeout: float) -> None:
        super().__init__(url, token)
        self.timeout = timeout
        self._playing = False

    def _socket_options(self) -> dict[str, Any]:
        return {
            "additional_headers": self.headers,
            "subprotocols": [protocol.SUBPROTOCOL],
            "compression": None,
            "proxy": None,
            "open_timeout": CONNECT_TIMEOUT,
            "close_timeout": 1,
            "max_size": None,
        }

    def _turn(self, text: str, stop: Truncation | None = None) -> Request[Observation]:
        if not self._playing:
            raise Refused("no episode is in progress; call reset")
        return protocol.step(text, stop)

    def _read(self, request: Request[Reply], data: bytes) -> Reply:
        try:
            reply = request.read(data)
        except Outage:
            self._playing = False
            raise
        if isinstance(reply, Observation):
            self._playing = not reply.done
        return reply

    def _explain(self, error: Exception, connected: bool) -> CanvasError:
        if connected and isinstance(error, TimeoutError):
            return ConnectionLost(f"{self.url}: no reply in {self.timeout:g} s")
        if isinstance(error, InvalidStatus):
            return self.rejection(error.response.status_code, error.response.body)
        return self.lost(error)


class Client(_Session):
    """A blocking client, which connects when it is first used."""

    def __init__(self, url: str = DEFAULT_URL, *, token: str | None = None, timeout: float = DEFAULT_TIMEOUT) -> None:
        super().__init__(url, token, timeout)
        self._socket: sync_sockets.ClientConnection | None = None

    def reset(
        self,
        task: TaskChoice | None = None,
        *,
        seed: int | None = None,
        legal: bool = False,
        episode_id: str | None = None,
    ) -> Observation:
        """Start an episode on a task, on the one that the seed picks, or else on the server's next.

        With `legal`, each observation lists the legal actions.
        """
        return self._renewing(protocol.reset(task, seed, legal, episode_id))

    def step(self, text: str) -> Observation:
        """Take a turn. An `Outage` ends the episode with no reward."""
        return self._exchange(self._turn(text))

    def truncate(self, reason: Truncation) -> Observation:
        """End the episode, and score its graph as it stands."""
        return self._exchange(self._turn("", reason))

    def state(self) -> State:
        return self._exchange(protocol.state())

    def close(self) -> None:
        socket, self._socket, self._playing = self._socket, None, False
        if socket is not None:
            socket.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _renewing(self, request: Request[Reply]) -> Reply:
        """An old connection may have been closed meanwhile, as idle or by a restart."""
        if self._socket is not None:
            try:
                return self._exchange(request)
            except ConnectionLost:
                self.close()
        return self._exchange(request)

    def _exchange(self, request: Request[Reply]) -> Reply:
        try:
            if self._socket is None:
                self._socket = sync_sockets.connect(self.socket_url, **self._socket_options()).__enter__()
            self._socket.send(request.data)
            data = self._socket.recv(self.timeout, decode=False)
        except BaseException as error:
            connected = self._socket is not None
            self.close()
            if isinstance(error, _SOCKET_ERRORS):
                raise self._explain(error, connected) from error
            raise
        return self._read(request, data)


class AsyncClient(_Session):
    """`Client` for asyncio. Its `metadata` and `tasks` block."""

    def __init__(self, url: str = DEFAULT_URL, *, token: str | None = None, timeout: float = DEFAULT_TIMEOUT) -> None:
        super().__init__(url, token, timeout)
        self._socket: async_sockets.ClientConnection | None = None

    async def reset(
        self,
        task: TaskChoice | None = None,
        *,
        seed: int | None = None,
        legal: bool = False,
        episode_id: str | None = None,
    ) -> Observation:
        return await self._renewing(protocol.reset(task, seed, legal, episode_id))

    async def step(self, text: str) -> Observation:
        return await self._exchange(self._turn(text))

    async def truncate(self, reason: Truncation) -> Observation:
        return await self._exchange(self._turn("", reason))

    async def state(self) -> State:
        return await self._exchange(protocol.state())

    async def close(self) -> None:
        socket, self._socket, self._playing = self._socket, None, False
        if socket is not None:
            await socket.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _renewing(self, request: Request[Reply]) -> Reply:
        if self._socket is not None:
            try:
                return await self._exchange(request)
            except ConnectionLost:
                await self.close()
        return await self._exchange(request)

    async def _exchange(self, request: Request[Reply]) -> Reply:
        try:
            if self._socket is None:
                self._socket = await async_sockets.connect(self.socket_url, ping_timeout=None, **self._socket_options())
            async with asyncio.timeout(self.timeout):
                await self._socket.send(request.data)
                data = await _receive(self._socket)
        except BaseException as error:
            connected = self._socket is not None
            await self.close()
            if isinstance(error, _SOCKET_ERRORS):
                raise self._explain(error, connected) from error
            raise
        return self._read(request, data)


async def _receive(socket: async_sockets.ClientConnection) -> bytes:
    """Wait for a reply, for as long as the server answers pings.

    The library's own deadline for a pong also fails a healthy server, when a designer
    keeps the event loop busy for that long and the pong lies unread.
    """
    pong: asyncio.Future[float] | None = None
    while True:
        with suppress(TimeoutError):
            async with asyncio.timeout(_PING_SECONDS):
                return await socket.recv(decode=False)
        if pong is not None and not pong.done():
            raise ConnectionError(f"no answer to a ping in {_PING_SECONDS:g} s")
        pong = asyncio.ensure_future(await socket.ping())
