"""Times `canvas grade` and math-verify, alternately, on the same published replies to MATH and GSM8K.

Both use every core. Neither side's start-up counts: math-verify is timed once it has been imported and has loaded its
parser, and canvas as a whole process, less its time on an empty file.
The last line is the lower of the two ratios of math-verify's median time to canvas's.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

GPT3_SYSTEMS = ("6b_finetuning", "6b_verification", "175b_finetuning", "175b_verification")


class Reply(NamedTuple):
    problem: str
    ground_truth: str
    response: str
    published: bool


def records(name: str) -> list[dict[str, Any]]:
    with Path(os.environ["CANVAS_DATA_DIR"], "graded", name).open(encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def math_replies() -> list[Reply]:
    return [
        Reply(r["question"], r["gt"], response, score)
        for r in records("math_qwen_8samples.jsonl")
        for response, score in zip(r["response"], r["score"], strict=True)
    ]


def gsm8k_replies() -> list[Reply]:
    return [
        Reply(r["question"], r["ground_truth"].rpartition("A: ")[2], r[system]["solution"], r[system]["is_correct"])
        for r in records("gsm8k_openai_solutions.jsonl")
        for system in GPT3_SYSTEMS
    ]


def output(*command: str) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{' '.join(command)} failed:\n{done.stderr}")
    return done.stdout


def run_canvas(path: str) -> tuple[float, list[bool]]:
    start = time.perf_counter()
    printed = output(os.environ["CANVAS_BIN"], "grade", path)
    return time.perf_counter() - start, [json.loads(line)["score"] == 1 for line in printed.splitlines()]


def run_peer(path: str) -> tuple[float, list[bool]]:
    result = json.loads(output(sys.executable, str(Path(__file__).with_name("peer_math.py")), path))
    return result["seconds"], result["grades"]


def compare(name: str, replies: list[Reply], rounds: int) -> tuple[float, float]:
    """Returns the median seconds of canvas and of math-verify."""
    sides = {"canvas": run_canvas, "math-verify": run_peer}
    start_up = []
    seconds: dict[str, list[float]] = {side: [] for side in sides}
    with tempfile.NamedTemporaryFile("w", suffix=".jsonl") as file:
        file.writelines(json.dumps(reply._asdict() | {"problem_type": "math"}) + "\n" for reply in replies)
        file.flush()
        for _ in range(rounds):
            start_up.append(run_canvas(os.devnull)[0])
            for side, run in sides.items():
                taken, grades = run(file.name)
                seconds[side].append(taken)
                agreed = sum(grade == reply.published for grade, reply in zip(grades, replies, strict=True))
                print(f"{name}, {side}: {taken:.3f} s, {agreed} of {len(replies)} agree with the published grades")
    ours, theirs = (statistics.median(seconds[side]) for side in sides)
    grading = ours - statistics.median(start_up)
    print(f"{name}: {grading:.3f} s ({ours:.3f} s with start-up) against {theirs:.3f} s", flush=True)
    return grading, theirs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-rounds", type=int, default=9)
    rounds = parser.parse_args().rounds
    if not {"CANVAS_BIN", "CANVAS_DATA_DIR"} <= os.environ.keys() or rounds < 1:
        parser.error("set CANVAS_BIN and CANVAS_DATA_DIR, and ask for at least one round")
    medians = [compare("MATH", math_replies(), rounds), compare("GSM8K", gsm8k_replies(), rounds)]
    print(f"{min(theirs / ours for ours, theirs in medians):.2f}")


if __name__ == "__main__":
    main()
