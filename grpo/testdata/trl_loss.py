"""Reads batches of log-probabilities as JSON, and prints TRL's loss and gradient for each."""

import json
import sys
import tempfile

import torch
from datasets import Dataset
from torch.nn.utils.rnn import pad_sequence
from trl import GRPOConfig, GRPOTrainer

trainer = GRPOTrainer(
    model=sys.argv[1],
    reward_funcs=lambda completions, **_: [0.0] * len(completions),
    train_dataset=Dataset.from_list([{"prompt": "?"}]),
    args=GRPOConfig(output_dir=tempfile.mkdtemp(), use_cpu=True, bf16=False, report_to="none"),
)
trainer.model.eval()


def padded(rows):
    return pad_sequence([torch.tensor(row, dtype=torch.float64) for row in rows], batch_first=True)


def evaluate(case):
    for name, value in case["settings"].items():
        assert hasattr(trainer, name), name
        setattr(trainer, name, value)
    new = padded(case["new"]).requires_grad_()
    mask = padded([[1] * len(row) for row in case["new"]])
    trainer._get_per_token_logps_and_entropies = lambda *_, **__: (new, torch.zeros_like(new), None)
    ids = mask.long()
    loss = trainer._compute_loss(
        trainer.model,
        {
            "prompt_ids": ids,
            "prompt_mask": ids,
            "completion_ids": ids,
            "completion_mask": mask,
            "advantages": padded(case["advantages"]),
            "old_per_token_logps": padded(case["old"]),
            "ref_per_token_logps": padded(case["reference"]),
            "num_items_in_batch": mask.sum(),
        },
    )
    loss.backward()
    return {"loss": loss.item(), "gradient": new.grad.tolist()}


print(json.dumps([evaluate(case) for case in json.load(sys.stdin)]))
