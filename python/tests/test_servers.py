import asyncio
from collections import Counter

import pytest

from flowcanvas import CapReached, ConnectionLost, Outage, Refused, Servers

from .support import ACTIONS, TASK, MockOpenAI, scripted


def tasks(n):
    return [TASK | {"problem": f"Problem {i}."} for i in range(n)]


def test_a_tasks_rollouts_share_one_cache(serve, executor):
    servers = Servers([serve().url, serve().url])
    played = asyncio.run(servers.play(scripted, tasks(12) * 4))
    assert [episode.observations[0].text.splitlines()[0] for episode in played] == [t["problem"] for t in tasks(12) * 4]
    assert all(episode.actions == ACTIONS and episode.result.parts.gate for episode in played)
    assert {servers.ranking(task)[0] for task in tasks(12)} == {0, 1}
    assert len(executor.prompts) == sum(episode.result.cost["calls"] for episode in played[:12])


def test_only_a_lost_servers_tasks_move(serve):
    running = [serve(), serve(), serve()]
    servers = Servers([server.url for server in running], retries=0)
    before = [servers.ranking(task)[0] for task in tasks(30)]
    running[0].close()
    assert all(episode.result for episode in asyncio.run(servers.play(scripted, tasks(30))))
    after = [servers.ranking(task)[0] for task in tasks(30)]
    assert all(new == old if old else new != 0 for old, new in zip(before, after, strict=True))
    assert servers.metadata()["name"] == "canvas"


def test_outages_are_retried_within_a_bound(server, executor):
    failures = Counter()

    def fails(prompt):
        which = next((word for word in ("Problem 0.", "Problem 1.") if word in prompt), None)
        failures[which] += 1
        return which == "Problem 0." or (which == "Problem 1." and failures[which] <= 2)

    executor.fails = fails
    never, third_time, at_once = asyncio.run(Servers(server.url, retries=2, backoff=0).play(scripted, tasks(3)))
    assert isinstance(never, Outage) and failures["Problem 0."] == 3
    assert third_time.actions == ACTIONS and third_time.result.parts == at_once.result.parts


def test_a_spent_cap_stops_the_batch(serve):
    servers = Servers(serve("--token-cap", "0").url, retries=0)
    with pytest.raises(CapReached, match="token cap"):
        asyncio.run(servers.play(scripted, tasks(2)))


def test_a_server_whose_executor_is_down_is_passed_over(serve):
    with MockOpenAI() as down:
        down.fails = lambda prompt: True
        servers = Servers([serve(env=down.env).url, serve().url], retries=1, backoff=0)
        played = asyncio.run(servers.play(scripted, tasks(8)))
    assert down.prompts and all(episode.result.parts.reward > 0.9 for episode in played)


def test_no_server_at_all(server):
    server.close()
    [outage] = asyncio.run(Servers(server.url, backoff=0).play(scripted, [TASK]))
    assert isinstance(outage, ConnectionLost)


def test_a_mistake_is_raised_at_once(server):
    async def stuck(episode):
        await asyncio.Event().wait()

    with pytest.raises(Refused, match="names no task"):
        asyncio.run(Servers(server.url, backoff=600).play(stuck, [TASK, "no such task"]))
