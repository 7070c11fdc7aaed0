"""Draws the figures of docs/results.md: plots.py RUN EVALUATION FOLDER."""

import json
import sys
from pathlib import Path
from statistics import mean

import matplotlib.pyplot as plt

WINDOW = 12  # steps in the running mean


def learning_curve(run: Path, out: Path) -> None:
    steps = [json.loads(line) for line in (run / "metrics.jsonl").read_text().splitlines()]
    figure, axes = plt.subplots(1, 3, figsize=(10, 2.8), layout="constrained")
    for axis, (field, title) in zip(
        axes, {"reward": "Reward", "answer": "Answer score", "gate_rate": "Gate passed"}.items(), strict=True
    ):
        values = [step[field] for step in steps]
        numbers = range(1, len(values) + 1)
        axis.plot(numbers, values, color="C0", alpha=0.25)
        axis.plot(numbers, [mean(values[max(n - WINDOW, 0) : n]) for n in numbers], color="C0")
        axis.set(title=title, xlabel="Step")
    figure.savefig(out)


def score_against_tokens(evaluation: Path, out: Path) -> None:
    figure, axis = plt.subplots(figsize=(9, 3.8), layout="constrained")
    for result in json.loads((evaluation / "report.json").read_text())["results"]:
        score = 100 * result["set_mean"]["score"]
        low, high = (100 * end for end in result["set_mean"]["score_ci"])
        tokens = mean(part["executor_tokens"] for part in result["parts"])
        axis.errorbar(tokens, score, [[score - low], [high - score]], fmt="o", capsize=3, label=result["name"])
    axis.set(xlabel="Executor tokens a task", ylabel="Score, mean of sets", xlim=(0, None))
    figure.legend(loc="outside right center", frameon=False, fontsize="small")
    figure.savefig(out)


if __name__ == "__main__":
    run, evaluation, folder = map(Path, sys.argv[1:])
    learning_curve(run, folder / "learning.png")
    score_against_tokens(evaluation, folder / "score-tokens.png")
