"""The recipe's own files, in verl's own worker. Only the GPU engine is a stand-in."""

import asyncio
import json
import runpy
from unittest import mock

import pytest
from hydra import compose, initialize_config_dir
from verl import DataProto
from verl.experimental.agent_loop.agent_loop import AgentLoopWorker
from verl.utils.config import validate_config
from verl.utils.dataset.rl_dataset import RLHFDataset, collate_fn
from verl.workers.rollout.llm_server import LLMServerClient
from verl.workers.rollout.replica import TokenOutput

from flowcanvas import Outage
from flowcanvas.chat import load_chat
from flowcanvas.ray import Pool

from .support import ACTIONS, EXAMPLES, MODEL, finished_at

RECIPE = EXAMPLES / "verl"


def recipe(*overrides):
    with initialize_config_dir(str(RECIPE), version_base=None):
        return compose("qwen3_8b", list(overrides))


async def generate(request_id, *, prompt_ids, sampling_params):
    assert (sampling_params["max_tokens"], sampling_params["temperature"]) == (512, 0.6)
    chat = load_chat(MODEL)
    turn = chat.decode(prompt_ids).count("<|im_start|>assistant") - 1
    ids = chat.encode(ACTIONS[turn]) + [chat.end_of_turn]
    versions = {"min_global_steps": turn, "max_global_steps": turn}
    return TokenOutput(token_ids=ids, log_probs=[-0.5] * len(ids), stop_reason="completed", extra_fields=versions)


@pytest.fixture
def roll_out(serve, tmp_path, monkeypatch):
    server = serve("--data", "starter:train", "--data", "starter:validation", "--limit", "2")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CANVAS_URL", server.url)
    monkeypatch.setattr("sys.argv", ["prepare.py", server.url])
    runpy.run_path(str(RECIPE / "prepare.py"))

    async def batch(*overrides):
        config = recipe(
            f"actor_rollout_ref.model.path={MODEL}",
            "+actor_rollout_ref.model.override_config.attn_implementation=sdpa",
            f"actor_rollout_ref.rollout.agent.agent_loop_config_path={RECIPE / 'agent_loop.yaml'}",
            "data.filter_overlong_prompts=false",
            *overrides,
        )
        engine = mock.create_autospec(LLMServerClient, instance=True)
        engine.generate.side_effect = generate
        worker = AgentLoopWorker(config, engine)
        rows = RLHFDataset(config.data.train_files, worker.tokenizer, config.data)
        return await worker.generate_sequences(DataProto.from_single_dict(collate_fn([rows[0], rows[1]])).repeat(2))

    return lambda *overrides: asyncio.run(batch(*overrides))


def test_verl_accepts_the_recipe():
    # The check of the LoRA rank imports vLLM, so it is left out.
    validate_config(recipe("actor_rollout_ref.model.lora_rank=0"), use_reference_policy=True, use_critic=False)


def test_verls_worker_plays_episodes(roll_out, tmp_path):
    out, chat = roll_out(), load_chat(MODEL)
    assert len(out) == 4 and len({tuple(ids.tolist()) for ids in out.batch["prompts"]}) == 2
    for i, row in enumerate(out.batch):
        mine, extra = row["response_mask"].bool(), out[i].non_tensor_batch
        assert chat.decode(row["responses"][mine].tolist()) == "".join(f"{action}<|im_end|>" for action in ACTIONS)
        assert (row["rollout_log_probs"] == -0.5 * mine).all()
        assert extra["gate"] and extra["stop"] == "finished"
        assert row["rm_scores"].sum().item() == pytest.approx(
            extra["answer"] * (1 - 0.3 * extra["executor_tokens"] / 4000)
        )
        assert (extra["min_global_steps"], extra["max_global_steps"]) == (0, len(ACTIONS) - 1)
    card = json.loads((tmp_path / "designer.json").read_text())
    assert card["no_action_mask"] and 16 + card["think_tokens"] + card["prompt_tokens"] == 512


def test_the_loop_can_run_its_own_pool(roll_out, cluster, executor, tmp_path):
    pool = {"size": 1, "flags": executor.flags(tmp_path / "cache"), "env": executor.env, "name": "loop"}
    loop = {"name": "canvas", "_target_": "flowcanvas.verl.CanvasAgentLoop", "turn_tokens": 512, "pool": pool}
    (tmp_path / "pool.yaml").write_text(json.dumps([loop]))
    with Pool(**pool) as shared:
        out = roll_out("actor_rollout_ref.rollout.agent.agent_loop_config_path=pool.yaml")
        assert finished_at(shared.urls[0]) == len(out) == 4


def test_limits(roll_out):
    out = roll_out("data.max_response_length=560")
    assert set(out.non_tensor_batch["stop"]) == {"token_limit"} and (out.batch["rm_scores"].sum(dim=1) < 0).all()
    with pytest.raises(ValueError, match="raise data.max_prompt_length"):
        roll_out("data.max_prompt_length=64")


def test_an_outage_is_never_a_score(roll_out, executor):
    executor.fails = lambda prompt: True
    sleep = asyncio.sleep
    with mock.patch("asyncio.sleep", lambda _: sleep(0)), pytest.raises(Outage, match="the mock is down"):
        roll_out()
