import asyncio
import os
import signal
import subprocess
import sys
import time
from functools import partial

import numpy
import pytest
from websockets.asyncio import client as async_sockets

from flowcanvas import AsyncClient, CanvasError, Client, ConnectionLost, Outage, Refused, Server

from .support import ACTIONS, TASK, example, run

TOKEN = "a token of 16+ characters/@:"


class Blocking:
    """An AsyncClient that is called like a Client, so that one test covers both."""

    def __init__(self, *args, **options):
        self.runner, self.client = asyncio.Runner(), AsyncClient(*args, **options)

    def __getattr__(self, name):
        return lambda *args, **options: self.runner.run(getattr(self.client, name)(*args, **options))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()
        self.runner.close()


@pytest.fixture(params=[Client, Blocking], ids=["sync", "async"])
def connect(request):
    return request.param


def test_a_whole_episode(connect, server):
    with connect(server.url) as client:
        first = client.reset(TASK, episode_id="mine", legal=True)
        assert "one edit per turn" in first.instructions and "6 * 7" in first.text
        assert ["add"] in [pattern.words[0] for pattern in first.legal]
        assert client.step("nonsense").text.startswith("error")
        *before, last = [client.step(action) for action in ACTIONS]
        assert [(seen.reward, seen.done) for seen in before] == [(0, False)] * len(before)
        assert (last.stop, last.truncated, last.result.output) == ("finished", False, "42")
        assert last.result.dsl == "Custom -> Verify ? Revise : done -> Format"
        assert last.reward == last.result.parts.reward > 0.9 and last.result.parts.gate
        assert last.result.cost["tokens"] == 53 * last.result.cost["calls"] > 0
        state = client.state()
        assert (state.episode_id, state.step_count, state.done) == ("mine", len(ACTIONS) + 1, True)


def test_truncating_scores_the_graph(connect, server):
    with connect(server.url) as client:
        client.reset(TASK)
        for action in ACTIONS[:-1]:
            client.step(action)
        last = client.truncate("token_limit")
        assert (last.stop, last.truncated) == ("token_limit", True) and last.reward > 0.9


def test_mistakes_are_refused_and_are_no_outage(connect, server):
    with connect(server.url) as client:
        with pytest.raises(Refused, match="call reset"):
            client.step("finish")
        with pytest.raises(Refused, match="names no task"):
            client.reset("no such task")
        with pytest.raises(Refused, match="seed"):
            client.reset(seed=-1)
        client.reset(TASK)
        client.truncate("timeout")
        with pytest.raises(Refused, match="call reset"):
            client.step("finish")


def test_an_outage_is_an_error(connect, server, executor):
    executor.fails = lambda prompt: "6 * 7" in prompt
    with connect(server.url) as client:
        client.reset(TASK)
        client.step("add Custom")
        with pytest.raises(Outage, match="the mock is down"):
            client.step("default")
        executor.fails = lambda prompt: False
        client.reset(TASK)
        assert [client.step(action) for action in ACTIONS][-1].reward > 0.9


def test_a_late_reply_is_never_taken_for_the_state(connect, server, executor):
    with connect(server.url, timeout=1) as client:
        client.reset(TASK, episode_id="slow")
        client.step("add Custom")
        executor.flowing.clear()
        with pytest.raises(ConnectionLost, match="no reply in 1 s"):
            client.step("default")
        executor.flowing.set()
        state = client.state()
        assert (state.episode_id, state.step_count) == (None, 0)
        with pytest.raises(Refused):
            client.step("finish")
        assert "6 * 7" in client.reset(TASK).text


def test_a_cancelled_step_leaves_no_reply_behind(server, executor):
    async def cancel():
        async with AsyncClient(server.url) as client:
            await client.reset(TASK)
            await client.step("add Custom")
            executor.flowing.clear()
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(client.step("default"), 0.1)
            executor.flowing.set()
            return await client.reset(TASK)

    assert "6 * 7" in asyncio.run(cancel()).text


@pytest.fixture
def quick_pings(monkeypatch):
    """Shortens our wait for a pong, and the library's default ones."""
    monkeypatch.setattr("flowcanvas.client._PING_SECONDS", 0.25)
    monkeypatch.setattr(async_sockets, "connect", partial(async_sockets.connect, ping_interval=0.01, ping_timeout=0.25))


def test_a_busy_event_loop_loses_no_episode(server, executor, quick_pings):
    async def play():
        async with AsyncClient(server.url) as client:
            await client.reset(TASK)
            await client.step("add Custom")
            executor.flowing.clear()
            step = asyncio.ensure_future(client.step("default"))
            for _ in range(8):  # other episodes' designers, which block
                time.sleep(0.3)  # noqa: ASYNC251
                await asyncio.sleep(0)
            executor.flowing.set()
            return await step

    assert "42" in asyncio.run(play()).text


