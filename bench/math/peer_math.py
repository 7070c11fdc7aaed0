"""Grades a file of task lines with math-verify on every core, and prints the grades and the seconds taken."""

import json
import multiprocessing
import sys
import time
from pathlib import Path

from math_verify import parse, verify  # type: ignore[import-untyped]


def grade(line: str) -> bool:
    task = json.loads(line)
    return bool(verify(parse(f"${task['ground_truth']}$"), parse(task["response"])))


def main() -> None:
    grade(json.dumps({"ground_truth": r"\frac{1}{2}", "response": r"\boxed{0.5}"}))  # loads the parser
    with multiprocessing.get_context("fork").Pool() as pool:
        start = time.perf_counter()
        grades = pool.map(grade, Path(sys.argv[1]).read_text(encoding="utf-8").splitlines())
        print(json.dumps({"seconds": time.perf_counter() - start, "grades": grades}))


if __name__ == "__main__":
    main()
