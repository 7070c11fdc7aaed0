import asyncio
import json
import os
import threading
from unittest import mock

import pytest
import torch
from peft import LoraConfig
from safetensors.torch import load_file
from transformers import AutoTokenizer, LlamaConfig, LlamaForCausalLM
from trl import GRPOConfig, GRPOTrainer
from trl.generation.vllm_generation import VLLMGeneration

from flowcanvas import AsyncClient, Outage, Refused, Servers
from flowcanvas.chat import load_chat
from flowcanvas.rollout import Style
from flowcanvas.trl import CanvasTrainer, RolloutFunc, canvas_reward, task_dataset

from .support import ACTIONS, MODEL, example, run, write_tasks

MASKED = Style(action_mask=True)


def test_the_example_trains_an_adapter_that_canvas_evaluates(serve, executor, tmp_path):
    server = serve("--max-turns", "5", "--rules", "paper", "--data", write_tasks(tmp_path / "tasks.jsonl", "A", "B"))
    out = tmp_path / "adapter"
    example("train_trl.py", "--url", server.url, "--out", out, "--steps", 3, "--group", 3)
    steps = [log for log in json.loads((out / "trainer_state.json").read_text())["log_history"] if "reward" in log]
    assert len(steps) == 3 and any(log["reward_std"] > 0 and log["grad_norm"] > 0 for log in steps)
    assert all(log["canvas/outages"] == 0 for log in steps)
    assert all(w.any() for name, w in load_file(out / "adapter_model.safetensors").items() if "lora_B" in name)
    card = json.loads((out / "designer.json").read_text())
    assert (card["max_turns"], card["rules"]["presence"], card["no_action_mask"]) == (5, True, False)

    flags = [*executor.flags(tmp_path / "cache"), "--data", tmp_path / "tasks.jsonl", "--json"]
    [result] = json.loads(run(os.environ["CANVAS_BIN"], "eval", "--policy", out, *flags, env=executor.env))["results"]
    assert (result["tasks"], result["errors"]) == (2, 0) and result["designer_tokens"] > 0


@pytest.fixture
def servers(serve, tmp_path):
    server = serve("--data", write_tasks(tmp_path / "tasks.jsonl", "One?", "A longer second one?"))
    return Servers(server.url, retries=1, backoff=0)


@pytest.fixture
def tiny(tmp_path):
    """A small random model with the real vocabulary, and a trainer's other arguments."""

    def arguments(**settings):
        torch.manual_seed(0)
        sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
        defaults = {"num_generations": 2, "per_device_train_batch_size": 4, "max_steps": 1}
        defaults |= {"temperature": 0.6, "max_completion_length": 150}
        return {
            "model": LlamaForCausalLM(LlamaConfig(vocab_size=49152, initializer_range=0.3, **sizes)),
            "processing_class": AutoTokenizer.from_pretrained(MODEL),
            "peft_config": LoraConfig(task_type="CAUSAL_LM"),
            "args": GRPOConfig(tmp_path, bf16=False, report_to="none", **defaults | settings),
        }

    return arguments


def train_and_compare(trainer):
    """Train for a step. Returns the batch, after checking that it scores each choice as it was sampled."""
    batches, compute_loss = [], trainer._compute_loss

    def checked(model, batch):
        ids, mask = (torch.cat([batch[f"prompt_{k}"], batch[f"completion_{k}"]], dim=1) for k in ("ids", "mask"))
        with torch.no_grad():
            scored, *_ = trainer._get_per_token_logps_and_entropies(
                model, ids, mask, batch["completion_ids"].size(1), sampling_mask=batch.get("sampling_mask")
            )
        batch["chosen"] = (batch["tool_mask"] * batch["completion_mask"]).bool()
        assert (scored - batch["sampling_per_token_logps"])[batch["chosen"]].abs().max() < 1e-3
        batches.append(batch)
        return compute_loss(model, batch)

    with mock.patch.object(trainer, "_compute_loss", checked):
        trainer.train()
    assert all(parameter.isfinite().all() for parameter in trainer.model.parameters())
    [batch] = batches
    return batch


def test_the_stock_trainer_learns_from_sampled_tokens_alone(servers, tiny):
    options = {"reward_funcs": canvas_reward, "train_dataset": task_dataset(servers)} | tiny()
    batch = train_and_compare(GRPOTrainer(rollout_func=RolloutFunc(servers, Style(turn_tokens=16)), **options))
    for ids, chosen in zip(batch["completion_ids"], batch["chosen"], strict=True):
        feedback = load_chat(MODEL).decode(ids[~chosen].tolist())
        assert feedback.startswith("<|im_end|>\n<|im_start|>user\nerror")
        assert chosen.sum() == 16 * (1 + feedback.count("<|im_start|>assistant\n"))


