"""Times one GRPO step in canvas and in TRL, alternately, and prints the ratio of the medians."""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

# By default glibc returns each large tensor to the system and faults it in again,
# which costs PyTorch more than the arithmetic does.
FAST_MALLOC = {
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1:glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=68719476736",
}
AVX2 = {
    "CANVAS_KERNELS": "avx2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
}


def output(command: list[str], env: dict[str, str]) -> str:
    done = subprocess.run(command, env=os.environ | env, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{' '.join(command)} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def time_trl(setting: str, env: dict[str, str]) -> float:
    dtype, micro_batch = setting.split("/")
    peer = str(Path(__file__).with_name("peer_trl.py"))
    printed = output([sys.executable, peer, "--dtype", dtype, "--micro-batch", micro_batch], env | FAST_MALLOC)
    result = json.loads(printed.splitlines()[-1])
    seconds = float(result["seconds"][0])
    print(f"TRL {setting}: {seconds:.2f} s, {result['peak_gb']:.2f} GB", flush=True)
    return seconds


def time_canvas(binary: str, env: dict[str, str]) -> float:
    printed = output([binary, "-test.run=^$", "-test.bench=GroupStep", "-test.benchtime=3x"], env)
    figures = {unit: float(value) for value, unit in re.findall(r"([\d.]+) (ns/op|peak-GB)", printed)}
    print(f"canvas: {figures['ns/op'] / 1e9:.2f} s, {figures['peak-GB']:.2f} GB", flush=True)
    return figures["ns/op"] / 1e9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-rounds", type=int, default=3)
    parser.add_argument("-avx2", action="store_true", help="hold both sides to AVX2")
    parser.add_argument("-settings", help="TRL's DTYPE/MICRO_BATCH candidates, comma-separated; the fastest is used")
    args = parser.parse_args()
    env = AVX2 if args.avx2 else {}
    settings = ["float32/8", "float32/2"]
    if not args.avx2 and "avx512_bf16" in Path("/proc/cpuinfo").read_text():  # emulated BF16 takes many minutes
        settings += ["bfloat16/8", "bfloat16/2"]
    if args.settings:
        settings = args.settings.split(",")

    with tempfile.TemporaryDirectory() as folder:
        binary = f"{folder}/grpo.test"
        output(["go", "test", "-c", "-o", binary, "./grpo"], {})
        first, best = min((time_trl(setting, env), setting) for setting in settings)
        theirs, ours = [first], [time_canvas(binary, env)]
        for _ in range(args.rounds - 1):
            theirs.append(time_trl(best, env))
            ours.append(time_canvas(binary, env))
    print(f"{statistics.median(theirs) / statistics.median(ours):.2f}")


if __name__ == "__main__":
    main()
