"""The environment for Gymnasium. Importing this registers it as `flowcanvas/Canvas-v0`."""

from typing import Any

import gymnasium
import msgspec

from flowcanvas.client import DEFAULT_TIMEOUT, Client
from flowcanvas.endpoint import DEFAULT_URL
from flowcanvas.protocol import Observation


class AnyText(gymnasium.Space[str]):
    """All strings. Gymnasium's `Text` would need every character listed."""

    @property
    def is_np_flattenable(self) -> bool:
        return False

    def sample(self, mask: Any = None, probability: Any = None) -> str:
        if mask is not None or probability is not None:
            raise ValueError('text cannot be sampled under a mask; choose from info["legal"]')
        return "".join(map(chr, self.np_random.integers(ord(" "), ord("~"), size=16, endpoint=True)))

    def contains(self, x: Any) -> bool:
        return isinstance(x, str)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, AnyText)

    def __repr__(self) -> str:
        return "AnyText()"


class CanvasEnv(gymnasium.Env[str, str]):
    """Observations and actions are text, and `info` has the other fields of an `Observation`.

    `options={"task": ...}` chooses the task of a reset; otherwise the seed does. An
    outage raises `Outage`, and the next reset reconnects.
    """

    def __init__(
        self, url: str = DEFAULT_URL, *, token: str | None = None, timeout: float = DEFAULT_TIMEOUT, legal: bool = False
    ) -> None:
        self.observation_space, self.action_space = AnyText(), AnyText()
        self.client, self.legal = Client(url, token=token, timeout=timeout), legal

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[str, dict[str, Any]]:
        super().reset(seed=seed)
        if unknown := sorted((options or {}).keys() - {"task"}):
            raise ValueError(f'unknown options {unknown}; the only one is "task"')
        if seed is None:
            seed = int(self.np_random.integers(2**63))
        seen = self.client.reset((options or {}).get("task"), seed=seed, legal=self.legal)
        return seen.text, _info(seen)

    def step(self, action: str) -> tuple[str, float, bool, bool, dict[str, Any]]:
        seen = self.client.step(action)
        return seen.text, seen.reward, seen.stop == "finished", seen.truncated, _info(seen)

    def close(self) -> None:
        self.client.close()


def _info(seen: Observation) -> dict[str, Any]:
    fields = msgspec.to_builtins(seen)
    del fields["text"], fields["reward"]
    return {name: value for name, value in fields.items() if value or name == "prompt"}


gymnasium.register("flowcanvas/Canvas-v0", entry_point="flowcanvas.gym:CanvasEnv")
