"""Removes the words that `explain` weighs highest, or as many random ones, and classifies again.

python bench/explain.py DATA_FOLDER [--sets mr] [--methods fast,encoder] [--seeds 1] [--held-back]

Each model trains on 2,000 random rows of the training file, and explains 200 random test texts.
The table has the mean probability of the label first predicted. Encoders are MiniLM-L6.
"""

import json
import random
import statistics
import tempfile
from pathlib import Path
from typing import Any

from common import MINILM, TEXTGRAFT, option_parser, run, shuffled_sets, write_rows

TRAINED, EXPLAINED, REMOVED = 2000, 200, 3
WITH_ENCODER = {"encoder", "xlgnet", "bertgcn"}


def without(text: str, words: list[dict[str, Any]]) -> str:
    data = bytearray(text.encode())
    for start, end in (span for word in words for span in word["spans"]):
        data[start:end] = b" " * (end - start)
    return " ".join(data.decode().split())


def answers(command: str, model: Path, texts: list[str], *flags: object) -> list[Any]:
    file = write_rows(model.with_name("texts.jsonl"), [("", text) for text in texts])
    output, _ = run(TEXTGRAFT, command, model, file, *flags)
    return [json.loads(line) for line in output.split("\n")[:-1]]


def measure(model: Path, texts: list[str], generator: random.Random) -> list[float]:
    """With every word, without random ones, and without the top ones."""
    reports = answers("explain", model, texts, "--json")
    words = [report["explanations"][0]["words"] for report in reports]
    means = []
    removed: list[list[Any]]
    for removed in (
        [[] for _ in words],
        [generator.sample(each, min(REMOVED, len(each))) for each in words],
        [each[:REMOVED] for each in words],
    ):
        rest = list(map(without, texts, removed))
        again = answers("predict", model, rest, "--format=jsonl", "--top-k=1000")
        means.append(
            statistics.mean(
                next(entry["confidence"] for entry in new["top"] if entry["label"] == old["label"])
                for old, new in zip(reports, again, strict=True)
            )
        )
    return means


def main() -> None:
    parser = option_parser(__doc__, "mr,banking77", seeds="1")
    parser.add_argument("--methods", default="fast,gtpm,gtpm-class,textgcn,xlgnet")
    options = parser.parse_args()
    print(f"| Set | Method | Whole | Less {REMOVED} random words | Less the top {REMOVED} |")
    print("|---" * 5 + "|")
    for name in options.sets.split(","):
        for seed in map(int, options.seeds.split(",")):
            rows, test_rows = shuffled_sets(options.data / name, seed, options.held_back)
            texts = [text for _, text in random.Random(seed).sample(test_rows, EXPLAINED)]
            for method in options.methods.split(","):
                with tempfile.TemporaryDirectory() as work:
                    data = write_rows(Path(work, "data.jsonl"), rows[:TRAINED])
                    model = Path(work, "model.tg")
                    flags = ["--encoder", MINILM] if method in WITH_ENCODER else []
                    run(TEXTGRAFT, "train", data, "-o", model, "--method", method, *flags)
                    means = measure(model, texts, random.Random(seed))
                cells = " | ".join(f"{mean:.2f}" for mean in means)
                print(f"| {name} | `{method}` | {cells} |", flush=True)


if __name__ == "__main__":
    main()
