"""Training a designer with verl."""

import json
import time
from collections.abc import Mapping
from functools import cache
from typing import Any
from uuid import uuid4

from omegaconf import OmegaConf
from verl.experimental.agent_loop.agent_loop import AgentLoopBase, AgentLoopMetrics, AgentLoopOutput

from flowcanvas.chat import load_chat
from flowcanvas.client import AsyncClient
from flowcanvas.errors import Outage
from flowcanvas.protocol import Task
from flowcanvas.ray import Pool
from flowcanvas.rollout import Style, roll_out
from flowcanvas.servers import Servers
from flowcanvas.turn import Turn


def task_row(task: Task) -> dict[str, Any]:
    """A task as a row of verl's data set. The loop reads only the id; the server supplies the wording."""
    return {
        "agent_name": "canvas",
        "data_source": task.source,
        "prompt": [{"role": "user", "content": task.id}],
        "reward_model": {"style": "rule", "ground_truth": ""},
        "extra_info": {"task_id": task.id},
    }


class CanvasAgentLoop(AgentLoopBase):  # type: ignore[misc]
    """Plays one episode. Its entry in the agent loop configuration may give:

    - `servers`: the arguments of `Servers`, or
    - `pool`: those of a `Pool`, which all of verl's workers then share;
    - `turn_tokens`: the longest turn.

    An episode that runs out of retries raises its `Outage`.
    """

    def __init__(
        self,
        *args: Any,
        servers: Mapping[str, Any] | None = None,
        pool: Mapping[str, Any] | None = None,
        turn_tokens: int = Style.turn_tokens,
        **kwargs: Any,
    ) -> None:
        super().__init__(*args, **kwargs)
        if servers is not None and pool is not None:
            raise ValueError("give the canvas agent loop either servers or a pool")
        settings = OmegaConf.to_container(OmegaConf.create(pool or servers or {}), resolve=True)
        self.servers = _connect(pool is not None, json.dumps(settings))
        self.style = Style(turn_tokens=turn_tokens)
        self.chat = load_chat(self.tokenizer.name_or_path)

    async def run(self, sampling_params: dict[str, Any], **row: Any) -> AgentLoopOutput:
        task = (row.get("extra_info") or {}).get("task_id")
        if not task:
            raise ValueError("each row needs the id of one of the server's tasks as extra_info.task_id; see task_row")
        return await self.servers.run(task, lambda client: self._play(client, task, sampling_params))

    async def _play(self, client: AsyncClient, task: str, sampling_params: dict[str, Any]) -> AgentLoopOutput:
        request_id = uuid4().hex  # keeps the episode on one engine, which has its prefix cached
        replies: list[Any] = []
        start, generating = time.perf_counter(), 0.0

        async def sample(before: list[int], turn: Turn) -> None:
            nonlocal generating
            if not replies and len(before) > self.rollout_config.prompt_length:
                raise ValueError(f"the prompt has {len(before)} tokens; raise data.max_prompt_length")
            began = time.perf_counter()
            reply = await self.server_manager.generate(
                request_id=request_id, prompt_ids=before, sampling_params=sampling_params | {"max_tokens": turn.limit}
            )
            generating += time.perf_counter() - began
            if reply.stop_reason in ("abort", "aborted"):
                raise Outage("the designer's engine aborted a turn")
            replies.append(reply)
            turn.take_all(reply.token_ids, reply.log_probs or [0.0] * len(reply.token_ids))

        rollout = await roll_out(client, task, self.chat, sample, self.style, self.rollout_config.response_length)
        result = rollout.last.result
        assert result is not None
        extra = replies[0].extra_fields | {
            "max_global_steps": replies[-1].extra_fields.get("max_global_steps"),
            "reward_extra_info": {
                "structure": result.parts.structure,
                "answer": result.parts.answer,
                "gate": float(result.parts.gate),
                "executor_tokens": result.parts.tokens,
            },
            "dsl": result.dsl,
            "stop": rollout.last.stop,
        }
        return AgentLoopOutput(
            prompt_ids=rollout.prompt_ids,
            response_ids=rollout.ids,
            response_mask=rollout.mask,
            response_logprobs=rollout.logprobs if sampling_params.get("logprobs") else None,
            reward_score=rollout.last.reward,
            num_turns=2 * rollout.turns,
            metrics=AgentLoopMetrics(
                generate_sequences=generating, tool_calls=time.perf_counter() - start - generating
            ),
            extra_fields=extra,
        )


@cache
def _connect(pool: bool, settings: str) -> Servers:
    """verl makes a loop for every episode, and a worker's loops share their servers."""
    options = json.loads(settings)
    return Pool(**{"name": "verl"} | options) if pool else Servers(**options)
