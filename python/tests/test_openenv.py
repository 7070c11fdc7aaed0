"""OpenEnv's own tools, and verifiers. Their dependencies conflict, so each has its own environment."""

import json
import os
from pathlib import Path

import pytest

from .support import ACTIONS, TASK, MockOpenAI, run, write_tasks

TOKEN = "0123456789abcdef"
PLAY = """
import json, sys
from openenv import GenericEnvClient
task, actions = json.load(sys.stdin)
with GenericEnvClient(base_url=sys.argv[1]).sync() as env:
    results = [env.reset(task=task)] + [env.step({"text": text}) for text in actions]
    print(json.dumps([[r.observation, r.reward, r.done] for r in results] + [env.state()]))
"""
VERIFIERS = """
model = "scripted"
push = false
client = {{ base_url = "{designer}", api_key_var = "NO_API_KEY" }}
env.taskset = {{ id = "openenv", base_url = "{url}", resets = [{{ seed = 0 }}] }}
env.player = {{ harness.id = "null", runtime.type = "subprocess" }}
"""


def program(environment, name):
    return Path(os.environ[f"CANVAS_{environment}_VENV"], "bin", name)


@pytest.fixture(params=["open", "token"])
def url(request, serve):
    if request.param == "open":
        return serve().url
    return serve(env={"CANVAS_TOKEN": TOKEN}).url.replace("//", f"//canvas:{TOKEN}@")


def test_openenv_validate(url):
    report = json.loads(run(program("OPENENV", "openenv"), "validate", "--json", "--url", url))
    assert report["passed"] and [check["passed"] for check in report["criteria"]] == [True] * 6


def test_openenvs_client_plays_an_episode(url):
    output = run(program("OPENENV", "python"), "-c", PLAY, url, input=json.dumps([TASK, ACTIONS]))
    *before, (last, reward, done), state = json.loads(output)
    assert [result[1:] for result in before] == [[0, False]] * len(ACTIONS)
    assert done and reward == last["result"]["parts"]["reward"] > 0.9
    assert state["step_count"] == len(ACTIONS)


def test_verifiers_runs_an_episode(serve, tmp_path):
    server = serve("--data", write_tasks(tmp_path / "tasks.jsonl", "What is 6 * 7?"))
    with MockOpenAI() as designer:
        script = ["42", *ACTIONS]  # verifiers sends the first as a number
        designer.answer = lambda messages: script[sum(message["role"] == "assistant" for message in messages)]
        config = tmp_path / "canvas.toml"
        config.write_text(VERIFIERS.format(url=server.url, designer=designer.env["OPENAI_BASE_URL"]))
        # The harness installs its own dependencies with uv, which it would download if it were not on the PATH.
        uv = Path(os.environ["CANVAS_PEER_PYTHON"]).with_name("uv")
        env = {
            "PATH": f"{uv.parent}:{os.environ['PATH']}",
            "UV_PYTHON_DOWNLOADS": "never",
        }
        run(
            program("VERIFIERS", "vf-eval"),
            "@",
            config,
            "--no-rich",
            "--output-dir",
            tmp_path,
            "--run.dir",
            "run",
            env=env,
        )
    [episode] = map(json.loads, (tmp_path / "run" / "traces.jsonl").read_text().splitlines())
    [trace] = episode["traces"]
    assert trace["ok"] and len(designer.prompts) == len(script)
    assert trace["rewards"]["openenv_reward"]["score"] > 0.9
