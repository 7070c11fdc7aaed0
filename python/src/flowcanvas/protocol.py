"""The messages on /ws, which travel as MessagePack."""

import operator
from collections.abc import Mapping
from typing import Any, Generic, Literal, TypeVar

import msgspec
from msgspec import Struct

from flowcanvas.errors import CanvasError, CapReached, ConnectionLost, Outage, Refused

SUBPROTOCOL = "canvas.msgpack"

Truncation = Literal["turn_limit", "token_limit", "timeout"]
Stop = Literal["finished", Truncation]
TaskChoice = str | Mapping[str, Any]
"""A task's id, or a whole task line: problem, ground_truth, problem_type and meta."""


class Pattern(Struct):
    """Legal actions that share a shape: one choice from each list of words, joined by spaces."""

    words: list[list[str]]
    text: bool = False  # free text follows


class Parts(Struct):
    """What a reward is made of."""

    reward: float
    structure: float
    answer: float  # the grader's score, whether or not the gate was passed
    gate: bool
    tokens: int


class Result(Struct):
    """The final workflow, its output and its score."""

    dsl: str
    graph: dict[str, Any]
    output: str
    parts: Parts
    cost: dict[str, int | float]


class Observation(Struct):
    """What the designer sees next. Only `text` and `instructions` belong in its transcript."""

    text: str
    prompt: bool  # the next turn is a prompt for an operator
    instructions: str = ""  # the system message; on reset
    task_id: str = ""  # on reset
    legal: list[Pattern] = []  # if the reset asked for it
    stop: Stop | None = None
    result: Result | None = None  # once done
    reward: float = 0.0  # 0 until done, then the whole reward

    @property
    def done(self) -> bool:
        return self.stop is not None

    @property
    def truncated(self) -> bool:
        return self.stop not in (None, "finished")


class State(Struct):
    """Where a connection's episode stands."""

    episode_id: str | None
    step_count: int
    task_id: str
    dsl: str
    done: bool


class Problem(Struct):
    kind: str
    text: str


class Task(Struct):
    """The public half of a task."""

    id: str
    source: str
    problem: Problem


class _Outcome(Struct):
    observation: Observation
    reward: float


class _Fault(Struct):
    message: str
    code: str
    cap_reached: bool = False


class _ObservationFrame(Struct, tag="observation"):
    data: _Outcome


class _StateFrame(Struct, tag="state"):
    data: State


class _ErrorFrame(Struct, tag="error"):
    data: _Fault


_frames = msgspec.msgpack.Decoder(_ObservationFrame | _StateFrame | _ErrorFrame)
_errors: dict[str, type[CanvasError]] = {"EXECUTION_ERROR": Outage, "CAPACITY_REACHED": ConnectionLost}

Reply = TypeVar("Reply", Observation, State)


class Request(Generic[Reply]):
    """An encoded message, and the type of its reply."""

    __slots__ = ("data", "reply")

    def __init__(self, reply: type[Reply], message: Mapping[str, Any]) -> None:
        self.reply: type[Reply] = reply
        self.data = msgspec.msgpack.encode(message)

    def read(self, data: bytes) -> Reply:
        """Decode the reply, or raise the error that it holds."""
        try:
            frame = _frames.decode(data)
        except msgspec.DecodeError as error:
            raise CanvasError(f"the reply is not one that this version of flowcanvas knows: {error}") from error
        if isinstance(frame, _ErrorFrame):
            kind = CapReached if frame.data.cap_reached else _errors.get(frame.data.code, Refused)
            raise kind(frame.data.message)
        reply = frame.data
        if isinstance(reply, _Outcome):
            reply.observation.reward = reply.reward
            reply = reply.observation
        if not isinstance(reply, self.reply):
            raise CanvasError(f"expected {self.reply.__name__}, and got {type(reply).__name__}")
        return reply


def reset(task: TaskChoice | None, seed: int | None, legal: bool, episode_id: str | None) -> Request[Observation]:
    seed = None if seed is None else operator.index(seed)  # NumPy has integers of its own
    data: dict[str, Any] = {"seed": seed, "legal": legal, "episode_id": episode_id}
    if isinstance(task, str):
        data["task_id"] = str(task)  # and strings
    elif task is not None:
        data["task"] = dict(task)
    return Request(Observation, {"type": "reset", "data": data})


def step(text: str, stop: Truncation | None = None) -> Request[Observation]:
    text = str(text).encode(errors="replace").decode()  # a lone surrogate is at worst a bad move
    return Request(Observation, {"type": "step", "data": {"text": text, "stop": stop}})


def state() -> Request[State]:
    return Request(State, {"type": "state"})