def test_masked_turns_are_legal_and_scored_under_the_mask(servers, tiny):
    batch = train_and_compare(CanvasTrainer(servers=servers, style=MASKED, **tiny(beta=0.04)))
    texts = [load_chat(MODEL).decode(ids.tolist()) for ids in batch["completion_ids"]]
    assert len(set(texts)) > 1 and not any("user\nerror" in text for text in texts)


def test_an_outage_is_retried_and_then_left_out(servers, tiny):
    step, left = AsyncClient.step, {"One?": 4, "A longer second one?": 1}

    async def failing(client, text):  # a random designer cannot be relied on to call the executor
        state = await client.state()
        if state.step_count == 2 and left[state.task_id]:
            left[state.task_id] -= 1
            raise Outage("down")
        return await step(client, text)

    trainer = CanvasTrainer(servers=servers, style=MASKED, **tiny(logging_steps=1))
    with mock.patch.object(AsyncClient, "step", failing):
        batch = train_and_compare(trainer)  # which covers the episode that started again
    excluded = ~batch["chosen"].any(dim=1)
    assert not any(left.values()) and excluded.sum() == 2 and not batch["advantages"][excluded].any()
    log = trainer.state.log_history[0]
    assert (log["canvas/outages"], log["canvas/gate"]) == (0.5, 0)
    assert log["reward"] == pytest.approx(log["canvas/structure"] - 1)  # the mean of the other two


@pytest.fixture
def with_vllm(servers, tiny):
    """vLLM needs a GPU, so this trainer's has the signature of TRL's wrapper, and scripted replies."""
    trainer, chat = CanvasTrainer(servers=servers, **tiny(max_completion_length=512)), load_chat(MODEL)

    def generate(prompts, images, num_generations):
        assert (vllm.max_completion_length, num_generations) == (Style.turn_tokens, 1)
        turns = [chat.decode(ids).count("<|im_start|>assistant") - 1 for ids in prompts]
        replies = [chat.encode(ACTIONS[turn]) + [chat.end_of_turn] for turn in turns]
        return prompts, replies, [[[-0.5]] * len(reply) for reply in replies], None, None

    vllm = mock.create_autospec(VLLMGeneration, instance=True)
    vllm.generate.side_effect, vllm.max_completion_length = generate, 512
    trainer.use_vllm, trainer.vllm_generation = True, vllm
    return trainer


def test_an_outage_that_cannot_be_left_out_is_raised(with_vllm, executor):
    executor.fails = lambda prompt: "One?" in prompt
    assert with_vllm.rollout_func(["One?", "A longer second one?"], with_vllm)["stop"] == [None, "finished"]
    with pytest.raises(Outage):
        with_vllm.rollout_func(["One?", "One?", "A longer second one?"], with_vllm)
    with_vllm.reward_funcs.append(lambda **_: [1.0, 1.0])
    with pytest.raises(Outage):
        with_vllm.rollout_func(["One?", "A longer second one?"], with_vllm)


def test_an_unknown_task_ends_the_step(with_vllm):
    with pytest.raises(Refused, match="names no task"):
        with_vllm.rollout_func(["One?", "What?", "One?"], with_vllm)


def test_rollouts_step_at_once_even_in_a_notebook(with_vllm, executor):
    trainer, vllm, both = with_vllm, with_vllm.vllm_generation, threading.Barrier(2, timeout=30)
    executor.fails = lambda prompt: both.wait() < 0  # each call waits for the other task's

    async def notebook():
        return trainer.rollout_func(["One?", "A longer second one?"], trainer)

    played = asyncio.run(notebook())
    assert played["stop"] == ["finished"] * 2 and all(result["parts"]["gate"] for result in played["result"])
    assert played["logprobs"] == [[-0.5 * mine for mine in mask] for mask in played["env_mask"]]
    assert (vllm.generate.call_count, vllm.max_completion_length) == (len(ACTIONS), 512)


@pytest.mark.parametrize(
    ("style", "settings", "cause"),
    [(None, {"top_p": 0.9}, "top_p"), (None, {"top_k": 20}, "top_k"), (MASKED, {}, "needs CanvasTrainer")],
)
def test_sampling_that_the_trainer_cannot_match_is_refused(servers, tiny, style, settings, cause):
    options = {"reward_funcs": canvas_reward, "train_dataset": task_dataset(servers)} | tiny(**settings)
    with pytest.raises(ValueError, match=cause):
        GRPOTrainer(rollout_func=RolloutFunc(servers, style), **options).train()
