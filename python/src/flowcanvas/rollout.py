"""An episode as one growing token sequence, for any trainer that samples token ids."""

import json
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

from flowcanvas.chat import Chat
from flowcanvas.client import AsyncClient
from flowcanvas.protocol import Observation, TaskChoice
from flowcanvas.turn import LegalTurn, Turn

# A card gives a free turn this many tokens, plus its think_tokens and prompt_tokens.
_ACTION_TOKENS = 16
_MAX_TEXT_TOKENS = 256

Sampler = Callable[[list[int], Turn], Awaitable[None]]
"""Completes a turn, given the tokens before it."""


@dataclass(frozen=True)
class Style:
    """How turns are sampled: among the legal actions, or freely for up to `turn_tokens`."""

    action_mask: bool = False
    turn_tokens: int = 128

    def __post_init__(self) -> None:
        if not _ACTION_TOKENS <= self.turn_tokens <= _ACTION_TOKENS + 2 * _MAX_TEXT_TOKENS:
            raise ValueError(f"turn_tokens must be from {_ACTION_TOKENS} to {_ACTION_TOKENS + 2 * _MAX_TEXT_TOKENS}")

    def begin(self, chat: Chat, seen: Observation) -> Turn:
        return LegalTurn(chat, seen.legal) if self.action_mask else Turn(chat, self.turn_tokens)

    def write_card(self, adapter: str | PathLike[str], metadata: Mapping[str, Any]) -> None:
        """Write designer.json beside an adapter, so that `canvas eval` plays as it was trained.

        `metadata` is that of the server that it was trained against.
        """
        text = 0 if self.action_mask else self.turn_tokens - _ACTION_TOKENS
        prompt = min(text, _MAX_TEXT_TOKENS)
        style = {"no_action_mask": not self.action_mask, "prompt_tokens": prompt, "think_tokens": text - prompt}
        Path(adapter, "designer.json").write_text(json.dumps(metadata["designer"] | style, indent=2) + "\n")


@dataclass
class Rollout:
    """A transcript, as the very tokens that were sampled and appended. The lists after `prompt_ids` are aligned."""

    prompt_ids: list[int]
    last: Observation  # has the reward and the result
    turns: int = 0
    ids: list[int] = field(default_factory=list)
    logprobs: list[float] = field(default_factory=list)
    supports: list[list[int] | None] = field(default_factory=list)  # see Turn; feedback has no choice

    @property
    def mask(self) -> list[int]:
        """1 where the designer chose the token, and 0 for feedback and for tokens that were forced."""
        return [int(support is None or len(support) > 1) for support in self.supports]


async def roll_out(
    client: AsyncClient, task: TaskChoice, chat: Chat, sample: Sampler, style: Style, max_tokens: int
) -> Rollout:
    """Play an episode in at most `max_tokens` after the prompt.

    When the longest next turn would not fit, the graph is scored as it stands. So no
    turn is ever cut, and the transcript always ends with the end of one.
    """
    seen = await client.reset(task, legal=style.action_mask)
    rollout = Rollout(chat.opening(seen.instructions, seen.text), seen)
    while not rollout.last.done:
        feedback = chat.next_turn(rollout.last.text) if rollout.turns else []
        turn = style.begin(chat, rollout.last)
        if len(rollout.ids) + len(feedback) + turn.limit + 1 > max_tokens:
            if not rollout.turns:
                raise ValueError(f"a turn takes up to {turn.limit + 1} tokens, and a whole episode has {max_tokens}")
            rollout.last = await client.truncate("token_limit")
            break
        if not turn.done:
            await sample(rollout.prompt_ids + rollout.ids + feedback, turn)
        rollout.ids += feedback + turn.ids
        rollout.logprobs += [0.0] * len(feedback) + turn.logprobs
        rollout.supports += [[token] for token in feedback]
        rollout.supports += turn.supports
        rollout.turns += 1
        rollout.last = await client.step(turn.text)
    return rollout
