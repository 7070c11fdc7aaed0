"""A model's chat template as token ids, exactly as the designer in `canvas eval` reads it."""

import re
from datetime import datetime
from functools import cache

from transformers import PreTrainedTokenizerFast

# Goes before each character of a message at which a control token could start. It is a
# lone surrogate, so no template holds it, and it is removed from messages.
_QUOTE = "\udcff"
_SURROGATES = re.compile("[\ud800-\udfff]")
# Today, for templates that print the date: a chat has the same tokens every day.
_TEMPLATE_DATE = datetime(2024, 7, 26)


class Chat:
    """The tokens of a transcript. Control tokens come from the template alone, never from a message.

    `model` is a Hugging Face name or a folder. Its tokenizer.json is the definition:
    AutoTokenizer rebuilds some tokenizers from their class, and then splits text otherwise.
    """

    def __init__(self, model: str) -> None:
        self._tokenizer = PreTrainedTokenizerFast.from_pretrained(model)
        self._backend = self._tokenizer.backend_tokenizer
        self._backend.encode_special_tokens = True  # as plain text
        self._backend.no_padding()
        self._backend.no_truncation()
        added = self._backend.get_added_tokens_decoder()
        self._controls: dict[str, int] = {token.content: id for id, token in added.items() if token.special}
        spellings = "|".join(map(re.escape, sorted(self._controls, key=len, reverse=True)))
        self._unquoted_control = re.compile(f"(?<!{_QUOTE})({spellings})")
        self._quoting = {ord(spelling[0]): _QUOTE + spelling[0] for spelling in self._controls}
        self._words: dict[str, tuple[int, ...]] = {}
        after = self._after_reply("?") if self._controls else []
        if not after or after[0] not in self._controls.values():
            raise ValueError(f"{model}: no special token ends the assistant's turn")
        self.end_of_turn = after[0]

    def encode(self, text: str) -> list[int]:
        ids: list[int] = self._backend.encode(text, add_special_tokens=False).ids
        return ids

    def spell(self, word: str) -> tuple[int, ...]:
        """`encode` for the few words of the actions, which it remembers."""
        if word not in self._words:
            self._words[word] = tuple(self.encode(word))
        return self._words[word]

    def decode(self, ids: list[int]) -> str:
        text: str = self._backend.decode(ids, skip_special_tokens=False)
        return text

    def opening(self, system: str, user: str) -> list[int]:
        """The first two messages, and the prompt for the assistant's turn."""
        return self._encode_rendered(self._render(("system", system), ("user", user)))

    def next_turn(self, user: str) -> list[int]:
        """What follows `end_of_turn`: the separator, the user's turn and the prompt for the next."""
        return self._after_reply(user)[1:]

    def _after_reply(self, user: str) -> list[int]:
        reply = "(the previous reply)"
        text = self._render(("user", "?"), ("assistant", reply), ("user", user))
        return self._encode_rendered(text.partition(reply)[2])

    def _render(self, *messages: tuple[str, str]) -> str:
        quoted = [
            {"role": role, "content": _SURROGATES.sub("\ufffd", text).translate(self._quoting)}
            for role, text in messages
        ]
        text: str = self._tokenizer.apply_chat_template(
            quoted,
            tokenize=False,
            add_generation_prompt=True,
            enable_thinking=False,
            strftime_now=_TEMPLATE_DATE.strftime,
        )
        return text

    def _encode_rendered(self, text: str) -> list[int]:
        ids: list[int] = []
        for i, piece in enumerate(self._unquoted_control.split(text)):
            if i % 2:
                ids.append(self._controls[piece])
            elif piece:
                ids += self.encode(piece.replace(_QUOTE, ""))
        return ids


@cache
def load_chat(model: str) -> Chat:
    """One `Chat` for each model in a process."""
    return Chat(model)
