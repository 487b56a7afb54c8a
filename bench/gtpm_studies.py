"""What bench/gtpm.py measures, and the file that holds its results."""

import csv
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple


class Cell(NamedTuple):
    data: str
    system: str  # a method, then its settings
    percent: int = 100  # of the training texts keep their labels; the others are unlabelled
    split: str = "test"  # "valid" scores a part of the training file instead


class Scores(NamedTuple):
    micro: float
    macro: float


Results = dict[Cell, dict[int, Scores]]  # by seed

SETS = {
    "mr": "MR",
    "sst2": "SST-2",
    "cola": "CoLA",
    "ohsumed": "Ohsumed",
    "r52": "R52",
    "20ng": "20NG",
    "r8": "R8",
}
CONTROL = "random_vectors=true"
SYSTEMS = {
    "gtpm": "gtpm",
    f"gtpm {CONTROL}": "random vectors",
    "gtpm-class": "gtpm-class",
    "tfidf": "tfidf",
    "textgcn neighbors=32": "textgcn",
    "fast": "fast",
    "sklearn": "scikit-learn",
}

# The readings and sweeps fix the MLP's rates, which takes an eighth of the time of a search.
QUICK = "gtpm mlp_rate=0.002 mlp_dropout=0.2"
READING_SETS = ("mr", "ohsumed", "r8")
READINGS = {
    "": "the defaults",
    "directed=true": "directed edges",
    "walks=1": "one walk from each word",
    "walks_from=occurrence walks=1": "one walk from each occurrence",
    "walks_from=occurrence walks=10": "ten walks from each occurrence",
    "walk_length=14": "15 counts nodes, not steps",
    "matrix_norm=rows": "each row of the matrix sums to 1",
    "walk_pooling=tfidf": "TF-IDF pooling",
    "walk_pooling=max": "max pooling",
    "standardize=false": "raw inputs to the MLP",
    "min_count=1": "rare words kept",
    "stop_words=false": "stop words kept",
    "language=none stop_words=false": "no stemming, stop words kept",
    CONTROL: "control: random vectors",
}
SWEEP_SETS = tuple(SETS)[:6]
SWEEPS = {"walk_length": (3, 5, 10, 15, 20, 30), "walks": (1, 3, 10, 30, 100, 300)}
FEW_SETS = ("ohsumed", "20ng")
PERCENTS = (10, 8, 6, 4, 2)


def quick(*settings: str) -> str:
    return " ".join([QUICK, *filter(None, settings)])


def sweep_cell(data: str, setting: str, value: int, control: bool) -> Cell:
    """The control takes no walks: only its width follows the walk length."""
    swept = "" if control and setting == "walks" else f"{setting}={value}"
    return Cell(data, quick(swept, CONTROL if control else ""))


STUDIES = {
    "main": [Cell(data, system) for data in SETS for system in SYSTEMS],
    "ten": [Cell(data, system, 10) for data in FEW_SETS for system in SYSTEMS],
    "readings": [
        Cell(data, quick(reading), split="valid") for data in READING_SETS for reading in READINGS
    ],
    "sweeps": [
        sweep_cell(data, setting, value, control)
        for data in SWEEP_SETS
        for setting, values in SWEEPS.items()
        for value in values
        for control in (False, True)
    ],
    "few": [
        Cell(data, system, percent)
        for data in FEW_SETS
        for percent in PERCENTS
        for system in SYSTEMS
    ],
}


def read_results(path: Path) -> Results:
    results: Results = defaultdict(dict)
    lines = path.read_text().splitlines()[1:] if path.exists() else []
    for data, system, percent, split, seed, micro, macro in csv.reader(lines, delimiter="\t"):
        cell = Cell(data, system, int(percent), split)
        results[cell][int(seed)] = Scores(float(micro), float(macro))
    return results


def append_result(path: Path, cell: Cell, seed: int, scores: Scores) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        if not file.tell():
            print(*Cell._fields, "seed", *Scores._fields, sep="\t", file=file)
        print(*cell, seed, *(f"{score:.2f}" for score in scores), sep="\t", file=file)
