"""Times the installed Python package: in bulk beside the command, one text a call beside fastText.

python bench/python.py DATA_FOLDER [--sets mr,ohsumed] [--threads N]

In bulk, the test texts are repeated to 20 MB. The command is timed as a whole process, and Python
from loading the model to holding the labels. Single calls go through the test texts in turn.
fastText gets its quickest setting, words without pairs. Each time is the least of five.
"""

import argparse
import subprocess
import tempfile
import timeit
from collections.abc import Callable
from pathlib import Path

import fasttext
import pandas as pd
from common import TEXTGRAFT
from speed.corpora import Rows, read_rows
from textgraft import TextClassifier

BULK_BYTES = 20_000_000
SINGLE_CALLS = 1000


def least_seconds(work: Callable[[], object]) -> float:
    return min(timeit.repeat(work, number=1, repeat=5))


def bulk_seconds(model: Path, texts: list[str], threads: int) -> list[float]:
    """The command, a list and a pandas series."""
    texts = texts * (BULK_BYTES // sum(map(len, texts)))
    series, file = pd.Series(texts), model.with_name("texts.txt")
    file.write_text("\n".join(texts), "utf-8")
    options = ["--set=input_format=lines", f"--threads={threads}"]
    command: list[str | Path] = [TEXTGRAFT, "predict", model, file, *options]
    return [
        least_seconds(lambda: subprocess.check_call(command, stdout=subprocess.DEVNULL)),
        least_seconds(lambda: TextClassifier.load(model, threads=threads).predict(texts)),
        least_seconds(lambda: TextClassifier.load(model, threads=threads).predict(series)),
    ]


def single_call_seconds(model: Path, train: Rows, texts: list[str]) -> list[float]:
    """textgraft with its default threads, and fastText."""
    file = model.with_name("train.txt")
    file.write_text("".join(f"__label__{label} {text}\n" for label, text in train), "utf-8")
    peer = fasttext.train_supervised(str(file), thread=12, verbose=0)  # its command's default
    ours, texts = TextClassifier.load(model), texts[:SINGLE_CALLS]
    return [
        least_seconds(lambda: [ours.predict([text]) for text in texts]) / len(texts),
        least_seconds(lambda: [peer.predict([text]) for text in texts]) / len(texts),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", default="mr,banking77,ohsumed")
    parser.add_argument("--threads", type=int, default=1)
    arguments = parser.parse_args()

    print("| Set | Command, ms | List, ms | Series, ms | One call, µs | fastText, µs |")
    print("|---|---|---|---|---|---|")
    for name in arguments.sets.split(","):
        train = read_rows(arguments.data / name / "train.tsv.gz")
        texts = [text for _, text in read_rows(arguments.data / name / "test.tsv.gz")]
        with tempfile.TemporaryDirectory() as folder:
            model = Path(folder, "model.tg")
            TextClassifier().fit(arguments.data / name / "train.tsv.gz").save(model)
            cells = [f"{1e3 * s:.0f}" for s in bulk_seconds(model, texts, arguments.threads)]
            cells += [f"{1e6 * s:.1f}" for s in single_call_seconds(model, train, texts)]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
