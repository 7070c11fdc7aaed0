"""Write what transformers makes of some texts, for the Go tokenizer to match.

Usage: tokenize_reference.py MODEL_FOLDER DATA_FOLDER OUT_FOLDER. Each folder made in OUT_FOLDER
has a tokenizer and its cases.json.
"""

import gzip
import json
import random
import sys
from collections.abc import Iterator
from importlib.metadata import distribution
from pathlib import Path

from tokenizers import (
    AddedToken,
    Regex,
    Tokenizer,
    models,
    normalizers,
    pre_tokenizers,
    trainers,
)
from transformers import PreTrainedTokenizerFast

PATTERN = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|DIGITS"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
CHATML = ["<|im_end|>", "<|im_start|>"]
LLAMA = ["<|eot_id|>", "<|begin_of_text|>", "<|start_header_id|>", "<|end_header_id|>"]
PARTS = [
    *" \t\n\r\v\f\x00\x04\x1c\x1f\x7f\x85\xa0\xad\u1680\u180e\u2003\u200b\u200d\u2028\u3000\ufeff",
    *"aZ09²½Ⅷ٣१３éßİ\u017f\u212a\u212b\u0301\u0323\u1100\u1161世界ア😀\ufffd.,!<>|'_",
    *["  ", "\r\n", "\n\n", "'s", "'S", "'LL", "'\u017f", "the", " the", "12345"],
    *["<think>", "</think>", "<|im_end|>", "<|eot_id|>"],
]


def strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings(item)


def benchmark_texts(data: Path) -> list[str]:
    texts: set[str] = set()
    for path in data.glob("*/*.json*"):
        raw = path.read_bytes()
        raw = gzip.decompress(raw) if path.suffix == ".gz" else raw
        for record in raw.splitlines() if ".jsonl" in path.suffixes else [raw]:
            texts.update(strings(json.loads(record)))
    return sorted(texts)


def train(template: str, texts: list[str]) -> PreTrainedTokenizerFast:
    """Return a small tokenizer with Llama 3's or Qwen's pipeline and TRL's copy of a template."""
    llama = template.startswith("llama")
    split = Regex(PATTERN.replace("DIGITS", r"\p{N}{1,3}" if llama else r"\p{N}"))
    tok = Tokenizer(models.BPE(ignore_merges=llama))
    tok.pre_tokenizer = pre_tokenizers.Sequence(
        [
            pre_tokenizers.Split(split, "isolated"),
            pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False),
        ]
    )
    if not llama:
        tok.normalizer = normalizers.NFC()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    tok.train_from_iterator(
        texts, trainers.BpeTrainer(vocab_size=3000, initial_alphabet=alphabet)
    )
    spec = json.loads(tok.to_str())
    del spec["model"]["merges"][-500:]  # leaves tokens that only ignore_merges reaches
    tok = Tokenizer.from_str(json.dumps(spec))
    special = LLAMA if llama else CHATML
    tok.add_special_tokens(special)
    if not llama:
        tok.add_tokens(
            [AddedToken(t, normalized=False) for t in ("<think>", "</think>")]
        )
    source = distribution("trl").locate_file(f"trl/chat_templates/{template}.jinja")
    return PreTrainedTokenizerFast(
        tokenizer_object=tok,
        eos_token=special[0],
        bos_token=special[1],
        chat_template=source.read_text(),
    )


def write_cases(tok: PreTrainedTokenizerFast, texts: list[str], out: Path) -> None:
    chats = [
        [{"role": role, "content": text} for role, text in zip(roles, texts[i:], strict=False)]
        for i in range(0, len(texts), len(texts) // 100)
        for roles in (["user"], ["system", "user"], ["user", "assistant", "user"])
    ]
    # We keep a control token's spelling as text, and only Python trims \x1c to \x1f.
    differ = [*CHATML, *LLAMA, "\x1c", "\x1f"]
    chats = [c for c in chats if not any(s in m["content"] for m in c for s in differ)]
    prompts = tok.apply_chat_template(
        chats,
        add_generation_prompt=True,
        enable_thinking=False,
        date_string="26 Jul 2024",
    )
    ids = tok(texts, add_special_tokens=False, split_special_tokens=True, verbose=False)
    out.mkdir(exist_ok=True)
    cases = {
        "EndOfTurn": tok.eos_token_id,
        "Texts": texts,
        "IDs": ids["input_ids"],
        "Chats": chats,
        "ChatIDs": prompts["input_ids"],
    }
    (out / "cases.json").write_text(json.dumps(cases))


def main() -> None:
    model, data, out = map(Path, sys.argv[1:])
    rng = random.Random(0)
    awkward = ["".join(rng.choices(PARTS, k=rng.randrange(12))) for _ in range(10000)]
    texts = benchmark_texts(data)
    if not texts:
        sys.exit(f"no benchmark data in {data}")
    real = PreTrainedTokenizerFast.from_pretrained(model)
    write_cases(real, texts + awkward, out / "smollm2")
    sample = texts[::50] + awkward
    for template in ("llama3", "llama3_1", "llama3_2", "qwen2", "qwen2_5", "qwen3"):
        tok = train(template, sample)
        tok.save_pretrained(out / template)
        write_cases(tok, sample, out / template)


if __name__ == "__main__":
    main()
