"""Sampling the turns of many episodes together."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from os.path import commonprefix
from typing import Any, NamedTuple, TypeVar

import torch

from flowcanvas.errors import Outage
from flowcanvas.rollout import Sampler
from flowcanvas.servers import gather_episodes
from flowcanvas.turn import Turn

T = TypeVar("T")


class Request(NamedTuple):
    episode: int
    before: list[int]
    turn: Turn


async def in_lockstep(
    episodes: Sequence[Callable[[Sampler], Awaitable[T]]], complete: Callable[[list[Request]], bool]
) -> list[T | Outage]:
    """Play episodes at once, and call `complete` whenever all that remain want a turn.

    At the end it is called with no requests until it returns False, so that it can
    serve the other processes of a distributed run.
    """
    # An episode puts here the turn that it waits for, or None when it ends.
    events: asyncio.Queue[tuple[Request, asyncio.Event] | None] = asyncio.Queue()

    async def sample(episode: int, before: list[int], turn: Turn) -> None:
        written = asyncio.Event()
        events.put_nowait((Request(episode, before, turn), written))
        await written.wait()

    async def play(episode: int) -> T:
        try:
            return await episodes[episode](partial(sample, episode))
        finally:
            events.put_nowait(None)

    playing = asyncio.ensure_future(gather_episodes(map(play, range(len(episodes)))))
    try:
        remaining = len(episodes)
        while remaining:
            waiting = [event for _ in range(remaining) if (event := await events.get())]
            if remaining := len(waiting):
                complete(sorted((request for request, _ in waiting), key=lambda request: request.episode))
            for _, written in waiting:
                written.set()
        results = await playing
    finally:
        playing.cancel()
    while complete([]):
        pass
    return results


class ModelSampler:
    """Samples from a transformers model, for one batch of episodes.

    The KV cache lasts across turns, so each token goes through the model once. Rows
    advance unevenly, and the gaps between their tokens are masked like padding.
    """

    def __init__(self, model: Any, temperature: float) -> None:
        self._model, self._temperature = model, temperature
        self._cache: Any = None
        self._read: dict[int, list[int]] = {}  # each episode's tokens in the cache, in the order of its rows
        self._attended = torch.zeros((0, 0), dtype=torch.long, device=model.device)

    def __call__(self, requests: list[Request]) -> bool:
        """Complete each request's turn. Later calls may leave episodes out, but add none."""
        if not requests:
            return False
        with torch.no_grad():
            self._arrange(requests)
            while not all(request.turn.done for request in requests):
                unread = [
                    [] if turn.done else (before + turn.ids)[len(self._read[i]) :] for i, before, turn in requests
                ]
                self._choose([request.turn for request in requests], self._forward(unread))
        return True

    def _arrange(self, requests: list[Request]) -> None:
        """Give the cache a row for each request, holding nothing but the start of its tokens."""
        if self._cache is None:  # the instructions are shared, so they are read once
            shared = list(commonprefix([request.before[:-1] for request in requests]))
            self._read, self._attended = {0: []}, self._attended.new_zeros((1, 0))
            self._forward([shared])
            rows, self._read = [0] * len(requests), {request.episode: list(shared) for request in requests}
        else:
            row_of = {episode: row for row, episode in enumerate(self._read)}
            rows = [row_of[request.episode] for request in requests]
            self._read = {request.episode: self._read[request.episode] for request in requests}
        if len(rows) != len(self._attended):
            index = torch.tensor(rows, device=self._attended.device)
            self._cache.batch_select_indices(index)
            self._attended = self._attended[index]
        for row, (episode, before, _) in enumerate(requests):
            read = self._read[episode]
            if before[:-1][: len(read)] != read:  # the episode has started again
                del read[len(commonprefix([read, before[:-1]])) :]
                self._attended[row] *= self._attended[row].cumsum(0) <= len(read)

    def _forward(self, unread: list[list[int]]) -> Any:
        """Read each row's new tokens, and return the logits after its last."""
        width, device = max(map(len, unread)), self._attended.device
        ids = torch.tensor([[0] * (width - len(row)) + row for row in unread], device=device)
        real = torch.tensor([[0] * (width - len(row)) + [1] * len(row) for row in unread], device=device)
        self._attended = torch.cat([self._attended, real], dim=1)
        output = self._model(
            input_ids=ids,
            attention_mask=self._attended,
            position_ids=(self._attended.cumsum(1)[:, -width:] - 1).clamp(min=0),
            cache=self._cache,
            use_cache=True,
            logits_to_keep=1,
        )
        self._cache = output.cache
        for read, row in zip(self._read.values(), unread, strict=True):
            read += row
        return output.logits[:, -1]

    def _choose(self, turns: list[Turn], logits: Any) -> None:
        logits = logits.float() / self._temperature
        for row, turn in enumerate(turns):
            if not turn.done and (legal := turn.legal()) is not None:
                kept = logits[row, legal]
                logits[row] = -torch.inf
                logits[row, legal] = kept
        logprobs = logits.log_softmax(dim=1)
        tokens = torch.multinomial(logprobs.exp(), 1)
        for turn, [token], [logprob] in zip(turns, tokens.tolist(), logprobs.gather(1, tokens).tolist(), strict=True):
            if not turn.done:
                turn.take(token, logprob)
