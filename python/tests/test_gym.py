import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env

from flowcanvas import Outage

from .support import ACTIONS, TASK, example

ID = "flowcanvas.gym:flowcanvas/Canvas-v0"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("legal", [False, True])
def test_check_env(server, legal):
    with gymnasium.make(ID, url=server.url, legal=legal) as env:
        check_env(env.unwrapped)


def test_finishing_terminates_and_a_limit_truncates(serve):
    with gymnasium.make(ID, url=serve("--max-turns", str(len(ACTIONS))).url) as env:
        env.reset(options={"task": TASK})
        _, reward, terminated, truncated, info = [env.step(action) for action in ACTIONS][-1]
        assert (terminated, truncated) == (True, False) and reward == info["result"]["parts"]["reward"] > 0.9
        env.reset()
        _, reward, terminated, truncated, info = [env.step("?") for _ in ACTIONS][-1]
        assert (reward, terminated, truncated, info["stop"]) == (-1, False, True, "turn_limit")


def test_an_outage_raises(server, executor):
    executor.fails = lambda prompt: True
    with gymnasium.make(ID, url=server.url) as env, pytest.raises(Outage):
        env.reset()
        for action in ACTIONS:
            env.step(action)


def test_a_vector_of_environments(server):
    envs = gymnasium.make_vec(ID, 3, vectorization_mode="sync", url=server.url)
    texts, _ = envs.reset(seed=0)
    assert len(set(texts)) == 3
    for action in ACTIONS:
        _, _, terminated, _, _ = envs.step([action] * 3)
    assert terminated.all()
    envs.close()


def test_the_example(server):
    assert example("random_gym.py", server.url).count("reward") == 3
