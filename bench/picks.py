"""Compares the texts that `audit --unlabeled` picks with random ones, by the accuracy they bring.

python bench/picks.py DATA_FOLDER [--sets r8,banking77] [--seeds 1,2,3] [--held-back]

Each run starts with 500 random rows of the training file and labels 300 more of them.
"""

import json
import statistics
import tempfile
from pathlib import Path

from audit import audit
from common import TEXTGRAFT, option_parser, run, shuffled_sets, write_rows
from speed.corpora import Rows

START, PICKS = 500, 300


def accuracy_of(model: Path, test: Path) -> float:
    return 100 * float(json.loads(run(TEXTGRAFT, "eval", model, test, "--json")[0])["accuracy"])


def measure(rows: Rows, test_rows: Rows, work: Path) -> list[float]:
    start, pool = rows[:START], rows[START:]
    test, model = write_rows(work / "test.jsonl", test_rows), work / "model.tg"
    picks = audit(start, "--unlabeled", write_rows(work / "pool.jsonl", pool), "--limit", PICKS)
    scores = []
    for added in ([], pool[:PICKS], [pool[index] for index in picks]):
        run(TEXTGRAFT, "train", write_rows(work / "train.jsonl", start + added), "-o", model)
        scores.append(accuracy_of(model, test))
    return scores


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
