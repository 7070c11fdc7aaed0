"""Checks a run's exports with transformers, PEFT and TRL: export_peers.py RUN MERGED CHATS."""

import json
import math
import sys
import tempfile
from pathlib import Path

import torch
from datasets import load_dataset
from peft import LoraConfig, PeftConfig, PeftModel
from transformers import AutoModelForCausalLM, AutoTokenizer
from trl import SFTConfig, SFTTrainer

run, folder, path = sys.argv[1:]
scratch = tempfile.TemporaryDirectory()
chats = load_dataset("json", data_files=path, split="train", cache_dir=scratch.name)
tokenizer = AutoTokenizer.from_pretrained(folder)
messages = chats[0]["messages"]
tokens = tokenizer.apply_chat_template(messages, return_dict=True, return_tensors="pt")["input_ids"]

# The chat is as long as the transcript that the designer had, which lacks the last newline.
episodes = [json.loads(line) for line in Path(run, "episodes.jsonl").read_text().splitlines()]
actions = [m["content"] for m in messages if m["role"] == "assistant"]
played = next(e for e in episodes if e["task_id"] == chats[0]["task_id"] and [t["action"] for t in e["turns"]] == actions)
assert tokens.shape[1] == played["designer_tokens"] + 1, (tokens.shape, played["designer_tokens"])

merged = AutoModelForCausalLM.from_pretrained(folder).requires_grad_(False)
adapter = f"{run}/adapter"
base = AutoModelForCausalLM.from_pretrained(PeftConfig.from_pretrained(adapter).base_model_name_or_path, dtype=torch.float32)
with torch.no_grad():
    logits = merged(tokens).logits
    moved = (logits - base(tokens).logits).abs().max().item()
    gap = (logits - PeftModel.from_pretrained(base, adapter)(tokens).logits).abs().max().item()
print(f"merged logits differ by {gap:.2g} from base plus adapter, and by {moved:.2g} from the base")
assert gap < 2e-3 and moved > 0.1

config = SFTConfig(
    scratch.name,
    assistant_only_loss=True,
    max_steps=1,
    per_device_train_batch_size=1,
    use_cpu=True,
    bf16=False,
    gradient_checkpointing=False,
    save_strategy="no",
    report_to="none",
)
trainer = SFTTrainer(merged, config, train_dataset=chats, processing_class=tokenizer, peft_config=LoraConfig(r=2))
labels = trainer.data_collator([trainer.train_dataset[0]])["labels"][0]
taught = [text.strip() for text in tokenizer.decode(labels[labels != -100]).split(tokenizer.eos_token)]
assert taught == [*actions, ""], taught
loss = trainer.train().training_loss
print(f"SFTTrainer read {len(chats)} chats; loss {loss:.2f}")
assert 0 < loss < math.inf
