"""Train SmolLM2-135M as a designer with TRL, on a CPU or a GPU.

    canvas serve --max-turns 12 &
    python train_trl.py --out runs/trl
    canvas eval --policy runs/trl --data starter --limit 32

So small a model hardly ever writes a legal action unaided, so it samples under the action mask.
"""

import argparse

from peft import LoraConfig
from trl import GRPOConfig

from flowcanvas import Servers
from flowcanvas.rollout import Style
from flowcanvas.trl import CanvasTrainer

parser = argparse.ArgumentParser()
parser.add_argument("--url", default="http://127.0.0.1:8000")
parser.add_argument("--out", default="runs/trl")
parser.add_argument("--steps", type=int, default=20)
parser.add_argument("--group", type=int, default=8)
args = parser.parse_args()

trainer = CanvasTrainer(
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    Servers(args.url),
    Style(action_mask=True),
    peft_config=LoraConfig(r=8, lora_alpha=16, target_modules="all-linear", task_type="CAUSAL_LM"),
    args=GRPOConfig(
        args.out,
        max_steps=args.steps,
        num_generations=args.group,
        per_device_train_batch_size=args.group,
        max_completion_length=1024,  # for the whole episode, feedback included
        temperature=2.0,  # the untrained model repeats one action
        learning_rate=3e-4,
        bf16=False,
        gradient_checkpointing=False,
        logging_steps=1,
        report_to="none",
    ),
)
trainer.train()
trainer.save_model()
trainer.save_state()
