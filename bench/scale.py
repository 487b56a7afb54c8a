"""Times training, prediction and graph building on made-up corpora, with their peak memory.

python bench/scale.py FOLDER [--cases 10k,100k,1m,classes,xlgnet] [--encoder HUB_ID] [--threads N]

The corpora are written to FOLDER once and reused. A text has 5 to 35 words from a Zipfian
vocabulary of two million, so the number of distinct words keeps growing; a quarter of them come
from its class's own ranking. The graph has the default settings, and is then built again with
each word's 256 strongest edges.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from common import BUILD, MINILM
from numpy.typing import NDArray

VOCABULARY = 2_000_000
ZIPF_POWER, ZIPF_SHIFT = 1.1, 2.7  # a word's frequency is 1 / (rank + shift) ^ power
SHORTEST, LONGEST, TOPICAL_SHARE = 5, 35, 0.25
SYLLABLES = [consonant + vowel for consonant in "bdfghklmnprstvz" for vowel in "aeiou"]
GRAPH_WORDS, GRAPH_MIN_COUNT, PRUNED_NEIGHBORS = 100_000, 5, 256
TEST_TEXTS = 5_000

Ids = NDArray[np.int64]


@dataclass
class Case:
    labeled: int
    classes: int
    unlabeled: int = 0
    method: str = "fast"


CASES = {
    "10k": Case(10_000, 20),
    "100k": Case(100_000, 20),
    "1m": Case(1_000_000, 20),
    "classes": Case(100_000, 1_000),
    "xlgnet": Case(5_000, 20, unlabeled=50_000, method="xlgnet"),
}


def spell(word: int) -> str:
    """Rarer words are longer."""
    rest, last = divmod(word, len(SYLLABLES))
    return (spell(rest - 1) if rest else "") + SYLLABLES[last]


def draw(count: int, classes: int, seed: int) -> tuple[Ids, Ids, Ids]:
    """Each text's label and where it ends, and the words of all."""
    generator = np.random.default_rng(seed)
    labels = generator.integers(classes, size=count)
    lengths = generator.integers(SHORTEST, LONGEST + 1, size=count)
    mass = np.cumsum((np.arange(VOCABULARY) + ZIPF_SHIFT) ** -ZIPF_POWER)
    ranks = np.searchsorted(mass, generator.random(lengths.sum()) * mass[-1])
    topical = (300 + ranks * classes + np.repeat(labels, lengths)) % VOCABULARY
    words = np.where(generator.random(len(ranks)) < TOPICAL_SHARE, topical, ranks)
    return labels, np.cumsum(lengths), words


def write_texts(path: Path, labels: Ids, ends: Ids, words: Ids) -> None:
    distinct, places = np.unique(words, return_inverse=True)
    spelled = np.array([spell(word) for word in distinct.tolist()], dtype=object)[places].tolist()
    with path.open("w", encoding="utf-8") as file:
        file.write("label\ttext\n")
        for label, start, end in zip(labels.tolist(), [0, *ends[:-1]], ends, strict=True):
            file.write(f"class{label}\t{' '.join(spelled[start:end])}\n")


def write_graph_ids(path: Path, ends: Ids, words: Ids) -> None:
    """The words that the graph keeps by default, in the form that graph_counts reads."""
    counts = np.bincount(words)
    commonest = np.argsort(-counts, kind="stable")[:GRAPH_WORDS]
    commonest = commonest[counts[commonest] >= GRAPH_MIN_COUNT]
    node = np.full(len(counts), -2, dtype=np.int32)
    node[commonest] = np.arange(len(commonest))
    ids = np.insert(node[words], ends, -1)
    ids[ids != -2].tofile(path)


def generate(folder: Path, case: Case) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    labels, ends, words = draw(case.labeled, case.classes, seed=1)
    write_texts(folder / "train.tsv", labels, ends, words)
    write_graph_ids(folder / "graph.ids", ends, words)
    if case.unlabeled:
        write_texts(folder / "unlabeled.tsv", *draw(case.unlabeled, case.classes, seed=2))
    write_texts(folder / "test.tsv", *draw(TEST_TEXTS, case.classes, seed=3))


def measure(*command: object, stdin: Path = Path(os.devnull)) -> tuple[str, str]:
    """The command's output, and cells for its seconds, CPU seconds and peak memory."""
    words = [str(word) for word in command]
    start = time.perf_counter()
    with stdin.open("rb") as source:
        process = subprocess.Popen(words, stdin=source, stdout=subprocess.PIPE, text=True)
    with process:
        output = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(words)} failed")
    seconds, cpu_seconds = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    return output, f"{seconds:.2f} | {cpu_seconds:.2f} | {usage.ru_maxrss * 1024 / 1e6:.0f}"


def run_case(folder: Path, case: Case, arguments: argparse.Namespace) -> None:
    def show(work: str, cells: str, result: str = "") -> None:
        print(f"| {case.labeled:,} | {case.classes:,} | {work} | {cells} | {result} |", flush=True)

    program, model, texts = arguments.build / "textgraft", folder / "model.tg", folder / "train.tsv"
    common = ["--threads", arguments.threads, "--quiet"]
    flags = ["--method", case.method]
    if case.unlabeled:
        flags += ["--unlabeled", str(folder / "unlabeled.tsv")]
        flags += ["--encoder", arguments.encoder, "--epochs", "1"]
    _, cells = measure(program, "train", texts, "-o", model, *flags, *common)
    report, _ = measure(program, "eval", model, folder / "test.tsv", "--json", *common)
    show(f"train `{case.method}`", cells, f"accuracy {100 * json.loads(report)['accuracy']:.1f}")
    show("predict", measure(program, "predict", model, texts, "-o", os.devnull, *common)[1])
    if case.method != "fast" or case.classes != CASES["1m"].classes:
        return
    for work, neighbors in (("graph", 0), ("graph, pruned", PRUNED_NEIGHBORS)):
        builder = arguments.build / "tests" / "graph_counts"
        report, cells = measure(builder, arguments.threads, neighbors, stdin=folder / "graph.ids")
        show(work, cells, f"{json.loads(report)['word_word']:,} word-word entries")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--cases", default="10k,100k,1m,classes")
    parser.add_argument("--encoder", default=MINILM)
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--build", type=Path, default=BUILD)
    arguments = parser.parse_args()
    print("| Texts | Classes | Work | Seconds | CPU seconds | Peak MB | Result |")
    print("|---|---|---|---|---|---|---|")
    for name in arguments.cases.split(","):
        folder = arguments.folder / name
        if not (folder / "test.tsv").exists():
            # In another process, since a child's peak memory starts from its parent's.
            with ProcessPoolExecutor(1) as pool:
                pool.submit(generate, folder, CASES[name]).result()
        run_case(folder, CASES[name], arguments)


if __name__ == "__main__":
    main()
