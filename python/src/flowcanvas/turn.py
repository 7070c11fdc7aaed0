"""One turn of the designer, a token at a time."""

from collections.abc import Sequence

from flowcanvas.chat import Chat
from flowcanvas.protocol import Pattern


class Turn:
    """A turn that is sampled freely. After `limit` tokens, its end is written for it.

    A sampler calls `take` until the turn is `done`, choosing among `legal`.
    """

    def __init__(self, chat: Chat, limit: int) -> None:
        self.chat, self.limit = chat, limit
        self.ids: list[int] = []
        self.logprobs: list[float] = []
        self.supports: list[list[int] | None] = []  # what each token was chosen from; None is any token

    @property
    def done(self) -> bool:
        return self.ids[-1:] == [self.chat.end_of_turn]

    @property
    def text(self) -> str:
        return self.chat.decode(self.ids[:-1])

    def legal(self) -> list[int] | None:
        return [self.chat.end_of_turn] if len(self.ids) >= self.limit else None

    def take(self, token: int, logprob: float) -> None:
        """Append a sampled token, and then those that leave no choice."""
        self._append(token, logprob, self.legal())
        self._force()

    def take_all(self, tokens: Sequence[int], logprobs: Sequence[float]) -> None:
        """Take a whole reply from an engine, and end the turn wherever the engine stopped."""
        for token, logprob in zip(tokens, logprobs, strict=True):
            if not self.done:
                self.take(token, logprob)
        self.limit = len(self.ids)
        self._force()

    def _force(self) -> None:
        while not self.done and (legal := self.legal()) is not None and len(legal) == 1:
            self._append(legal[0], 0.0, legal)

    def _append(self, token: int, logprob: float, support: list[int] | None) -> None:
        self.ids.append(token)
        self.logprobs.append(logprob)
        self.supports.append(support)


class LegalTurn(Turn):
    """A turn that can only spell a legal action, each word in its one tokenisation.

    Actions with free text are left out, so every operator keeps its default prompt.
    """

    def __init__(self, chat: Chat, patterns: Sequence[Pattern]) -> None:
        # Each pattern as the tokens of its words, with the end of the turn as a last word.
        spelled = [
            [[chat.spell(" " * (i > 0) + word) for word in words] for i, words in enumerate(pattern.words)]
            + [[(chat.end_of_turn,)]]
            for pattern in patterns
            if not pattern.text
        ]
        super().__init__(chat, max(sum(max(map(len, words)) for words in pattern[:-1]) for pattern in spelled))
        # Words can share their first tokens, so every reading still open is kept: the
        # tokens that remain of its word, and the words to come.
        self._readings = [(word, pattern[1:]) for pattern in spelled for word in pattern[0]]
        self._force()

    def legal(self) -> list[int]:
        return sorted({rest[0] for rest, _ in self._readings})

    def _append(self, token: int, logprob: float, support: list[int] | None) -> None:
        super()._append(token, logprob, support)
        readings, self._readings = self._readings, []
        for rest, later in readings:
            if rest[0] == token and len(rest) > 1:
                self._readings.append((rest[1:], later))
            elif rest[0] == token and later:
                self._readings += [(word, later[1:]) for word in later[0]]
