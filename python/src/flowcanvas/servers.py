"""Playing many episodes on one server or several, through outages."""

import asyncio
import hashlib
import logging
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

import msgspec

from flowcanvas.client import DEFAULT_TIMEOUT, AsyncClient
from flowcanvas.endpoint import DEFAULT_URL, Endpoint
from flowcanvas.errors import CapReached, ConnectionLost, Outage
from flowcanvas.protocol import Observation, Result, Task, TaskChoice

T = TypeVar("T")

_Idle = defaultdict[str, list[AsyncClient]]  # by URL
_SHUNNED_SECONDS = 10.0  # for which a lost server is tried last
_log = logging.getLogger(__name__)


@dataclass
class Episode:
    """An episode so far: each observation, and the actions between them."""

    observations: list[Observation]
    actions: list[str]

    @property
    def result(self) -> Result | None:
        return self.observations[-1].result


Policy = Callable[[Episode], Awaitable[str]]


class Servers:
    """One or more servers with the same tasks and rules.

    A task always goes to the same server, whose cache its rollouts then share. If
    that one is lost, only its tasks move. An episode that meets an outage is played
    again from its start, on the next server, up to `retries` times, after a pause
    that starts at `backoff` seconds and doubles. Moving on from a lost server takes
    neither a retry nor a pause.
    """

    def __init__(
        self,
        urls: str | Sequence[str] = DEFAULT_URL,
        *,
        token: str | None = None,
        timeout: float = DEFAULT_TIMEOUT,
        retries: int = 3,
        backoff: float = 2.0,
    ) -> None:
        self.urls = [urls] if isinstance(urls, str) else list(urls)
        if not self.urls or retries < 0:
            raise ValueError("there must be at least one server, and retries cannot be negative")
        self.token, self.timeout, self.retries, self.backoff = token, timeout, retries, backoff
        self._lost_at: dict[int, float] = {}

    def metadata(self) -> dict[str, Any]:
        return self._ask(Endpoint.metadata)

    def tasks(self, split: str | None = None) -> list[Task]:
        return self._ask(lambda endpoint: endpoint.tasks(split))

    def ranking(self, task: TaskChoice) -> list[int]:
        """The servers' indices in the order that a task tries them, by rendezvous hashing."""
        key = task.encode() if isinstance(task, str) else msgspec.json.encode(dict(task), order="sorted")
        shunned = {i for i, when in self._lost_at.items() if time.monotonic() < when + _SHUNNED_SECONDS}
        return sorted(range(len(self.urls)), key=lambda i: (i in shunned, hashlib.sha256(b"%d %b" % (i, key)).digest()))

    async def run(self, task: TaskChoice, play: Callable[[AsyncClient], Awaitable[T]]) -> T:
        """Call `play` with a client of the task's server until it returns, or raise the last `Outage`."""
        async with _idle_clients() as idle:
            return await self._run(task, play, idle)

    async def play(
        self, policy: Policy, tasks: Iterable[TaskChoice], *, legal: bool = False, concurrency: int = 64
    ) -> list[Episode | Outage]:
        """Play one episode for each entry of `tasks`, and return them in that order.

        An episode that ran out of retries is its `Outage`. The policy may be asked
        again for an episode that is replayed, so count what is returned, not its calls.
        """
        if concurrency < 1:
            raise ValueError("concurrency must be at least 1")
        slots = asyncio.Semaphore(concurrency)

        async def one(task: TaskChoice) -> Episode:
            async def play(client: AsyncClient) -> Episode:
                episode = Episode([await client.reset(task, legal=legal)], [])
                while not episode.observations[-1].done:
                    episode.actions.append(await policy(episode))
                    episode.observations.append(await client.step(episode.actions[-1]))
                return episode

            async with slots:
                return await self._run(task, play, idle)

        async with _idle_clients() as idle:
            return await gather_episodes(map(one, tasks))

    async def _run(self, task: TaskChoice, play: Callable[[AsyncClient], Awaitable[T]], idle: _Idle) -> T:
        outages = 0  # of executors; after each, the next server's gets a try
        for retry in range(self.retries + 1):
            if retry:
                await asyncio.sleep(self.backoff * 2 ** (retry - 1))
            ranking, first = self.ranking(task), outages % len(self.urls)
            for index in ranking[first:] + ranking[:first]:
                try:
                    return await self._attempt(await self._locate(index), play, idle)
                except Outage as error:
                    outage = error
                _log.warning("an episode ended with no reward: %s", outage)
                if not isinstance(outage, ConnectionLost):
                    outages += 1
                    break
                self._lost_at[index] = time.monotonic()
        raise outage

    async def _attempt(self, url: str, play: Callable[[AsyncClient], Awaitable[T]], idle: _Idle) -> T:
        client = idle[url].pop() if idle[url] else AsyncClient(url, token=self.token, timeout=self.timeout)
        try:
            return await play(client)
        finally:
            idle[url].append(client)

    async def _locate(self, index: int) -> str:
        return self.urls[index]

    def _ask(self, question: Callable[[Endpoint], T]) -> T:
        for url in self.urls:
            try:
                return question(Endpoint(url, self.token))
            except ConnectionLost as error:
                lost = error
        raise lost


@asynccontextmanager
async def _idle_clients() -> AsyncIterator[_Idle]:
    """Connecting costs more than a whole episode's steps, so clients wait here for the next."""
    idle: _Idle = defaultdict(list)
    try:
        yield idle
    finally:
        await asyncio.gather(*(client.close() for clients in idle.values() for client in clients))


async def gather_episodes(episodes: Iterable[Awaitable[T]]) -> list[T | Outage]:
    """Run episodes at once. An outage is a result; a spent cap or any other error cancels the rest."""

    async def settle(episode: Awaitable[T]) -> T | Outage:
        try:
            return await episode
        except CapReached:
            raise
        except Outage as outage:
            return outage

    running = [asyncio.ensure_future(settle(episode)) for episode in episodes]
    try:
        return await asyncio.gather(*running)
    finally:
        for task in running:
            task.cancel()
        await asyncio.gather(*running, return_exceptions=True)
