"""canvas run --listen, as OpenAI's own client and LangGraph see it."""

import json
import os
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import openai
import pytest
from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph

from .support import run

CANVAS = os.environ.get("CANVAS_BIN", "canvas")
QUESTION = [{"role": "user", "content": "What is 6 * 7?"}]
TOKEN = "0123456789abcdef"


@pytest.fixture
def listen(executor, tmp_path, monkeypatch):
    """Starts chat models on the mock executor, and returns their addresses."""
    monkeypatch.setenv("LANGSMITH_TRACING_V2", "false")  # or LangChain may send its traces away
    with ExitStack() as servers:

        def start(*flags):
            command = [CANVAS, "run", "--workflow", "Custom -> Format", "--listen", "127.0.0.1:0", "--json"]
            command += ["--exit-with-stdin", *executor.flags(tmp_path / "cache"), *flags]
            env = os.environ | executor.env | {"CANVAS_TOKEN": TOKEN}
            process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env, cwd=tmp_path)
            return json.loads(servers.enter_context(process).stdout.readline())["url"]

        yield start
        executor.flowing.set()


def client_of(url, key=TOKEN):
    return openai.OpenAI(base_url=url, api_key=key, max_retries=0)


def test_completions_whole_and_streamed(listen, executor, tmp_path):
    client = client_of(listen("--no-store"))
    assert [model.id for model in client.models.list()] == ["canvas"]
    reply = client.chat.completions.create(
        model="canvas", messages=[{"role": "system", "content": "Be exact."}, *QUESTION]
    )
    openai.types.chat.ChatCompletion.model_validate(reply.to_dict())
    assert (reply.choices[0].message.content, reply.choices[0].finish_reason) == ("42", "stop")
    assert reply.usage.total_tokens == 53 * len(executor.prompts)
    assert reply.canvas["workflow"] == "Custom -> Format"
    assert "Be exact." in executor.prompts[0]

    with client.chat.completions.stream(
        model="any", messages=QUESTION, stream_options={"include_usage": True}
    ) as stream:
        whole = stream.get_final_completion()
    assert (whole.choices[0].message.content, whole.usage) == ("42", reply.usage)
    assert not list(tmp_path.iterdir())


def test_errors_are_the_clients_own(listen, executor):
    url = listen()
    with pytest.raises(openai.AuthenticationError):
        client_of(url, "wrong").chat.completions.create(model="canvas", messages=QUESTION)
    with pytest.raises(openai.BadRequestError, match="n must be 1"):
        client_of(url).chat.completions.create(model="canvas", messages=QUESTION, n=2)
    executor.fails = lambda prompt: "6 * 7" in prompt
    with pytest.raises(openai.InternalServerError, match="the mock is down"):
        client_of(url).chat.completions.create(model="canvas", messages=QUESTION, stream=True)
    with pytest.raises(openai.RateLimitError) as spent:
        client_of(listen("--token-cap", "0")).chat.completions.create(model="canvas", messages=QUESTION)
    assert spent.value.code == "insufficient_quota"


def test_a_full_queue_answers_429(listen, executor):
    client = client_of(listen("--concurrency", "1", "--queue", "0"))
    executor.flowing.clear()
    with ThreadPoolExecutor() as pool:
        first = pool.submit(client.chat.completions.create, model="canvas", messages=QUESTION)
        try:
            while not executor.prompts and not first.done():
                time.sleep(0.01)
            with pytest.raises(openai.RateLimitError, match="the queue is full"):
                client.chat.completions.create(model="canvas", messages=QUESTION, timeout=30)
        finally:
            executor.flowing.set()
        assert first.result().choices[0].message.content == "42"


def test_a_langgraph_node_and_the_trace_of_its_requests(listen, tmp_path):
    model = ChatOpenAI(model="canvas", base_url=listen("--out", "served"), api_key=TOKEN)
    builder = StateGraph(MessagesState)
    builder.add_node("solve", lambda state: {"messages": [model.invoke(state["messages"])]})
    graph = builder.add_edge(START, "solve").compile()

    history = graph.invoke({"messages": QUESTION})["messages"]
    assert history[-1].content == "42" and history[-1].usage_metadata["total_tokens"] > 0
    chunks = graph.stream({"messages": [*history, ("user", "And 7 * 6?")]}, stream_mode="messages")
    assert "".join(chunk.content for chunk, _ in chunks) == "42"
    assert json.loads(run(CANVAS, "run", "--replay", tmp_path / "served", "--json"))["answered"] == 2
