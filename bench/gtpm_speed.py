"""Times GTPM's walks beside the same walks compiled by Numba, and then whole training runs.

python bench/gtpm_speed.py TRAIN.tsv.gz [--threads N] [--walks N] [--build DIR]

Both sides walk one graph by alias tables, which are built beforehand, and make every word's
normalised matrix. Each figure for the walks is the best of three runs. Needs Numba.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numba
import numpy as np
from common import BUILD, run
from speed.corpora import read_rows

LENGTH = 15
RUNS = 3


def alias_tables(start: np.ndarray, target: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """One row for each edge: a threshold out of 2^32, and the targets below and above it."""
    cells = np.zeros((len(target), 3), np.uint32)
    cells[:, 1] = cells[:, 2] = target
    for node in range(len(start) - 1):
        first, end = start[node], start[node + 1]
        share = weight[first:end] * (end - first) / max(weight[first:end].sum(), 1)
        light = list(np.flatnonzero(share < 1))
        heavy = list(np.flatnonzero(share >= 1))
        while light and heavy:
            taker, giver = light.pop(), heavy[-1]
            cells[first + taker, 0] = share[taker] * 2**32
            cells[first + taker, 2] = target[first + giver]
            share[giver] -= 1 - share[taker]
            if share[giver] < 1:
                light.append(heavy.pop())
    return cells


def walk_matrices(start: np.ndarray, cells: np.ndarray, walks: int, out: np.ndarray) -> None:
    for origin in numba.prange(len(out)):
        matrix = out[origin]
        matrix[:] = 0
        visited = np.empty(LENGTH + 1, np.uint32)
        # Xorshift, inline: NumPy's generator would make this peer slower.
        bits = np.uint64(origin + 1) * np.uint64(0x9E3779B97F4A7C15)
        for _ in range(walks):
            node = visited[0] = np.uint32(origin)
            distinct, previous = 1, 0
            for _ in range(LENGTH):
                degree = np.uint64(start[node + 1] - start[node])
                if not degree:
                    break
                bits ^= bits << np.uint64(13)
                bits ^= bits >> np.uint64(7)
                bits ^= bits << np.uint64(17)
                cell = np.uint64(start[node]) + ((bits >> np.uint64(32)) * degree >> np.uint64(32))
                node = cells[cell, 1 + (np.uint32(bits) >= cells[cell, 0])]
                visited[distinct] = node
                number = 0
                while visited[number] != node:
                    number += 1
                distinct += number == distinct
                matrix[previous, number] += np.float32(1)
                previous = number
        for row in range(LENGTH + 1):
            total = np.float32(0)
            for column in range(LENGTH + 1):
                total += matrix[row, column]
            scale = np.float32(1) / max(total, np.float32(1))
            for column in range(LENGTH + 1):
                matrix[row, column] *= scale


def time_numba(graph: Path, words: int, walks: int) -> tuple[float, float]:
    """The seconds, and the mean of the matrices' entries (2, 1)."""
    source, target, weight = np.loadtxt(graph, np.uint32, unpack=True)
    start = np.searchsorted(source, np.arange(words + 1)).astype(np.uint32)
    cells = numba.njit(alias_tables)(start, target, weight.astype(np.float64))
    compiled = numba.njit(walk_matrices, parallel=True, fastmath=True)
    matrices = np.empty((words, LENGTH + 1, LENGTH + 1), np.float32)
    compiled(start, cells, 1, matrices)
    times = []
    for _ in range(RUNS):
        started = time.perf_counter()
        compiled(start, cells, walks, matrices)
        times.append(time.perf_counter() - started)
    return min(times), float(matrices[:, 2, 1].mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="gzipped lines of label, tab, text; with a header")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--walks", type=int, default=100)
    parser.add_argument("--build", type=Path, default=BUILD)
    arguments = parser.parse_args()
    threads, walks = arguments.threads, arguments.walks
    numba.set_num_threads(threads)
    with tempfile.TemporaryDirectory() as scratch:
        texts, graph, model = (Path(scratch, name) for name in ("texts", "graph", "model.tg"))
        texts.write_text("".join(text + "\n" for _, text in read_rows(arguments.data)), "utf-8")
        output, _ = run(arguments.build / "tests/gtpm_walks", texts, graph, walks, threads)
        seconds, entry, words = map(float, output.split())
        peer_seconds, peer_entry = time_numba(graph, int(words), walks)
        print(f"| {walks} walks from {words:.0f} words | Seconds | Mean entry (2, 1) |")
        print(f"|---|---|---|\n| textgraft | {seconds:.3f} | {entry:.4f} |")
        print(f"| Numba | {peer_seconds:.3f} | {peer_entry:.4f} |")
        print(f"\ntextgraft is {peer_seconds / seconds:.1f} times as fast.\n", flush=True)
        for method in ("gtpm", "gtpm-class"):
            train = [arguments.build / "textgraft", "train", arguments.data, "-o", model]
            _, seconds = run(*train, "--method", method, "--threads", threads)
            print(f"{method} trains in {seconds:.1f} s.")


if __name__ == "__main__":
    main()
