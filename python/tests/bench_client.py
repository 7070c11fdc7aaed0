"""Times the clients on real edits against a warm cache: cd python && python -m tests.bench_client"""

import asyncio
import tempfile
import time
from contextlib import contextmanager

from flowcanvas import AsyncClient, Client, Server, Servers

from .support import ACTIONS, TASK, MockOpenAI, scripted

EPISODES = 1024


@contextmanager
def timed(name):
    wall, cpu = time.perf_counter(), time.process_time()
    yield
    wall, cpu, steps = time.perf_counter() - wall, time.process_time() - cpu, EPISODES * (1 + len(ACTIONS))
    print(f"{name:32} {steps / wall:7.0f} steps/s {1e6 * cpu / steps:5.0f} µs of client CPU a step")


def blocking(url, episodes, legal=False):
    with Client(url) as client:
        for _ in range(episodes):
            client.reset(TASK, legal=legal)
            for action in ACTIONS:
                client.step(action)


async def concurrent(url, connections):
    async def play():
        async with AsyncClient(url) as client:
            for _ in range(EPISODES // connections):
                await client.reset(TASK)
                for action in ACTIONS:
                    await client.step(action)

    await asyncio.gather(*(play() for _ in range(connections)))


if __name__ == "__main__":
    with (
        MockOpenAI() as mock,
        tempfile.TemporaryDirectory() as cache,
        Server(*mock.flags(cache), "--log-level", "warn", env=mock.env) as server,
    ):
        blocking(server.url, 10)
        with timed("Client"):
            blocking(server.url, EPISODES)
        with timed("Client, with legal actions"):
            blocking(server.url, EPISODES, legal=True)
        for connections in (1, 64):
            with timed(f"AsyncClient x {connections}"):
                asyncio.run(concurrent(server.url, connections))
        with timed("Servers.play, 64 at once"):
            asyncio.run(Servers(server.url).play(scripted, [TASK] * EPISODES))
