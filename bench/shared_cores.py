"""Times a command under several OpenMP spin counts: alone, and beside busy processes.

Each figure is the median of interleaved runs.
"""

import argparse
import os
import subprocess
import sys
import time
from itertools import product
from statistics import median

SPIN_COUNTS = ["300000", "20000", "2000", "0"]  # the first is libgomp's default
REPEATS = 5


def seconds(command: list[str], spin_count: str, rivals: int) -> float:
    environment = os.environ | {"GOMP_SPINCOUNT": spin_count}
    busy = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(rivals)]
    try:
        start = time.perf_counter()
        subprocess.run(command, env=environment, stdout=subprocess.DEVNULL, check=True)
        return time.perf_counter() - start
    finally:
        for process in busy:
            process.kill()
            process.wait()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", nargs=argparse.REMAINDER, help="such as textgraft train ...")
    command = parser.parse_args().command
    rivals = max(1, len(os.sched_getaffinity(0)) // 2)
    print("| `GOMP_SPINCOUNT` | Alone | With half of the cores busy |\n|---|---|---|")
    runs: dict[tuple[str, int], list[float]] = {c: [] for c in product(SPIN_COUNTS, (0, rivals))}
    for _, case in product(range(REPEATS), runs):
        runs[case].append(seconds(command, *case))
    for spin_count in SPIN_COUNTS:
        alone, shared = (median(runs[spin_count, count]) for count in (0, rivals))
        print(f"| {spin_count} | {alone:.2f} s | {shared:.2f} s |", flush=True)


if __name__ == "__main__":
    main()
