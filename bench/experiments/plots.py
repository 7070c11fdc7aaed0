"""Draws the figures of docs/results.md: plots.py RUN EVALUATION FOLDER."""

import json
import sys
from collections import defaultdict
from pathlib import Path
from statistics import mean

import matplotlib.pyplot as plt

WINDOW = 12  # steps in the running mean


def running_mean(points: list[tuple[int, float]]) -> tuple[range, list[float]]:
    """Averages (step, value) pairs over each step's window."""
    steps = range(1, max(step for step, _ in points) + 1)
    return steps, [mean(value for step, value in points if end - WINDOW < step <= end) for end in steps]


def learning_curve(run: Path, out: Path) -> None:
    lines = (run / "episodes.jsonl").read_text().splitlines()
    episodes = [episode for episode in map(json.loads, lines) if not episode.get("error")]
    by_task, by_set = defaultdict(list), defaultdict(list)
    for episode in episodes:
        by_task[episode["task_id"]].append(episode)
        by_set[episode["task_id"].split("/")[0]].append(episode)

    figure, axes = plt.subplots(1, 3, figsize=(10, 2.8), layout="constrained")
    # --focus changes which tasks are played, so raw means would rise with no learning at all.
    for axis, field in zip(axes, ("reward", "answer"), strict=False):
        usual = {task: mean(e["parts"][field] for e in played) for task, played in by_task.items()}
        axis.plot(*running_mean([(e["step"], e["parts"][field] - usual[e["task_id"]]) for e in episodes]))
        axis.set(title=f"{field.capitalize()}, less the task's mean", xlabel="Step")
    for name, played in by_set.items():
        points = [(e["step"], float(any(s["kind"] == "loop" for s in e["graph"]["stages"] or []))) for e in played]
        axes[2].plot(*running_mean(points), label=name)
    axes[2].set(title="Share with a loop", xlabel="Step", ylim=(0, 1))
    axes[2].legend(frameon=False, fontsize="small")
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
