"""Times TRL's GRPO step on the work that BenchmarkGroupStep does, and prints the seconds of each step as JSON."""

import argparse
import json
import random
import resource
import tempfile
import time
from itertools import pairwise
from typing import Any

import torch
from datasets import Dataset
from peft import LoraConfig
from transformers import AutoModelForCausalLM, AutoTokenizer, TrainerCallback
from trl import GRPOConfig, GRPOTrainer

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
PROMPT_TOKENS, GROUP, LENGTH = 340, 8, 128
SENTENCE = "A baker sells twelve loaves a day, and keeps three for the school. "


class Clock(TrainerCallback):  # type: ignore[misc]
    def __init__(self) -> None:
        self.ends: list[float] = []

    def on_step_end(self, *args: Any, **kwargs: Any) -> None:
        self.ends.append(time.perf_counter())


def reward(completion_ids: list[list[int]], **kwargs: Any) -> list[float]:
    if [len(ids) for ids in completion_ids] != [LENGTH] * GROUP:
        raise ValueError("the completions are not of the agreed length")
    return [random.random() for _ in completion_ids]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dtype", choices=["float32", "bfloat16"], required=True)
    parser.add_argument("--micro-batch", type=int, default=GROUP)
    parser.add_argument("--steps", type=int, default=1, help="timed steps, after one that is not")
    args = parser.parse_args()

    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    prompt = tokenizer.decode(tokenizer(SENTENCE * PROMPT_TOKENS).input_ids[:PROMPT_TOKENS])
    clock = Clock()
    with tempfile.TemporaryDirectory() as out:
        config = GRPOConfig(
            output_dir=out,
            use_cpu=True,
            bf16=False,  # no autocast: the weights' own type is used throughout
            gradient_checkpointing=False,
            max_steps=1 + args.steps,
            num_generations=GROUP,
            per_device_train_batch_size=args.micro_batch,
            gradient_accumulation_steps=GROUP // args.micro_batch,
            max_completion_length=LENGTH,
            generation_kwargs={"min_new_tokens": LENGTH},
            beta=0.0,
            learning_rate=1e-5,
            save_strategy="no",
            logging_strategy="no",
            report_to="none",
            disable_tqdm=True,
        )
        GRPOTrainer(
            model=AutoModelForCausalLM.from_pretrained(MODEL, dtype=getattr(torch, args.dtype)),
            processing_class=tokenizer,
            reward_funcs=reward,
            args=config,
            train_dataset=Dataset.from_dict({"prompt": [prompt] * (1 + args.steps)}),
            peft_config=LoraConfig(r=16, lora_alpha=32, target_modules=["q_proj", "k_proj", "v_proj", "o_proj"]),
            callbacks=[clock],
        ).train()
    seconds = [end - start for start, end in pairwise(clock.ends)]
    print(json.dumps({"seconds": seconds, "peak_gb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9}))


if __name__ == "__main__":
    main()
