"""Measures what `distill` gains over `fast` on the labelled rows alone, with MiniLM as the teacher.

python bench/distill.py DATA_FOLDER [--sets banking77] [--seeds 1] [--held-back]

1,500 random rows of the training file keep their labels, and the rest are unlabelled.
"""

import json
import tempfile
from pathlib import Path

from common import MINILM, TEXTGRAFT, option_parser, run, shuffled_sets, write_rows
from speed.corpora import Rows

LABELED = 1500


def measure(rows: Rows, test_rows: Rows, work: Path) -> list[str]:
    """For each model, its accuracy and calibration error."""
    data = write_rows(work / "data.jsonl", rows[:LABELED])
    pool = write_rows(work / "pool.jsonl", [("", text) for _, text in rows[LABELED:]])
    test = write_rows(work / "test.jsonl", test_rows)
    cells = []
    for name, command in (
        ("alone", ["train", data]),
        ("graph", ["train", data, "--unlabeled", pool]),
        ("teacher", ["train", data, "--method", "encoder", "--encoder", MINILM]),
        ("student", ["distill", work / "teacher", data, "--unlabeled", pool]),
    ):
        run(TEXTGRAFT, *command, "-o", work / name)
        scores = json.loads(run(TEXTGRAFT, "eval", work / name, test, "--json")[0])
        cells.append(f"{100 * scores['accuracy']:.1f} ({scores['calibration_error']:.3f})")
    return cells


def main() -> None:
    options = option_parser(__doc__, "banking77,clinc150,mr", seeds="1").parse_args()
    print("| Set | Seed | `fast` | `fast --unlabeled` | Teacher | Student |\n" + "|---" * 6 + "|")
    for name in options.sets.split(","):
        for seed in map(int, options.seeds.split(",")):
            rows, test_rows = shuffled_sets(options.data / name, seed, options.held_back)
            with tempfile.TemporaryDirectory() as work:
                cells = measure(rows, test_rows, Path(work))
            print(f"| {name} | {seed} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