def test_a_frozen_server_is_noticed_before_the_timeout(server, quick_pings):
    with Blocking(server.url, timeout=60) as client:
        client.reset(TASK)
        server.process.send_signal(signal.SIGSTOP)
        os.waitpid(server.process.pid, os.WUNTRACED)
        try:
            with pytest.raises(ConnectionLost, match="no answer to a ping"):
                client.step("add Custom")
        finally:
            server.process.send_signal(signal.SIGCONT)


def test_numpy_seeds_and_broken_text(connect, server):
    with connect(server.url) as client:
        assert client.reset(seed=numpy.int64(3)) == client.reset(seed=3)
        assert client.step("half an emoji: \ud83d").text.startswith("error")


@pytest.mark.parametrize("mark", "/?#")
def test_a_token_that_breaks_its_url_is_not_shown(mark):
    with pytest.raises(ValueError, match="percent-encoded") as refusal:
        Client(f"http://canvas:secret{mark}secret@127.0.0.1:8000")
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM])
def test_a_restart_is_an_error_and_the_next_reset_reconnects(connect, serve, ending):
    first = serve()
    with connect(first.url) as playing, connect(first.url) as idle:
        playing.reset(TASK)
        idle.reset(TASK)
        first.process.send_signal(ending)
        first.process.wait()
        serve(listen=first.url.removeprefix("http://"))
        with pytest.raises(ConnectionLost):
            playing.step("add Custom")
        for client in (playing, idle):
            client.reset(TASK)
            assert [client.step(action) for action in ACTIONS][-1].reward > 0.9


def test_a_full_server_says_so(connect, serve):
    server = serve("--max-connections", "1")
    with connect(server.url) as first, connect(server.url) as second:
        first.reset()
        with pytest.raises(ConnectionLost, match="limit of 1 connections"):
            second.reset()


def test_an_oversized_turn_is_refused(connect, serve):
    with connect(serve("--max-message-bytes", "1000").url) as client:
        client.reset(TASK)
        with pytest.raises(Refused, match="over the limit"):
            client.step("x" * 2000)
        assert client.reset(TASK).instructions


def test_tokens(connect, serve, monkeypatch):
    server = serve(env={"CANVAS_TOKEN": TOKEN})
    with connect(server.url.replace("//", "//canvas:wrong-secret@")) as client:
        with pytest.raises(Refused, match="401") as refusal:
            client.reset()
        assert "wrong-secret" not in str(refusal.value)
    with pytest.raises(Refused, match="401"):
        Client(server.url).metadata()
    in_url = server.url.replace("//", "//canvas:a%20token%20of%2016+%20characters%2F%40%3A@")
    with connect(server.url, token=TOKEN) as given, connect(in_url) as embedded:
        assert given.reset(seed=1) == embedded.reset(seed=1)
    monkeypatch.setenv("CANVAS_TOKEN", TOKEN)
    assert Client(server.url).metadata()["name"] == "canvas"


def test_task_discovery(serve):
    with Client(serve("--data", "starter:train", "--data", "starter:validation", "--limit", "5").url) as client:
        with pytest.raises(Refused, match="name one"):
            client.tasks()
        tasks = client.tasks("validation")
        assert len(tasks) == 5
        seen = client.reset(tasks[3].id)
        assert seen.task_id == tasks[3].id and seen.text.endswith(tasks[3].problem.kind)


def test_a_server_that_cannot_start():
    with pytest.raises(CanvasError, match="status 2"):
        Server("--no-such-flag")
    with pytest.raises(CanvasError, match="CANVAS_BIN"):
        Server(binary="no-such-program")
    with pytest.raises(ValueError, match="looks like"):
        Client("localhost:8000")


def test_a_server_ends_with_its_parent(executor, tmp_path):
    script = "import sys, flowcanvas; s = flowcanvas.Server(*sys.argv[1:]); print(s.url, flush=True); input()"
    command = [sys.executable, "-c", script, *executor.flags(tmp_path)]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=os.environ | executor.env
    ) as parent:
        client = Client(parent.stdout.readline().decode().strip())
        assert client.metadata()
        parent.kill()
    with pytest.raises(ConnectionLost):
        for _ in range(300):
            client.metadata()
            time.sleep(0.1)


def test_the_core_imports_no_extra():
    loaded = run(sys.executable, "-c", "import sys, flowcanvas; print(*sys.modules)").split()
    assert not {"numpy", "torch", "transformers", "gymnasium", "ray"} & set(loaded)


def test_the_example(server):
    output = example("play.py", server.url)
    assert "[Custom, AnswerGenerate] -> ScEnsemble" in output and output.splitlines()[-1].count(",") == 7
