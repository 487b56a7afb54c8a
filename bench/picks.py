"""Compares the texts that `audit --unlabeled` picks with random ones, by the accuracy they bring.

python bench/picks.py DATA_FOLDER [--sets r8,banking77] [--seeds 1,2,3] [--held-back]

Each run starts with 500 random rows of the training file and labels 300 more of them.
"""

import argparse
import json
import random
import statistics
import tempfile
from pathlib import Path

from audit import TEXTGRAFT, audit, write_rows
from fast import run
from speed.corpora import Rows, read_rows

START, PICKS, HELD_BACK = 500, 300, 2000


def accuracy_of(model: Path, test: Path) -> float:
    return 100 * float(json.loads(run(TEXTGRAFT, "eval", model, test, "--json")[0])["accuracy"])


def shuffled_sets(folder: Path, seed: int, held_back: bool) -> tuple[Rows, Rows]:
    """The training rows in random order, and the rows to score on."""
    rows = read_rows(folder / "train.tsv.gz")
    random.Random(seed).shuffle(rows)
    if held_back:
        return rows[:-HELD_BACK], rows[-HELD_BACK:]
    return rows, read_rows(folder / "test.tsv.gz")


def measure(rows: Rows, test_rows: Rows, work: Path) -> list[float]:
    start, pool = rows[:START], rows[START:]
    test, model = write_rows(work / "test.jsonl", test_rows), work / "model.tg"
    picks = audit(start, "--unlabeled", write_rows(work / "pool.jsonl", pool), "--limit", PICKS)
    scores = []
    for added in ([], pool[:PICKS], [pool[index] for index in picks]):
        run(TEXTGRAFT, "train", write_rows(work / "train.jsonl", start + added), "-o", model)
        scores.append(accuracy_of(model, test))
    return scores


def option_parser(description: str, sets: str, seeds: str = "1,2,3") -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", default=sets)
    parser.add_argument("--seeds", default=seeds)
    parser.add_argument(
        "--held-back", action="store_true", help="score on training rows, as a design choice must"
    )
    return parser


def main() -> None:
    options = option_parser(__doc__, "r8,r52,mr,banking77,thucnews_zh").parse_args()
    print(f"| Set | {START} labels | + {PICKS} random | + {PICKS} picked |\n|---|---|---|---|")
    for name in options.sets.split(","):
        with tempfile.TemporaryDirectory() as work:
            runs = [
                measure(*shuffled_sets(options.data / name, seed, options.held_back), Path(work))
                for seed in map(int, options.seeds.split(","))
            ]
        means = (f"{statistics.mean(column):.1f}" for column in zip(*runs, strict=True))
        print(f"| {name} | {' | '.join(means)} |", flush=True)


if __name__ == "__main__":
    main()
