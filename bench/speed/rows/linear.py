"""Whole processes of `fast`, beside fastText and scikit-learn, which get cleaned text."""

import json
import sys
from pathlib import Path

from ..context import ROOT, Bench
from ..corpora import repeated, write_cleaned, write_raw
from ..peers.worker import Settings
from ..runners import Command
from ..trial import OURS, Trial

# PyPI's fastText is compiled for the machine, even under --avx2, and the command starts sooner:
# both are timed.
MODULE, COMMAND = "fastText (Python)", "fastText (command)"
OURS_ON_TWO = "textgraft on two threads"
PYTHON_PEERS = [sys.executable, ROOT / "bench" / "fast_peers.py"]
# PyPI's fastText can end in NaN when its matrices get recycled memory, not zeroed pages.
FRESH_PAGES = ["env", "MALLOC_MMAP_THRESHOLD_=131072"]
BIGRAMS = {"epoch": 25, "lr": 0.5, "wordNgrams": 2}
UNIGRAMS = {"epoch": 25, "lr": 0.5}
# fastText's defaults are 100 dimensions, 2,000,000 buckets and a full softmax. Fastest first:
SHORTCUTS = [
    {"dim": dim, "bucket": 200_000, "loss": loss}
    for dim in (10, 25, 50, 100)
    for loss in ("hs", "softmax")
]
ACCURACY_GIVEN_UP = 0.01
TIMED_BYTES = 40_000_000
STARTS = 30


def fasttext_training(bench: Bench, settings: Settings, lines: Path, model: Path) -> list[object]:
    """Writes the model's name with .bin added."""
    flags = [word for name, value in settings.items() for word in (f"-{name}", value)]
    flags += ["-thread", bench.threads, "-verbose", 0]
    return ["fasttext", "supervised", "-input", lines, "-output", model, *flags]


def python_training(bench: Bench, peer: str, settings: Settings, lines: Path) -> Command:
    arguments = [json.dumps(settings), lines, bench.work / "scratch.bin", bench.threads]
    prefix = FRESH_PAGES if peer == "fasttext" else []
    return Command(bench, [*prefix, *PYTHON_PEERS, peer, "train", *arguments], settings=settings)


def fastest_sensible(bench: Bench, data_set: str, base: Settings) -> Settings:
    """The first shortcut that is within a point of the defaults on a fifth of the training file."""

    def search(path: Path) -> None:
        rows = bench.rows(data_set)
        held_out = write_cleaned(bench.work / "held-out.txt", rows[: len(rows) // 5])
        rest = write_cleaned(bench.work / "rest.txt", rows[len(rows) // 5 :])

        def accuracy(settings: Settings) -> float:
            """The report ends with the recall of the first label."""
            bench.run(*python_training(bench, "fasttext", settings, rest).words)
            report = bench.run("fasttext", "test", bench.work / "scratch.bin", held_out)
            return float(report.split()[-1])

        enough = accuracy(base) - ACCURACY_GIVEN_UP
        candidates = (base | shortcut for shortcut in SHORTCUTS)
        path.write_text(json.dumps(next((c for c in candidates if accuracy(c) >= enough), base)))

    name = f"fasttext-{data_set}-{base.get('wordNgrams', 1)}-grams.json"
    return dict(json.loads(bench.cached(name, search).read_text()))


def train(bench: Bench, data_set: str) -> Trial:
    bench = bench.with_loops_held()
    raw = write_raw(bench.work / "texts.tsv", bench.rows(data_set))
    lines = write_cleaned(bench.work / "cleaned.txt", bench.rows(data_set))
    settings = fastest_sensible(bench, data_set, BIGRAMS)
    scratch = bench.work / "scratch"
    ours = [bench.textgraft, "train", raw, "-o", f"{scratch}.tg", "--threads", bench.threads]
    command = fasttext_training(bench, settings, lines, scratch)
    return Trial(
        {
            OURS: Command(bench, ours),
            MODULE: python_training(bench, "fasttext", settings, lines),
            COMMAND: Command(bench, command, settings=settings),
            "scikit-learn": python_training(bench, "sklearn", {"ngrams": 2}, lines),
        }
    )


def our_model(bench: Bench, data_set: str) -> Path:
    return bench.model(f"fast-{data_set}", bench.file(data_set))


def predict(bench: Bench, data_set: str) -> Trial:
    bench = bench.with_loops_held()
    settings = fastest_sensible(bench, data_set, UNIGRAMS)

    def train_unigrams(path: Path) -> None:
        lines = write_cleaned(bench.work / "cleaned.txt", bench.rows(data_set))
        bench.run(*fasttext_training(bench, settings, lines, path.with_suffix("")))
        path.with_suffix(".vec").unlink()

    model = bench.cached(f"fasttext-{data_set}.bin", train_unigrams)
    rows = repeated(bench.rows(data_set, "test"), TIMED_BYTES)
    raw = bench.cached(f"repeated-{data_set}.tsv", lambda path: write_raw(path, rows))
    lines = bench.cached(f"repeated-{data_set}.txt", lambda path: write_cleaned(path, rows))
    ours = [bench.textgraft, "predict", our_model(bench, data_set), raw, "--threads"]
    module = [*PYTHON_PEERS, "fasttext", "predict", model, lines]
    return Trial(
        {
            OURS: Command(bench, [*ours, 1]),
            OURS_ON_TWO: Command(bench, [*ours, 2]),
            MODULE: Command(bench, module, settings=settings),
            COMMAND: Command(bench, ["fasttext", "predict-prob", model, lines], settings=settings),
        },
        note=f"{raw.stat().st_size / 1e6:.0f} MB",
    )


def answer_one_text(bench: Bench, model: Path) -> Trial:
    text = write_raw(bench.work / "texts.tsv", bench.rows("mr", "test")[:1])
    command = [bench.textgraft, "predict", model, text, "--threads", bench.threads]
    bench.run(*command)  # brings the files into memory
    return Trial({OURS: Command(bench, command, runs=STARTS)})


def first_answer(bench: Bench, data_set: str) -> Trial:
    bench = bench.with_loops_held()
    return answer_one_text(bench, our_model(bench, data_set))
