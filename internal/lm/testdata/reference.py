"""Computes with transformers and PEFT what parity_real_test.go computes in Go.

Reads the jobs in the JSON file named by the argument, and writes one
safetensors file of results for each.
"""

import json
import sys
from pathlib import Path

import torch
from peft import PeftModel
from safetensors.torch import save_file
from transformers import AutoModelForCausalLM


def loss_of(model, index, sequence, temperature):
    tokens = sequence["Tokens"]
    logits = model(torch.tensor([tokens])).logits[0]
    loss = 0
    for i, choice in enumerate(sequence["Choices"]):
        legal = choice["Legal"]["Only"] or sorted(set(range(logits.shape[1])) - set(choice["Legal"]["Except"] or []))
        logp = (logits[choice["At"] - 1, legal] / temperature).log_softmax(-1)
        entropy = -(logp.exp() * logp).sum()
        loss = loss + ((i + index) % 3 - 0.7) * logp[legal.index(tokens[choice["At"]])] + 0.3 * entropy
    return loss


for job in json.loads(Path(sys.argv[1]).read_text()):
    model = AutoModelForCausalLM.from_pretrained(job["Model"], dtype=torch.float32)
    tokens = torch.tensor([job["Tokens"]])
    with torch.no_grad():
        results = {"base": model(tokens).logits[0]}
        model = PeftModel.from_pretrained(model, job["Adapter"], is_trainable=True, strict_adapter_check="error")
        results["adapted"] = model(tokens).logits[0]
    for index, sequence in enumerate(job["Sequences"]):
        loss_of(model, index, sequence, job["Temperature"]).backward()
    save_file(results, job["Logits"])
    # PEFT writes the gradient as if it were an adapter, which also tests our reader.
    for parameter in model.parameters():
        if parameter.requires_grad:
            parameter.data = parameter.grad
    model.save_pretrained(job["Gradient"], save_embedding_layers=False)
