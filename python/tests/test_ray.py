import asyncio
import os
import signal
import time
from collections import Counter
from contextlib import suppress
from unittest import mock

import psutil
import pytest
import ray

from flowcanvas import Client, Refused
from flowcanvas.ray import Pool

from .support import ACTIONS, TASK, example, finished_at, scripted

TASKS = [TASK | {"problem": f"Problem {i}."} for i in range(50)]


@pytest.fixture
def pool(cluster, executor, tmp_path):
    with Pool(2, executor.flags(tmp_path), env=executor.env, retries=8, backoff=0.2) as pool:
        yield pool


def inside(actor, function):
    return ray.get(actor.__ray_call__.remote(function))


def kill(actor, server):
    """Kill an actor, and wait for its server to follow."""
    os.kill(actor, signal.SIGKILL)
    with suppress(psutil.NoSuchProcess):
        for _ in range(3000):
            if psutil.Process(server).status() == psutil.STATUS_ZOMBIE:
                return
            time.sleep(0.01)
        pytest.fail("the server outlived its actor")


def test_200_episodes_survive_a_killed_actor(pool):
    assert len({inside(actor, lambda _: ray.get_runtime_context().get_node_id()) for actor in pool.actors}) == 2
    victim = inside(pool.actors[0], lambda host: (os.getpid(), host._server.process.pid))
    first_urls, turns = list(pool.urls), Counter()
    homes = Counter(pool.ranking(task)[0] for task in TASKS)

    async def policy(episode):
        turns[len(episode.actions)] += 1
        if turns.total() == 100 * len(ACTIONS):
            kill(*victim)
        return await scripted(episode)

    wanted = [task for task in TASKS for _ in range(4)]
    played = asyncio.run(pool.play(policy, wanted, concurrency=32))

    assert [episode.observations[0].text.splitlines()[0] for episode in played] == [task["problem"] for task in wanted]
    assert len(set(map(id, played))) == 200
    assert all(episode.actions == ACTIONS and episode.result.parts.reward > 0.9 for episode in played)
    assert turns[0] > 200, "no episode was interrupted"
    assert finished_at(first_urls[1]) > 4 * homes[1], "the survivor took over no episode"

    # Ray replaces the actor, which then gets its tasks back.
    ray.get(pool.actors[0].url.options(max_task_retries=-1).remote())
    with mock.patch("flowcanvas.servers._SHUNNED_SECONDS", 0):
        asyncio.run(pool.play(scripted, TASKS))
    assert pool.urls[0] != first_urls[0] and finished_at(pool.urls[0]) >= homes[0] > 0


def test_rollouts_share_a_server_which_is_restarted_if_it_dies(pool):
    homes = Counter(pool.ranking(task)[0] for task in TASKS)
    asyncio.run(pool.play(scripted, TASKS * 2))
    assert [finished_at(url) for url in pool.urls] == [2 * homes[0], 2 * homes[1]]
    with pytest.raises(Refused, match="401"):
        Client(Client(pool.urls[0]).url).reset()
    for actor in pool.actors:
        os.kill(inside(actor, lambda host: host._server.process.pid), signal.SIGKILL)
    assert all(episode.result for episode in asyncio.run(pool.play(scripted, TASKS)))


def test_pools_of_one_name_share_actors(cluster, executor, tmp_path):
    with Pool(1, executor.flags(tmp_path), env=executor.env, name="shared") as first:
        assert Pool(1, name="shared").urls == first.urls


def test_the_example(cluster, executor, tmp_path):
    flags = [*executor.flags(tmp_path), "--max-turns", "6", "--log-level", "warn"]
    output = example("ray_pool.py", *flags, env=executor.env | {"RAY_ADDRESS": cluster.address})
    assert "200 episodes, 0 outages" in output
